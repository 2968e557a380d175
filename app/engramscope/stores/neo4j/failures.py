"""Turns the driver's errors into sentences that name the cause."""

import re

from neo4j import exceptions

from engramscope.memory.errors import UserError
from engramscope.stores.connection import DEFAULT_USER, Connection, NoPassword, WrongPassword
from engramscope.stores.protocol import Busy, ReadOnly, Unreachable

DRIVER_ERRORS = (exceptions.DriverError, exceptions.Neo4jError, OSError)
CONNECTION_ERRORS = (
    exceptions.ServiceUnavailable,
    exceptions.SessionExpired,
    exceptions.ConnectionAcquisitionTimeoutError,
    OSError,
)
DOUBTFUL_COMMIT_ERRORS = (*CONNECTION_ERRORS, exceptions.DatabaseError)
"""A server that fails inside a commit may have logged it already, and then applies it on recovery."""
OLDEST_VERSION = (5, 17)
"""This is the first version with all the Cypher used here. `normalize`, for searching, arrived last."""


def explain(error: Exception, connection: Connection, *, is_write: bool = False) -> UserError:
    server, outcome = connection.server, ", and nothing was written" if is_write else ""
    if isinstance(error, CONNECTION_ERRORS):
        return Unreachable(f"The connection to {server} was lost{outcome}; check the server.")
    code = getattr(error, "code", None) or ""
    detail = " ".join(str(getattr(error, "message", None) or error).split()).rstrip(".")
    if refusal := _explain_login(error, code, connection):
        return refusal
    if is_unknown_database(error):
        return unknown_database(connection)
    if isinstance(error, exceptions.ForbiddenOnReadOnlyDatabase):
        # A cluster's member says this when it has just lost the lead, and the driver then finds the new one.
        return Busy(
            f"{server} takes no writes just now{outcome}; try again, or connect with neo4j:// to reach the "
            "server that does."
        )
    if "ReadOnly" in code:
        return read_only_database(connection)
    if isinstance(error, exceptions.Forbidden):
        return UserError(
            f"The user {connection.user or DEFAULT_USER} has no permission for this on {server}{outcome}; "
            "ask its administrator for the privilege "
            f"({detail.partition('. ')[0]})."
        )
    if code.endswith("OutOfMemoryError"):
        setting = re.search(r"\b(?:dbms|db|server)\.memory\.[\w.]*\w", detail)
        return UserError(
            f"{server} has too little memory for this{outcome}; do less at once, or ask its administrator to "
            f"raise {setting[0] if setting else 'server.memory.heap.max_size'}."
        )
    if isinstance(error, exceptions.TransientError):
        return Busy(f"{server} could not finish{outcome}; try again ({detail}).")
    return UserError(f"{server} refused{outcome}: {detail}.")


def explain_version(error: Exception, connection: Connection, agent: str) -> UserError | None:
    """Returns an error if the server is too old for the query. `agent` reads like Neo4j/5.12.0."""
    found = re.match(r"Neo4j/(\d+)\.(\d+)", agent)
    is_old = found and tuple(map(int, found.groups())) < OLDEST_VERSION
    if not (found and is_old and isinstance(error, exceptions.CypherSyntaxError)):
        return None
    needed = ".".join(map(str, OLDEST_VERSION))
    return UserError(
        f"{connection.server} runs Neo4j {found[1]}.{found[2]}, and this needs {needed} or newer; upgrade it."
    )


def is_unknown_database(error: Exception) -> bool:
    return (getattr(error, "code", None) or "").endswith("DatabaseNotFound")


def unknown_database(connection: Connection, remedy: str = "check the name") -> UserError:
    called = f"database called {connection.database}" if connection.database else "default database"
    return UserError(f"{connection.server} has no {called}; {remedy}.")


def read_only_database(connection: Connection) -> ReadOnly:
    return ReadOnly(
        f"The database on {connection.server} is read-only, so nothing can be written; "
        "ask its administrator to make it writable."
    )


def _explain_login(error: Exception, code: str, connection: Connection) -> UserError | None:
    server, user = connection.server, connection.user or DEFAULT_USER
    if code.endswith("AuthenticationRateLimit"):
        return WrongPassword(f"{server} has had too many wrong passwords for {user}; wait, then try again.")
    if code.endswith("CredentialsExpired"):
        return WrongPassword(f"{server} wants {user} to change the password first; do so in Neo4j Browser.")
    if not isinstance(error, exceptions.AuthError):
        return None
    if connection.password:
        return WrongPassword(f"{server} rejected the password for the user {user}; check both.")
    return NoPassword(
        f"{server} needs a user and password; enter them, or set NEO4J_USERNAME and NEO4J_PASSWORD."
    )
