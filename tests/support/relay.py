"""A loopback TCP relay in front of the test server, which can cut the connection around a commit."""

import select
import socket
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

COMMIT = b"\x00\x02\xb0\x12\x00\x00"
"""Bolt's COMMIT message, as one chunk."""


class Relay(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Relaying)
        self.upstream = ("127.0.0.1", port)
        self.uri = f"bolt://127.0.0.1:{self.server_address[1]}"
        self.cut = None
        """"before" or "after" the next commit reaches the server."""
        self.stays_down = False
        self.is_down = False
        Thread(target=self.serve_forever, args=[0.01]).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Relaying(BaseRequestHandler):
    def handle(self):
        relay, client = self.server, self.request
        with suppress(OSError), socket.create_connection(relay.upstream) as database:
            for end in (client, database):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while not relay.is_down:
                sender = select.select([client, database], [], [])[0][0]
                data = sender.recv(65536)
                if not data or relay.is_down:
                    return
                if sender is client and relay.cut and data.endswith(COMMIT):
                    if relay.cut == "after":
                        database.sendall(data)
                        database.recv(65536)
                    relay.cut, relay.is_down = None, relay.stays_down
                    return
                (database if sender is client else client).sendall(data)
