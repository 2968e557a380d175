"""Connects to a server, lists its databases, and finds out why a first query failed."""

import logging
from contextlib import suppress

import neo4j

from engramscope.memory.errors import UserError
from engramscope.memory.wording import listed
from engramscope.stores.connection import DEFAULT_USER, Connection, WrongAddress
from engramscope.stores.neo4j import failures, probing

SYSTEM = "system"
MOST_NAMED = 6
_ROUTES = "CALL dbms.routing.getRoutingTable({address: $address}, $database) YIELD servers"

# Without a handler, Python prints the driver's own account of each failure beside our sentence.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


def driver_for(connection: Connection) -> neo4j.Driver:
    """Checks that the address answers in Bolt, and returns a driver that has not logged in yet."""
    context = probing.require_bolt(connection)
    password = connection.password
    # The driver takes a TLS context only with the plain schemes; the context is what encrypts.
    return neo4j.GraphDatabase.driver(
        connection.uri_with(connection.protocol),
        ssl_context=context,
        auth=(connection.user or DEFAULT_USER, password.get_secret_value()) if password else None,
        connection_timeout=probing.CONNECT_SECONDS,
        connection_acquisition_timeout=2 * probing.CONNECT_SECONDS,
        liveness_check_timeout=0,
        notifications_min_severity="OFF",
        telemetry_disabled=True,
    )


def database_names(connection: Connection) -> list[str]:
    with driver_for(connection) as driver:
        try:
            return _names(driver)
        except failures.DRIVER_ERRORS as error:
            raise explain_first_contact(error, connection, driver) from error


def is_read_only(driver: neo4j.Driver, database: str | None) -> bool:
    """A server that will not say counts as writable, and refuses a write when it is tried."""
    with suppress(*failures.DRIVER_ERRORS):
        return {access for name, access in _databases(driver) if name == database} == {"read-only"}
    return False


def explain_first_contact(error: Exception, connection: Connection, driver: neo4j.Driver) -> UserError:
    """Explains a failed first query.

    The probe has just reached this server, so a failed routed connection is the fault of a server it names.
    """
    if isinstance(error, failures.CONNECTION_ERRORS) and connection.protocol == "neo4j":
        return _explain_routing(connection)
    if failures.is_unknown_database(error):
        with suppress(*failures.DRIVER_ERRORS):
            if 0 < len(names := _names(driver)) <= MOST_NAMED:
                return failures.unknown_database(connection, f"choose {listed(names, 'or')}")
    return failures.explain(error, connection)


def _explain_routing(connection: Connection) -> UserError:
    direct = connection.model_copy(update={"uri": connection.uri_with(f"bolt{connection.security}")})
    cause = "routing leads to no server that can be reached from here"
    # Only one server is probed, since one is enough to name and each could take seconds.
    for address in _readers(direct)[:1]:
        member = direct.model_copy(update={"uri": f"{direct.parts.scheme}://{address}"})
        try:
            probing.require_bolt(member)
        except UserError as error:
            obstacle = str(error).partition(";")[0]
            cause = f"its advertised address fails from here ({obstacle})"
    return WrongAddress(f"{connection.server} answers, but {cause}", direct.uri)


def _readers(direct: Connection) -> list[str]:
    with (
        suppress(UserError, *failures.DRIVER_ERRORS),
        driver_for(direct) as driver,
        driver.session(database=SYSTEM, default_access_mode=neo4j.READ_ACCESS) as session,
    ):
        (servers,) = session.run(_ROUTES, address=direct.server, database=direct.database).value()
        return [address for each in servers if each["role"] == "READ" for address in each["addresses"]]
    return []


def _names(driver: neo4j.Driver) -> list[str]:
    return sorted({name for name, _ in _databases(driver)} - {SYSTEM})


def _databases(driver: neo4j.Driver) -> list[tuple[str, str]]:
    """Returns each database's name and access mode, once for each server of a cluster."""
    with driver.session(database=SYSTEM, default_access_mode=neo4j.READ_ACCESS) as session:
        return [(name, access) for name, access in session.run("SHOW DATABASES YIELD name, access")]
