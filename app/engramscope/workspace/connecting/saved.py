"""Saves connections, with the address in the settings and the password in the keyring."""

from collections.abc import Iterable
from contextlib import suppress

from engramscope.memory.errors import UserError
from engramscope.memory.wording import listed
from engramscope.profile import passwords
from engramscope.profile.settings import Recent, SavedConnection, editing_settings, load_settings
from engramscope.stores.connection import DEFAULT_USER, Connection


def saved_connections() -> list[SavedConnection]:
    # Without a settings folder, a script can still connect.
    with suppress(UserError):
        return load_settings().connections
    return []


def save_connection(connection: Connection, read_only: bool = False) -> str:
    """Saves a connection that has just worked. Returns a sentence on what could not be saved, if anything."""
    saved = SavedConnection.of(connection, read_only)
    saved.has_password, shortfall = has_saved_password(saved_connections(), connection), ""
    if connection.password and passwords.has_keyring():
        try:
            passwords.keep(_account(connection), connection.password)
            saved.has_password = True
        except UserError as error:
            shortfall = str(error)
    try:
        with editing_settings() as settings:
            settings.connections = [saved, *(old for old in settings.connections if not _is_same(old, saved))]
    except UserError as error:
        return str(error)
    return shortfall


def forget_connection(saved: SavedConnection) -> None:
    # Two databases on one server share the user's password, so it goes with the last of them.
    sharing = _with_login(saved_connections(), saved.connection)
    heirs = [other for other in sharing if not _is_same(other, saved)]
    has_password = any(each.has_password for each in sharing)
    if has_password and not heirs:
        passwords.discard(_account(saved.connection))
    with editing_settings() as settings:
        settings.connections = [old for old in settings.connections if not _is_same(old, saved)]
        settings.recent = [old for old in settings.recent if not _is_same(old, saved)]
        for heir in _with_login(settings.connections, saved.connection):
            heir.has_password = has_password


def completed_from_saved(given: Connection) -> Connection:
    """Fills in a missing user, database and CA file from the connections saved for this address."""
    here = _at_address(saved_connections(), given)
    ca_file = given.ca_file or next((saved.ca_file for saved in here if saved.ca_file), None)
    fitting = [saved for saved in here if given.user in (None, saved.user or DEFAULT_USER)]
    # A script that brings its own login must not change database because somebody saved a connection.
    if given.password or not fitting:
        return given.model_copy(update={"ca_file": ca_file})
    if given.database:
        fitting = [saved for saved in fitting if saved.database == given.database] or fitting
    elif len(databases := sorted({saved.database or "the default" for saved in fitting})) > 1:
        raise UserError(
            f"Several databases are saved for {given.origin} ({listed(databases)}); "
            "name one in NEO4J_DATABASE."
        )
    database = given.database or fitting[0].database
    return given.model_copy(update={"user": fitting[0].user, "database": database, "ca_file": ca_file})


def has_saved_password(among: Iterable[SavedConnection], connection: Connection) -> bool:
    return any(saved.has_password for saved in _with_login(among, connection))


def with_saved_password(connection: Connection) -> Connection:
    """Adds the saved password. The keyring is asked only if it should have one, as it may show a prompt."""
    if connection.password or not has_saved_password(saved_connections(), connection):
        return connection
    return connection.model_copy(update={"password": passwords.fetch(_account(connection))})


def _account(connection: Connection) -> str:
    """Names the keyring account, with the scheme, so a password saved for TLS is never used without it."""
    return f"{connection.user or DEFAULT_USER} at {connection.origin}"


def _at_address(among: Iterable[SavedConnection], connection: Connection) -> list[SavedConnection]:
    # What is wrong with an address is reported on connecting.
    with suppress(UserError):
        return [saved for saved in among if saved.target == connection.origin]
    return []


def _with_login(among: Iterable[SavedConnection], connection: Connection) -> list[SavedConnection]:
    return [
        saved
        for saved in _at_address(among, connection)
        if _account(saved.connection) == _account(connection)
    ]


def _is_same(one: Recent, other: Recent) -> bool:
    return (one.target, one.user, one.database) == (other.target, other.user, other.database)
