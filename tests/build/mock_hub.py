"""A Hugging Face hub on loopback that serves one folder as every repository, and can be told to misbehave."""

import hashlib
import json
import re
import threading
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Hub(ThreadingHTTPServer):
    head = "a" * 40
    lists_sizes = takes_ranges = True
    drops_after = None  # bytes of each reply
    stalls_after = None  # bytes of the next reply with weights

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.url = folder, f"http://127.0.0.1:{self.server_port}"
        self.revisions = []
        self.starts = defaultdict(list)  # the offsets from which each file was sent
        self.refusals = defaultdict(list)  # the statuses that each file meets first
        self.closing = threading.Event()

    def listed(self, path):
        entry = {"rfilename": path.relative_to(self.folder).as_posix()}
        if self.lists_sizes:
            entry["size"] = size = path.stat().st_size
            if path.suffix == ".safetensors":
                entry["lfs"] = {
                    "size": size,
                    "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
                    "pointerSize": 0,
                }
        return entry


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if model := re.match(r"/api/models/([^/]+/[^/?]+)(?:/revision/(\w+))?", self.path):
            self.describe(*model.groups())
        elif file := re.match(r".*?/resolve/\w+/(.*)", self.path):  # as the real one sends clients to its CDN
            self.reply(302, b"", Location=f"/cdn/{file[1]}")
        else:
            self.send_file(self.path.removeprefix("/cdn/"))

    def do_HEAD(self):
        self.reply(200, (self.server.folder / self.path.split("/", 5)[5]).read_bytes(), sent=0)

    def describe(self, repository, revision):
        hub = self.server
        hub.revisions.append(revision)
        files = [hub.listed(path) for path in sorted(hub.folder.rglob("*")) if path.is_file()]
        self.reply(
            200, json.dumps({"id": repository, "sha": revision or hub.head, "siblings": files}).encode()
        )

    def send_file(self, name):
        hub = self.server
        if hub.refusals[name]:
            return self.reply(hub.refusals[name].pop(0), b"")
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.takes_ranges else 0
        hub.starts[name].append(start)
        status, rest = 206 if start else 200, (hub.folder / name).read_bytes()[start:]
        if hub.stalls_after is not None and name.endswith(".safetensors"):
            sent, hub.stalls_after = hub.stalls_after, None
            self.reply(status, rest, sent=sent)
            return hub.closing.wait()
        return self.reply(status, rest, sent=hub.drops_after)

    def reply(self, status, body, sent=None, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[:sent])

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    with Hub(folder) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.closing.set()
            hub.shutdown()
