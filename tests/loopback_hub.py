"""As much of the Hugging Face hub as a download needs, on this machine."""

import hashlib
import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import unquote, urlsplit

NAME = "owner/toy"


class Hub(ThreadingHTTPServer):
    """One repository, which remembers the paths that it was asked for."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.commits, self.branches = [], {}, {}

    def push(self, files, branch="main"):
        commit = self.branches[branch] = f"{len(self.commits) + 1:040}"
        self.commits[commit] = files
        return commit


@contextmanager
def serving():
    with Hub() as hub:
        Thread(target=hub.serve_forever, args=[0.01]).start()
        try:
            yield hub
        finally:
            hub.shutdown()


def _digest(content):
    return hashlib.sha1(content).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self._respond())

    def do_HEAD(self):
        self._respond()

    def log_message(self, *arguments):
        pass

    def _respond(self):
        path = unquote(urlsplit(self.path).path)
        self.server.requests.append(path)
        status, headers, body = self._find(path.removeprefix("/api/models"))
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        return body

    def _find(self, path):
        if not path.startswith(f"/{NAME}/"):
            return 404, {"X-Error-Code": "RepoNotFound"}, b""
        action, revision, *file = path.removeprefix(f"/{NAME}/").split("/")
        commit = self.server.branches.get(revision, revision)
        if (files := self.server.commits.get(commit)) is None:
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        if action == "resolve":
            content = files["/".join(file)]
            return 200, {"ETag": _digest(content), "X-Repo-Commit": commit}, content
        answer = {"id": NAME, "sha": commit, "siblings": [{"rfilename": name} for name in files]}
        if action == "tree":
            answer = [
                {"type": "file", "path": name, "size": len(content), "oid": _digest(content)}
                for name, content in files.items()
            ]
        return 200, {}, json.dumps(answer).encode()
