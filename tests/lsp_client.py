"""A small editor: it talks to a real `asbru lsp` process over the protocol."""

import json
import subprocess
import sys
from pathlib import Path

WHOLE = {"start": {"line": 0, "character": 0}, "end": {"line": 1 << 20, "character": 0}}


class Editor:
    def __init__(self, *flags):
        command = [sys.executable, "-m", "asbru", "lsp", *flags]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.published = []
        self.version = self._requests = 0
        self.request("initialize", processId=None, rootUri=None, capabilities={})
        self.notify("initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()
            self.process.stdout.close()

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def _receive(self):
        headers = dict(
            line.decode().split(": ") for line in iter(self.process.stdout.readline, b"\r\n")
        )
        return json.loads(self.process.stdout.read(int(headers["Content-Length"])))

    def notify(self, method, **params):
        self._send(method=method, params=params)

    def request(self, method, **params):
        self._requests += 1
        self._send(id=self._requests, method=method, **({"params": params} if params else {}))
        while (message := self._receive()).get("id") != self._requests or "method" in message:
            if message.get("method") == "textDocument/publishDiagnostics":
                self.published.append(message["params"])
        assert "error" not in message, message
        return message["result"]

    def open(self, path, text):
        self.uri = Path(path).resolve().as_uri()
        document = {"uri": self.uri, "languageId": "glsl", "version": self.version, "text": text}
        self.notify("textDocument/didOpen", textDocument=document)

    def type(self, text):
        self.version += 1
        document = {"uri": self.uri, "version": self.version}
        self.notify(
            "textDocument/didChange", textDocument=document, contentChanges=[{"text": text}]
        )

    def ask(self, feature, **params):
        return self.request(f"textDocument/{feature}", textDocument={"uri": self.uri}, **params)

    def hints(self):
        return {
            hint["position"]["line"]: hint["label"] for hint in self.ask("inlayHint", range=WHOLE)
        }

    def diagnostics(self):
        self.hints()
        return [each for each in self.published if each["uri"] == self.uri][-1]["diagnostics"]
