"""Checks SOAP messages against a WSDL 1.1, by handing its schemas to libxml2."""
import functools
from xml.sax.saxutils import quoteattr

from lxml import etree

XS = "http://www.w3.org/2001/XMLSchema"
XROAD = "http://x-road.eu/xsd/xroad.xsd"
ENCODING = "http://schemas.xmlsoap.org/soap/encoding/"
NS = {"w": "http://schemas.xmlsoap.org/wsdl/", "xs": XS, "soap": "http://schemas.xmlsoap.org/wsdl/soap/",
      "mime": "http://schemas.xmlsoap.org/wsdl/mime/", "env": "http://schemas.xmlsoap.org/soap/envelope/"}
OWN = "urn:referee"
OPEN = ('<xs:sequence><xs:any processContents="skip" minOccurs="0" maxOccurs="unbounded"/></xs:sequence>'
        '<xs:anyAttribute processContents="skip"/>')


class Unknown(Exception):
    """The description gives no schema that libxml2 can check the message with."""


def qname(node, attribute):
    prefix, _, local = node.get(attribute).strip().rpartition(":")
    if prefix == "xml":
        return "http://www.w3.org/XML/1998/namespace", local
    return node.nsmap.get(prefix or None) or "", local


def naming(attribute, name):
    """Writes an attribute whose value is a qualified name."""
    space, local = name
    return f'xmlns:n={quoteattr(space)} {attribute}="n:{local}"' if space else f'{attribute}="{local}"'


def declaration(part):
    if part.get("element"):
        return f'<xs:element {naming("ref", qname(part, "element"))}/>'
    return f'<xs:element name="{part.get("name")}" {naming("type", qname(part, "type"))}/>'


class Files(etree.Resolver):
    """Serves schemas from memory, so that libxml2 looks nowhere else."""

    def __init__(self, files):
        self.files = files

    def resolve(self, url, public_id, context):
        return self.resolve_string(self.files[url], context, base_url=url)


class Description:
    def __init__(self, body):
        self.root = etree.fromstring(body, etree.XMLParser(resolve_entities=False, huge_tree=True))
        # definitions has the text of the schemas' content that the WSDL implies but does not hold, by namespace.
        self.definitions = {}
        self.operations = [Operation(self, bound, number) for number, bound in
                           enumerate(self.root.xpath("w:binding[soap:binding]/w:operation", namespaces=NS))]

    def operation(self, name, version):
        for operation in self.operations:
            if operation.name == name and (version in operation.versions or not version or not operation.versions):
                return operation
        raise Unknown(f"no SOAP 1.1 binding has {name} {version}")

    def named(self, kind, node, attribute):
        return self.root.find(f"w:{kind}[@name='{qname(node, attribute)[1]}']", NS)

    def parts(self, node):
        message = self.named("message", node, "message")
        return [] if message is None else message.findall("w:part", NS)

    def define(self, space, key, text):
        self.definitions.setdefault(space, {})[key] = text

    def stand_in_for_missing(self, schemas):
        """Defines as anything at all what is used and not defined, as are the names behind imports."""
        defined = {(schema.get("targetNamespace", ""), child.get("name"), etree.QName(child).localname.removeprefix("simple").removeprefix("complex"))
                   for schema in schemas for child in schema.iterfind("xs:*", NS)}
        for value in self.root.xpath("(w:types//xs:*|w:message/w:part)/@*[contains(' type base ref element ', concat(' ', name(), ' '))]", namespaces=NS):
            user = value.getparent()
            tag, (space, local) = etree.QName(user).localname, qname(user, value.attrname)
            kind = {"ref": tag, "element": "element"}.get(value.attrname, "Type")
            if space == XS or (space, local, kind) in defined:
                continue
            if kind != "Type":
                text = f'<xs:{kind} name="{local}">{"<xs:sequence/>" if kind == "group" else ""}</xs:{kind}>'
            elif tag == "attribute" or etree.QName(user.getparent()).localname.startswith("simple") or local == "swaRef":
                text = f'<xs:simpleType name="{local}"><xs:restriction base="xs:string"/></xs:simpleType>'
            elif tag == "extension":
                text = f'<xs:complexType name="{local}"/>'
            else:
                text = f'<xs:complexType name="{local}" mixed="true">{OPEN}</xs:complexType>'
            if local not in self.definitions.get(space, {}) or "simpleType" in text:
                self.define(space, local if kind == "Type" else (kind, local), text)
            if (space, local, tag) == (ENCODING, "Array", "restriction"):
                open_array(user)

    @functools.cached_property
    def validator(self):
        """Gives one schema of all the WSDL's, or the reason why there is none."""
        schemas = self.root.findall("w:types/xs:schema", NS)
        for named in self.root.xpath("w:types//xs:*[@name]", namespaces=NS):  # libxml2 keeps the spaces around a name
            named.set("name", named.get("name").strip())
        self.stand_in_for_missing(schemas)
        spaces = sorted({schema.get("targetNamespace", "") for schema in schemas} | set(self.definitions) | {OWN})

        def imports(own):
            return [f'<xs:import xmlns:xs="{XS}" {f"namespace={quoteattr(space)}" if space else ""} schemaLocation="space{number}"/>'
                    for number, space in enumerate(spaces) if space != own]

        files, includes = {}, {space: "" for space in spaces}
        for number, schema in enumerate(schemas):
            space = schema.get("targetNamespace", "")
            for old in schema.xpath("xs:import|xs:include", namespaces=NS):
                schema.remove(old)
            schema[:0] = map(etree.fromstring, imports(space))
            files[f"schema{number}"] = etree.tostring(schema)
            includes[space] += f'<xs:include schemaLocation="schema{number}"/>'
        for number, space in enumerate(spaces):
            target = f"targetNamespace={quoteattr(space)}" if space else ""
            content = "".join([*imports(space), includes[space], *self.definitions.get(space, {}).values()])
            files[f"space{number}"] = f'<xs:schema xmlns:xs="{XS}" {target}>{content}</xs:schema>'.encode()
        parser = etree.XMLParser(huge_tree=True)
        parser.resolvers.add(Files(files))
        start = f"space{spaces.index(OWN)}"
        try:
            return etree.XMLSchema(etree.fromstring(files[start], parser, base_url=start))
        except etree.XMLSchemaParseError as error:
            return str(error)

    def complaints(self, element):
        if isinstance(self.validator, str):
            raise Unknown(self.validator)
        self.validator.validate(element)
        return [error.message for error in self.validator.error_log]


def open_array(restriction):
    """Lets a SOAP-encoded array have any items and attributes, since its real rules are not those of XML Schema."""
    restriction[:] = etree.fromstring(f'<all xmlns:xs="{XS}">{OPEN}</all>')
    restriction.getparent().set("mixed", "true")


class Operation:
    """Each message is declared as an element of the referee's own, which stands for the envelope's Body."""

    def __init__(self, description, bound, number):
        self.description, self.bound, self.name = description, bound, bound.get("name")
        self.versions = [version.strip() for version in bound.xpath("*[local-name()='version']/text()")]
        self.bodies = {"request": f"request{number}", "response": f"response{number}"}
        port = description.named("portType", bound.getparent(), "type")
        abstracts = [] if port is None else port.findall(f"w:operation[@name='{self.name}']", NS)
        if not abstracts:
            return
        overload = len(bound.xpath("preceding-sibling::w:operation[@name=$name]", name=self.name, namespaces=NS))
        self.abstract = abstracts[min(overload, len(abstracts) - 1)]
        faults = [declaration(part) for fault in self.abstract.findall("w:fault", NS) for part in description.parts(fault)]
        self.declare("request", self.content("input", self.name))
        self.declare("response", f'<xs:choice>{self.content("output", self.name + "Response")}{"".join(set(faults))}</xs:choice>')

    def declare(self, side, content):
        name = self.bodies[side]
        self.description.define(OWN, name, f'<xs:element name="{name}"><xs:complexType>{content}</xs:complexType></xs:element>')

    def find(self, path):
        return self.bound.xpath(path, namespaces=NS)

    def content(self, direction, wrapper):
        message = self.abstract.find(f"w:{direction}", NS)
        parts = [] if message is None else self.description.parts(message)
        elsewhere = self.find(f"w:{direction}//mime:content/@part")
        elsewhere += [header.get("part") for header in self.find(f"w:{direction}//soap:header") if qname(header, "message") == qname(message, "message")]
        listed = self.find(f"w:{direction}//soap:body/@parts")
        parts = [part for part in parts if part.get("name") not in elsewhere and (not listed or part.get("name") in listed[0].split())]
        sequence = f'<xs:sequence>{"".join(map(declaration, parts))}</xs:sequence>'
        style = (self.find("soap:operation/@style") + self.find("../soap:binding/@style") + ["document"])[0]
        if style != "rpc" and all(part.get("element") for part in parts):
            return sequence
        # A wrapper's type is global, since only a schema of its namespace can declare it, and its name may be taken there.
        space = (self.find(f"w:{direction}//soap:body/@namespace") + [self.description.root.get("targetNamespace", "")])[0]
        group = f"referee.{direction}.{self.bodies['request']}"
        element = f'<xs:element name="{wrapper}" form="qualified"><xs:complexType>{sequence}</xs:complexType></xs:element>'
        self.description.define(space, group, f'<xs:group name="{group}"><xs:sequence>{element}</xs:sequence></xs:group>')
        return f'<xs:sequence><xs:group {naming("ref", (space, group))}/></xs:sequence>'

    def check_witness(self, side, media_type, body):
        return {side: self.check_body(side, body)}

    def check_body(self, side, body):
        name = self.bodies[side]
        try:
            holder = etree.fromstring(f'<own:{name} xmlns:own="{OWN}">{body}</own:{name}>', etree.XMLParser(huge_tree=True))
        except etree.XMLSyntaxError as error:
            return [str(error)]
        return self.description.complaints(holder)

    def check_request(self, call):
        parts = list(call.content.iter_parts()) if call.content.is_multipart() else [call.content]
        if call.method != "POST" or parts[0].get_content_type() != "text/xml":
            yield f"{call.method} with {parts[0].get_content_type()} is not SOAP 1.1"
        action = "".join(self.find("soap:operation/@soapAction"))
        if call.headers.get("soapaction") != f'"{action}"':
            yield f'SOAPAction is {call.headers.get("soapaction")}, and not "{action}"'
        if len(parts) - 1 != len(set(self.find("w:input//mime:content/@part"))):
            yield f"there are {len(parts) - 1} attachments"
        try:
            envelope = etree.fromstring(parts[0].get_payload(decode=True))
        except etree.XMLSyntaxError as error:
            yield str(error)
            return
        yield from self.check_headers(envelope.find("env:Header", NS))
        body = "".join(etree.tostring(child, encoding="unicode") for child in envelope.iterfind("env:Body/*", NS))
        yield from self.check_body("request", body)

    def check_headers(self, sent):
        wanted = {(XROAD, name) for name in ("client", "service", "id", "protocolVersion")}
        for header in self.find("w:input//soap:header"):
            wanted |= {qname(part, "element") for part in self.description.parts(header) if part.get("name") == header.get("part") and part.get("element")}
        for space, local in sorted(wanted):
            found = sent.findall(f"{{{space}}}{local}")
            if len(found) != 1:
                yield f"the header {local} of {space} occurs {len(found)} times"
            elif self.description.root.xpath("w:types/xs:schema[@targetNamespace=$space]/xs:element[@name=$local]", space=space, local=local, namespaces=NS):
                yield from self.description.complaints(found[0])
