"""Where a Neo4j server is, and who we are to it."""

from urllib.parse import SplitResult, urlsplit

from pydantic import BaseModel, SecretStr

from engramscope.memory.errors import UserError

SCHEMES = tuple(base + security for base in ("bolt", "neo4j") for security in ("", "+s", "+ssc"))
BOLT_PORT = 7687


class WrongPassword(UserError):
    """The server wants other credentials."""


class Connection(BaseModel, frozen=True):
    uri: str
    user: str | None = None
    password: SecretStr | None = None
    database: str | None = None

    @property
    def parts(self) -> SplitResult:
        """The address taken apart, or a sentence on what is wrong with it."""
        try:
            parts = urlsplit(self.uri if "://" in self.uri else f"//{self.uri}")
            port = parts.port
        except ValueError:
            raise UserError("That is not a valid address; write it like bolt://localhost:7687.") from None
        if "@" in parts.netloc:
            raise UserError("An address must not hold a user or password; give those separately.")
        if not parts.hostname:
            raise UserError("The address names no host; write it like bolt://localhost:7687.")
        if parts.scheme not in SCHEMES:
            host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
            scheme = "bolt+s" if parts.scheme == "https" else "bolt"
            bolt = f"{scheme}://{host}:{BOLT_PORT if parts.scheme else port or BOLT_PORT}"
            raise UserError(f"{self.uri} is not a Bolt address; try {bolt}.")
        return parts

    @property
    def server(self) -> str:
        return self.parts.netloc if self.parts.port else f"{self.parts.netloc}:{BOLT_PORT}"

    @property
    def address(self) -> str:
        """Names one database, and holds no secret."""
        return f"{self.parts.scheme}://{self.server}" + (f"/{self.database}" if self.database else "")
