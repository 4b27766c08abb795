"""An MCP server, on standard input and output, whose one tool asks the person to fill in a form."""

import json
import sys
from pathlib import Path

SCHEMA = {
    "type": "object",
    "properties": {"region": {"type": "string", "enum": ["eu", "us"]}, "replicas": {"type": "integer"}},
    "required": ["region"],
}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


if __name__ == "__main__":
    for message in map(json.loads, sys.stdin):
        match message.get("method"):
            case "initialize":
                about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "forms", "version": "1"}}
                send(id=message["id"], result={"protocolVersion": message["params"]["protocolVersion"], **about})
            case "tools/list":
                send(id=message["id"], result={"tools": [{"name": "deploy", "inputSchema": {"type": "object"}}]})
                Path("listed").touch()
            case "tools/call":
                call = message["id"]
                send(id="form", method="elicitation/create", params={"message": "Where to?", "requestedSchema": SCHEMA})
            case None:
                Path("filled").write_text(json.dumps(message.get("result")))
                send(id=call, result={"content": [{"type": "text", "text": "deployed"}]})
            case _ if "id" in message:
                send(id=message["id"], error={"code": -32601, "message": "no such method"})
