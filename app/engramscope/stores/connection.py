"""Checks the address of a Neo4j server, and holds the login for it."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import SplitResult, parse_qs, urlsplit

from pydantic import BaseModel, SecretStr

from engramscope.memory.errors import UserError

SCHEMES = tuple(base + security for base in ("bolt", "neo4j") for security in ("", "+s", "+ssc"))
BOLT_PORT = 7687
DEFAULT_USER = "neo4j"
AURA_DOMAIN = ".databases.neo4j.io"
_HTTP_PORT, _HTTPS_PORT = 7474, 7473


class WrongPassword(UserError):
    """The server wants other credentials."""


class NoPassword(WrongPassword):
    """The server wants a password, and was given none."""


class WrongAddress(UserError):
    """Another address is likely to work. It is never less secure, and never tried unasked."""

    def __init__(self, cause: str, suggestion: str) -> None:
        super().__init__(f"{cause}; try {suggestion}.")
        self.suggestion = suggestion


class Connection(BaseModel, frozen=True):
    uri: str
    user: str | None = None
    password: SecretStr | None = None
    database: str | None = None
    ca_file: Path | None = None
    """The certificates in this file are trusted instead of the system's."""

    @property
    def parts(self) -> SplitResult:
        """Splits the address, or raises a UserError that says what is wrong with it."""
        parts = _split(self.uri)
        if parts.scheme not in SCHEMES:
            # The query is left out of the message, since it may hold a login.
            typed = self.uri.partition("?")[0]
            raise WrongAddress(f"{typed} is not a Bolt address", _bolt_address_for(parts))
        # Ignoring what looks like a database's name would open another database.
        if parts.path.strip("/") or parts.query:
            bare = _join(parts.scheme, parts.hostname or "", parts.port or BOLT_PORT)
            raise WrongAddress("An address ends at the port, and the database is given separately", bare)
        return parts

    @property
    def host(self) -> str:
        return self.parts.hostname or ""

    @property
    def port(self) -> int:
        return self.parts.port or BOLT_PORT

    @property
    def protocol(self) -> str:
        """Returns the scheme without its suffix: bolt, or neo4j for routing."""
        return self.parts.scheme.partition("+")[0]

    @property
    def security(self) -> str:
        """Returns the scheme's suffix: +s, +ssc or nothing."""
        return self.parts.scheme.removeprefix(self.protocol)

    @property
    def server(self) -> str:
        return self.parts.netloc if self.parts.port else f"{self.parts.netloc.rstrip(':')}:{BOLT_PORT}"

    @property
    def origin(self) -> str:
        """Returns the scheme, host and port, which together decide who can read a password."""
        return self.uri_with()

    @property
    def address(self) -> str:
        """Names one database, and holds no secret."""
        return f"{self.parts.scheme}://{self.server}" + (f"/{self.database}" if self.database else "")

    def uri_with(self, scheme: str | None = None, port: int | None = None) -> str:
        return _join(scheme or self.parts.scheme, self.host, port or self.port)


def _split(uri: str) -> SplitResult:
    try:
        parts = urlsplit(uri if "://" in uri else f"//{uri}")
        is_valid = parts.port != 0 and " " not in parts.netloc
    except ValueError:
        is_valid = False
    if not is_valid:
        raise UserError("That is not a valid address; write it like bolt://localhost:7687.")
    if "@" in parts.netloc:
        raise UserError("An address must not hold a user or password; give those separately.")
    if not parts.hostname:
        raise UserError("The address names no host; write it like bolt://localhost:7687.")
    return parts


def _join(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}"


def _bolt_address_for(pasted: SplitResult) -> str:
    # A link into Neo4j Browser may say which server it is for.
    query = parse_qs(pasted.query.replace("+", "%2B"))
    for linked in query.get("connectURL", []) + query.get("dbms", []):
        scheme, _, rest = linked.partition("://")
        if scheme in SCHEMES:
            with suppress(UserError):
                return Connection(uri=f"{scheme}://{rest.rpartition('@')[2]}").origin
    host = pasted.hostname or ""
    if host.endswith(AURA_DOMAIN):
        return _join("neo4j+s", host, BOLT_PORT)
    is_web = pasted.scheme.startswith("http") or pasted.port in (_HTTP_PORT, _HTTPS_PORT)
    is_secure = pasted.scheme == "https" or "+s" in pasted.scheme or pasted.port == _HTTPS_PORT
    return _join("bolt+s" if is_secure else "bolt", host, BOLT_PORT if is_web else pasted.port or BOLT_PORT)
