"""Turns the driver's errors into sentences that name the cause."""

import socket

from neo4j import exceptions

from engramscope.memory.errors import UserError
from engramscope.stores.connection import Connection, WrongPassword
from engramscope.stores.protocol import Busy, Unreachable

DRIVER_ERRORS = (exceptions.DriverError, exceptions.Neo4jError, OSError)
CONNECTION_ERRORS = (exceptions.ServiceUnavailable, exceptions.SessionExpired, OSError)
DOUBTFUL_COMMIT_ERRORS = (*CONNECTION_ERRORS, exceptions.DatabaseError)
"""A server that fails inside a commit may have logged it already, and then applies it on recovery."""
CONNECT_SECONDS = 5


def explain(error: Exception, connection: Connection) -> UserError:
    server = connection.server
    if isinstance(error, CONNECTION_ERRORS):
        return Unreachable(f"The connection to {server} was lost, and nothing was written; check the server.")
    code = getattr(error, "code", None) or ""
    detail = " ".join(str(getattr(error, "message", None) or error).split()).rstrip(".")
    if isinstance(error, exceptions.AuthError) or code.endswith("AuthenticationRateLimit"):
        if not connection.password:
            return WrongPassword(
                f"{server} needs a user and password; set NEO4J_USERNAME and NEO4J_PASSWORD."
            )
        return WrongPassword(f"{server} rejected the password for the user {connection.user}; check both.")
    if code.endswith("DatabaseNotFound"):
        return UserError(f"{server} has no database called {connection.database}; check the name.")
    if isinstance(error, exceptions.Forbidden | exceptions.ForbiddenOnReadOnlyDatabase) or "ReadOnly" in code:
        return UserError(f"{server} does not allow this, and nothing was written: {detail}.")
    if isinstance(error, exceptions.TransientError):
        return Busy(f"{server} could not finish, and nothing was written; try again ({detail}).")
    return UserError(f"{server} refused, and nothing was written: {detail}.")


def explain_first_contact(error: Exception, connection: Connection) -> UserError:
    """The driver reports a closed port, a web server and a firewall alike, so look for ourselves."""
    if not isinstance(error, CONNECTION_ERRORS):
        return explain(error, connection)
    server, parts = connection.server, connection.parts
    try:
        socket.create_connection((parts.hostname, parts.port or 7687), CONNECT_SECONDS).close()
    except socket.gaierror:
        return Unreachable(f"There is no host called {parts.hostname}; check the address.")
    except ConnectionRefusedError:
        return Unreachable(f"Nothing is listening at {server}; check the address, and that Neo4j is running.")
    except OSError:
        return Unreachable(f"{server} does not answer; check the address, the network and any firewall.")
    return Unreachable(
        f"{server} answers, but not as Neo4j does over {parts.scheme}://; check the port and scheme."
    )
