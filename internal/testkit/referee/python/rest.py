"""Checks REST messages against Swagger 2.0 or OpenAPI 3, by handing its schemas to jsonschema."""
import fnmatch
import json
import re
import urllib.parse

import jsonschema
import yaml

FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")
SEPARATORS = {"pipes": "|", "pipeDelimited": "|", "ssv": " ", "spaceDelimited": " ", "tsv": "\t"}


class Unknown(Exception):
    """The description gives no schema that jsonschema can check the message with."""


class Loader(yaml.CSafeLoader):
    """Keeps a date as the text that it is in JSON."""


Loader.add_constructor("tag:yaml.org,2002:timestamp", Loader.construct_yaml_str)


class LocalResolver(jsonschema.RefResolver):
    def resolve_remote(self, uri):
        raise Unknown(f"{uri} is outside the description")


class Description:
    def __init__(self, body):
        self.root = json.loads(body) if body.lstrip().startswith(b"{") else yaml.load(body, Loader)
        self.modern = str(self.root.get("openapi")).startswith("3.1")
        self.views = {}

    def operation(self, name, version):
        method, _, path = name.partition(" ")
        item = self.resolve(self.root["paths"].get(path, {}))
        if method.lower() not in item:
            raise Unknown(f"there is no operation {name}")
        return Operation(self, method, path, item)

    def resolve(self, node):
        while isinstance(node, dict) and "$ref" in node:
            reference, node = node["$ref"], self.root
            try:
                for step in reference.split("/")[1:]:
                    node = node[urllib.parse.unquote(step).replace("~1", "/").replace("~0", "~")]
            except KeyError:
                raise Unknown(f"{reference} leads nowhere") from None
        return node

    def plain(self, node, hidden):
        """Rewrites what OpenAPI adds to JSON Schema: nullable, the type file, and properties that only one side sends."""
        if isinstance(node, list):
            return [self.plain(item, hidden) for item in node]
        if not isinstance(node, dict):
            return node
        schema = {key: self.plain(value, hidden) for key, value in node.items()}
        if schema.get("type") == "file":
            schema["type"] = "string"
        if isinstance(node.get("required"), list):
            properties = node.get("properties", {})
            schema["required"] = [name for name in node["required"] if self.keyword(properties.get(name), hidden) is not True]
        elif isinstance(node.get("required"), bool):
            del schema["required"]
        if not self.modern and True in (node.get("nullable"), node.get("x-nullable")):
            return {**schema, "type": [schema["type"], "null"]} if "type" in schema else {"anyOf": [{"type": "null"}, schema]}
        return schema

    def keyword(self, schema, name):
        """Gives a keyword of a schema, or of one that it takes in."""
        if not isinstance(schema, dict):
            return None
        parts = [self.resolve(schema)] if "$ref" in schema else schema.get("allOf", [])
        return next((found for found in [schema.get(name), *(self.keyword(part, name) for part in parts)] if found is not None), None)

    def complaints(self, schema, value, side, formats=None):
        hidden = "readOnly" if side == "request" else "writeOnly"
        if side not in self.views:
            self.views[side] = LocalResolver("", self.plain(self.root, hidden))
        draft = jsonschema.Draft202012Validator if self.modern else jsonschema.Draft4Validator
        validator = draft(self.plain(schema, hidden), resolver=self.views[side], format_checker=formats)
        try:
            return [f"{error.json_path}: {error.message[:300]}" for error in validator.iter_errors(value)]
        except (jsonschema.RefResolutionError, jsonschema.exceptions.UnknownType, re.error) as error:
            raise Unknown(str(error)) from None

    def typed(self, schema, texts, separator=","):
        """Gives the JSON value that the texts of a parameter or of a form's field stand for."""
        kind = self.keyword(schema, "type")
        if kind == "array":
            return [self.typed(self.keyword(schema, "items"), [item]) for text in texts for item in text.split(separator)]
        try:
            return texts[0] if kind in ("string", "file") else json.loads(texts[0])
        except ValueError:
            return texts[0]


class Operation:
    def __init__(self, description, method, path, item):
        self.description, self.method, self.path = description, method, path
        self.node = item[method.lower()]
        listed = map(description.resolve, item.get("parameters", []) + self.node.get("parameters", []))
        self.parameters = list({(parameter["in"], parameter["name"]): parameter for parameter in listed}.values())

    def inherited(self, key, default):
        return self.node.get(key, self.description.root.get(key, default))

    def request_body(self):
        """Gives the request's body as OpenAPI 3 writes it."""
        fields = {parameter["name"]: parameter for parameter in self.parameters if parameter["in"] == "formData"}
        required = [name for name, field in fields.items() if field.get("required")]
        if fields:
            media = {"schema": {"type": "object", "properties": fields, "required": required}}
            return {"required": bool(required), "content": dict.fromkeys([m for m in self.inherited("consumes", []) if m in FORMS] or FORMS, media)}
        for parameter in self.parameters:
            if parameter["in"] == "body":
                return {**parameter, "content": dict.fromkeys(self.inherited("consumes", []) or ["*/*"], parameter)}
        return self.description.resolve(self.node.get("requestBody", {}))

    def check_witness(self, side, media_type, body):
        """Gives the complaints about a body, for the request or for each status that has its media type."""
        holders = {side: self.request_body()} if side == "request" else self.node["responses"]
        complaints = {}
        for status, holder in holders.items():
            holder = self.description.resolve(holder)
            schema = schema_for(holder.get("content", {"*/*": holder} if "schema" in holder else {}), media_type)
            if schema is not None:
                complaints[str(status)] = self.description.complaints(schema, json.loads(body), side)
        return complaints

    def form(self, schema, fields):
        properties = self.description.keyword(schema, "properties") or {}
        return {name: self.description.typed(properties.get(name, {"type": "string"}), texts) for name, texts in fields.items()}

    def check_value(self, schema, value):
        return self.description.complaints(schema, value, "request", jsonschema.FormatChecker())

    def check_request(self, call):
        path, _, query = call.target.partition("?")
        path = urllib.parse.unquote(path)
        steps = re.split(r"\{([^}]*)\}", self.path)
        matched = re.fullmatch("([^/]+)".join(map(re.escape, steps[::2])), path)
        if call.method != self.method or not matched or "{" in path:
            yield f"{call.method} {path} is not {self.method} {self.path}"
            return
        sent = {
            "path": {name: [text] for name, text in zip(steps[1::2], matched.groups())},
            "query": urllib.parse.parse_qs(query, True),
            "header": {name: [text] for name, text in call.headers.items()},
            "cookie": urllib.parse.parse_qs(call.headers.get("cookie", "").replace("; ", "&")),
        }
        for parameter in self.parameters:
            if parameter["in"] in sent:
                yield from self.check_parameter(parameter, sent[parameter["in"]])
        choices = self.inherited("security", [])
        if choices and not any(all(self.has_credential(name, sent) for name in choice) for choice in choices):
            yield f"the credentials are none of {choices}"
        yield from self.check_body(call)

    def check_parameter(self, parameter, sent):
        name, place = parameter["name"], parameter["in"]
        texts = sent.get(name.lower() if place == "header" else name)
        if texts is None:
            if parameter.get("required") and (place != "path" or "{" + name + "}" in self.path):
                yield f"the {place} parameter {name} is missing"
            return
        schema = parameter.get("schema", parameter)
        separator = SEPARATORS.get(parameter.get("style", parameter.get("collectionFormat")), ",")
        for complaint in self.check_value(schema, self.description.typed(schema, texts, separator)):
            yield f"{name}: {complaint}"

    def has_credential(self, name, sent):
        root = self.description.root
        scheme = self.description.resolve(root.get("securityDefinitions", root.get("components", {}).get("securitySchemes", {})).get(name))
        if scheme is None or scheme["type"] == "mutualTLS":
            return True
        if scheme["type"] == "apiKey":
            return (scheme["name"].lower() if scheme["in"] == "header" else scheme["name"]) in sent[scheme["in"]]
        word = "basic" if scheme["type"] == "basic" else scheme.get("scheme", "bearer")
        return sent["header"].get("authorization", [""])[0].lower().startswith(word.lower() + " ")

    def check_body(self, call):
        described = self.request_body()
        if "content-type" not in call.headers:
            return ["the body is missing"] if described.get("required") and described.get("content") else []
        media_type = call.content.get_content_type()
        schema = schema_for(described.get("content", {}), media_type)
        if schema is None or "*" in media_type:
            return [f"the operation takes no {media_type}"]
        if media_type == FORMS[0]:
            return self.check_value(schema, self.form(schema, urllib.parse.parse_qs(call.body.decode(), True)))
        if media_type == FORMS[1]:
            fields = {}
            for part in call.content.iter_parts():
                fields.setdefault(part.get_param("name", header="content-disposition"), []).append(part.get_payload(decode=True).decode())
            return self.check_value(schema, self.form(schema, fields))
        if "json" not in media_type:
            return [] if call.body else ["the body is empty"]
        try:
            return self.check_value(schema, json.loads(call.body))
        except ValueError as error:
            return [f"the body is not JSON: {error}"]


def schema_for(content, media_type):
    """Gives the schema of the narrowest range that holds a media type, or None."""
    ranges = [key for key in content if fnmatch.fnmatch(media_type.split(";")[0].lower(), key.split(";")[0].strip().lower())]
    return (content[min(ranges, key=lambda key: key.count("*"))] or {}).get("schema", {}) if ranges else None
