"""A small server of an earlier revision, quick to start and easy to kill.

``plain.py FOLDER REVISION [PORT]`` lists FOLDER/tools.json, and notes what it gets in FOLDER/log.
"""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

folder, revision = Path(sys.argv[1]), sys.argv[2]
SESSION = str(os.getpid())


def note(**facts):
    with (folder / "log").open("a") as log:
        log.write(json.dumps(facts | {"pid": os.getpid()}) + "\n")


def call(name, arguments):
    note(call=name, arguments=arguments)
    if name == "die":
        os._exit(1)
    if name == "hang":
        if len(sys.argv) == 3:
            note(child=subprocess.Popen(["sleep", "600"]).pid)
        threading.Event().wait()
    text = "x" * 200_000 if name == "flood" else f"Did {name}."
    return {"content": [{"type": "text", "text": text}], "isError": name == "fail"}


def answer(message):
    params = message.get("params", {})
    match message["method"]:
        case "initialize":
            about = {"serverInfo": {"name": "plain", "version": "1"}, "capabilities": {"tools": {}}}
            reply = {"result": {"protocolVersion": revision, **about}}
        case "tools/list":
            tools, at = (
                json.loads((folder / "tools.json").read_text()),
                int(params.get("cursor", 0)),
            )
            more = {"nextCursor": str(at + 100)} if tools[at + 100 :] else {}
            reply = {"result": {"tools": tools[at : at + 100], **more}}
        case "tools/call":
            reply = {"result": call(params["name"], params.get("arguments"))}
        case _:
            reply = {"error": {"code": -32601, "message": "Method not found"}}
    return json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        token = self.headers.get("Authorization")
        note(path=self.path, token=token, method=message.get("method"))
        if self.path == "/silent":
            threading.Event().wait()
        if self.path == "/moved":
            return self.reply(307, Location="/mcp")
        if token == "Bearer wrong-token":
            return self.reply(401)
        if message["method"] != "initialize" and self.headers["Mcp-Session-Id"] != SESSION:
            return self.reply(404 if self.headers["Mcp-Session-Id"] else 400)
        return self.reply(200, answer(message)) if "id" in message else self.reply(202)

    def do_GET(self):
        self.reply(405)

    do_DELETE = do_GET

    def reply(self, status, body="", **headers):
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (usual | {"Mcp-Session-Id": SESSION} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


if len(sys.argv) == 4:
    web = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[3])), Handler)
    print(web.server_port, flush=True)
    web.serve_forever()
print("A banner that is not JSON.", flush=True)
for message in map(json.loads, sys.stdin):
    if "id" in message:
        print(answer(message), flush=True)
