"""An HTTP server on loopback that keeps every request, byte for byte."""

import json
import threading
from contextlib import suppress
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

import pytest


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Reply(NamedTuple):
    status: int
    body: object = None
    """Bytes go as plain text, and anything else as JSON."""
    headers: tuple = ()


HANG_UP = Reply(0)


class Loopback:
    def __init__(self):
        self.requests = []
        self.closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def answer(self, request):
        raise NotImplementedError

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        address, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, address.path, parse_qs(address.query), self.headers, body)
        self.server.owner.requests.append(request)
        reply = self.server.owner.answer(request)
        if reply == HANG_UP:
            return
        is_text = isinstance(reply.body, bytes)
        content = reply.body if is_text else json.dumps(reply.body).encode()
        # The client may have given up by now.
        with suppress(ConnectionError):
            self.send_response(reply.status)
            kind = "text/plain" if is_text else "application/json"
            for name, value in (("Content-Type", kind), ("Content-Length", len(content)), *reply.headers):
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    do_CONNECT = do_GET = do_POST = do_DELETE = _serve

    def log_message(self, *words):
        pass


class _Proxy(Loopback):
    def answer(self, request):
        return Reply(403)


@pytest.fixture
def proxy(monkeypatch):
    """The environment names it for every address, and it lets nothing through."""
    with _Proxy() as server:
        for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
            for spelling in (name, name.upper()):
                monkeypatch.setenv(spelling, "" if name == "no_proxy" else server.url)
        yield server
