"""Finds out what listens at an address, since the driver reports every obstacle alike.

A probe sends Bolt's opening bytes and nothing else, so no password leaves by a way that is wrong.
"""

import socket
import ssl
from enum import Enum, auto

from engramscope.memory.errors import UserError
from engramscope.stores.connection import BOLT_PORT, Connection, WrongAddress
from engramscope.stores.neo4j import tls
from engramscope.stores.protocol import Unreachable

CONNECT_SECONDS = 5
SECOND_LOOK_SECONDS = 2
_GREETING = bytes.fromhex("6060b017 00080805 00020404 00000000 00000000") + b"\r\n\r\n"
"""The greeting offers Bolt 5 and 4. Its blank line makes a web server answer too."""


class _Answer(Enum):
    BOLT = auto()
    HTTP = auto()
    SILENCE = auto()
    HANG_UP = auto()
    OTHER = auto()


def require_bolt(connection: Connection) -> ssl.SSLContext | None:
    """Raises unless the address answers in Bolt. Returns the TLS context that reaches it, if it uses TLS."""
    context = tls.context_for(connection)
    answer = _greet(connection, context, CONNECT_SECONDS)
    if answer is _Answer.BOLT:
        return context
    if answer is _Answer.HTTP:
        raise _web_server(connection, connection.parts.scheme)
    server = connection.server
    secure_scheme = connection.parts.scheme if context else f"{connection.protocol}+s"
    other_way = _greet(connection, None if context else tls.unchecked_context(), SECOND_LOOK_SECONDS)
    if other_way is _Answer.HTTP:
        raise _web_server(connection, secure_scheme)
    if other_way is _Answer.BOLT and not context:
        raise WrongAddress(f"{server} accepts only TLS", connection.uri_with(secure_scheme))
    if other_way is _Answer.BOLT:
        raise UserError(
            f"{server} does not offer TLS; turn it on there, or if you trust the network, "
            f"change the scheme to {connection.protocol}://."
        )
    if answer is _Answer.SILENCE:
        raise Unreachable(f"{server} takes the connection but says nothing; check the port and any proxy.")
    if (other_way if context else answer) is _Answer.HANG_UP:
        # Docker's port and an SSH tunnel do this while the server behind them is down.
        raise Unreachable(
            f"{server} hangs up at once; check that Neo4j is running behind any proxy or tunnel."
        )
    raise Unreachable(f"{server} answers, but not as Neo4j does; check the port, and any proxy or tunnel.")


def _web_server(connection: Connection, scheme: str) -> UserError:
    cause = f"{connection.server} answers as a web server, not as Neo4j does on its Bolt port"
    if connection.port == BOLT_PORT:
        return UserError(f"{cause}; check which port is Bolt's, and any proxy.")
    return WrongAddress(cause, connection.uri_with(scheme, BOLT_PORT))


def _greet(connection: Connection, context: ssl.SSLContext | None, seconds: float) -> _Answer:
    with _reach(connection, seconds) as plain:
        try:
            line = context.wrap_socket(plain, server_hostname=connection.host) if context else plain
            with line, line.makefile("rb") as incoming:
                line.sendall(_GREETING)
                reply = incoming.read(4)
        except ssl.SSLCertVerificationError as error:
            raise tls.explain_certificate(error, connection) from None
        except TimeoutError:
            return _Answer.SILENCE
        except ConnectionError:
            return _Answer.HANG_UP
        except OSError:
            return _Answer.OTHER
    if not reply:
        return _Answer.HANG_UP
    if len(reply) == 4 and reply.startswith(b"\0\0"):
        return _Answer.BOLT
    return _Answer.HTTP if reply == b"HTTP" else _Answer.OTHER


def _reach(connection: Connection, seconds: float) -> socket.socket:
    server = connection.server
    try:
        return socket.create_connection((connection.host, connection.port), seconds)
    except (socket.gaierror, UnicodeError):
        sentence = f"No host called {connection.host} can be found; check the address and the network."
    except ConnectionRefusedError:
        sentence = f"Nothing is listening at {server}; check the address, and that Neo4j is running."
    except OSError:
        sentence = f"{server} does not answer; check the address, the network and any firewall."
    raise Unreachable(sentence)
