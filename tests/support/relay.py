"""A loopback TCP relay in front of the test server, which can cut the connection, or stand in for a proxy."""

import select
import socket
import ssl
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

COMMIT = b"\x00\x02\xb0\x12\x00\x00"
"""Bolt's COMMIT message, as one chunk."""
TLS_HANDSHAKE = b"\x16"


class Relay(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port, certificate=None):
        """With the files of a certificate and its key, it accepts only TLS."""
        super().__init__(("127.0.0.1", 0), _Relaying)
        self.upstream = ("127.0.0.1", port)
        self.port = self.server_address[1]
        self.uri = f"bolt://127.0.0.1:{self.port}"
        self.cut = None
        """"before" or "after" the next commit reaches the server."""
        self.stays_down = False
        self.is_down = False
        self.refuses_tls = False
        self.advertised_port = self.port
        """What routing tables say in place of the relay's own port. It needs as many digits."""
        self.heard = bytearray()
        """All that clients sent, after decryption."""
        self.tls = certificate and ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if certificate:
            self.tls.load_cert_chain(*certificate)
        Thread(target=self.serve_forever, args=[0.01]).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Relaying(BaseRequestHandler):
    def handle(self):
        relay, client = self.server, self.request
        with suppress(OSError):
            if relay.tls:
                with relay.tls.wrap_socket(client, server_side=True) as secured:
                    self._pass_on(secured)
            elif not (relay.refuses_tls and client.recv(1, socket.MSG_PEEK) == TLS_HANDSHAKE):
                self._pass_on(client)

    def _pass_on(self, client):
        relay = self.server
        with socket.create_connection(relay.upstream) as database:
            for end in (client, database):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while not relay.is_down:
                sender = select.select([client, database], [], [])[0][0]
                data = sender.recv(65536)
                if not data or relay.is_down:
                    return
                if sender is database:
                    client.sendall(data.replace(b":%d" % relay.port, b":%d" % relay.advertised_port))
                    continue
                if relay.cut and data.endswith(COMMIT):
                    if relay.cut == "after":
                        database.sendall(data)
                        database.recv(65536)
                    relay.cut, relay.is_down = None, relay.stays_down
                    return
                relay.heard += data
                database.sendall(data)
