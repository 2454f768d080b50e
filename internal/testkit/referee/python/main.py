"""Answers the questions of referee.go, a line of JSON for each. It reads no file and contacts nothing."""
import base64
import codecs
import email.parser
import email.policy
import json
import sys
import types

import rest
import soap


def load(body):
    is_xml = body.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<")
    return soap.Description(body) if is_xml else rest.Description(body)


def call_of(request):
    """Gives a request whose content is parsed as MIME, which also serves forms and attachments."""
    headers = {name.lower(): ",".join(values) for name, values in request["headers"].items()}
    body = base64.b64decode(request["body"] or "")
    head = f"Content-Type: {headers.get('content-type', '')}\r\n\r\n".encode()
    content = email.parser.BytesParser(policy=email.policy.HTTP).parsebytes(head + body)
    return types.SimpleNamespace(method=request["method"], target=request["target"], headers=headers, body=body, content=content)


def confirm(old, changed, witness):
    """A witness names no status, so it is confirmed if it proves the break for any one."""
    accepting, refusing = (old, changed) if witness["side"] == "request" else (changed, old)
    accepted, refused = accepting.check_witness(**witness), refusing.check_witness(**witness)
    valid = [status for status, complaints in accepted.items() if not complaints]
    if not valid:
        return [f"the description that should accept it does not: {accepted}"]
    return [] if any(refused.get(status) != [] for status in valid) else ["both descriptions accept it"]


def answer(question, descriptions):
    try:
        operations = [description.operation(question["operation"], question["version"]) for description in descriptions]
        if "witness" in question:
            return confirm(*operations, question["witness"])
        return list(operations[0].check_request(call_of(question["request"])))
    except (soap.Unknown, rest.Unknown) as reason:
        return [f"the description cannot be used: {reason}"]


def main():
    loaded = {}
    for line in sys.stdin.buffer:
        question = json.loads(line)
        for sent in question["descriptions"]:
            if "body" in sent:
                loaded[sent["number"]] = load(base64.b64decode(sent["body"]))
        print(json.dumps(answer(question, [loaded[sent["number"]] for sent in question["descriptions"]])), flush=True)


if __name__ == "__main__":
    main()
