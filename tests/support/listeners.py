"""Loopback ports that are ours, and are not Neo4j."""

import socket
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread


@contextmanager
def closed_port():
    """Reserved, so that nobody else can start listening on it meanwhile."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@contextmanager
def silent_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


class _Refusing(BaseHTTPRequestHandler):
    def handle(self):
        if self.connection.recv(4096):
            self.wfile.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")


@contextmanager
def web_port():
    with HTTPServer(("127.0.0.1", 0), _Refusing) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
