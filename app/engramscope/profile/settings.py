"""Reads and writes the settings that are remembered between runs. They never hold a password."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, Self
from uuid import uuid4

from pydantic import BaseModel, Field, ValidationError

from engramscope.analysis.filters import Filters
from engramscope.atomic_files import write_whole
from engramscope.memory.errors import UserError
from engramscope.profile.folders import config_folder
from engramscope.stores.connection import Connection
from engramscope.stores.location import Location

SETTINGS_FORMAT = 1
RECENT_LIMIT = 8
ThemeName = Literal["system", "light", "dark"]
_editing = threading.Lock()


class Remembered(BaseModel, extra="allow"):
    """Settings derive from this base, which keeps the keys that a newer release wrote."""


class Recent(Remembered):
    target: str
    user: str | None = None
    database: str | None = None
    read_only: bool = False
    ca_file: Path | None = None

    @classmethod
    def of(cls, connection: Connection, read_only: bool) -> Self:
        return cls(
            target=connection.origin,
            user=connection.user,
            database=connection.database,
            read_only=read_only,
            ca_file=connection.ca_file and connection.ca_file.absolute(),
        )

    @property
    def location(self) -> Location:
        return Location(self.target)

    @property
    def connection(self) -> Connection:
        """Only a target that is a server has a connection."""
        return Connection(uri=self.target, user=self.user, database=self.database, ca_file=self.ca_file)


class SavedConnection(Recent):
    has_password: bool = False
    """If true, the keyring was given a password."""


class View(Remembered):
    """A way of looking at a memory, which can be saved and returned to."""

    filters: Filters = Filters()
    focus: list[str] | None = None
    hidden: list[str] = Field(default_factory=list)
    selection: list[str] = Field(default_factory=list)
    camera: tuple[float, float, float] | None = None
    """Holds the centre and the scale. With None, the whole graph is framed."""
    colour_by: str = "rating"
    fold_sources: bool | None = None
    """If true, the sources of a single claim are left out of the picture. With None, the graph decides."""


class MemorySettings(Remembered):
    """Holds what is remembered about one database or case file."""

    tenant: str | None = None
    """This tenant was opened last. None stands for all tenants together."""
    vault: str = ""
    export_name: str = "Memory"
    export_by_subject: bool = False
    lang: str = ""
    cognee_url: str = ""
    cognee_dataset: str = ""
    cognee_publisher: str = ""
    last_visit: float | None = None
    not_in_file: frozenset[str] | None = None
    """The followed file lacked the claims with these keys at the last visit."""
    by_meaning: bool = False
    table_columns: dict[str, bool] = Field(default_factory=dict)
    """Maps a column's title to whether it is shown, where the analyst has decided that."""
    last_view: View = Field(default_factory=View)
    saved_views: dict[str, View] = Field(default_factory=dict)


class Panes(Remembered):
    widths: list[int] = Field(default_factory=lambda: [264, 700, 316])
    view: str = "Graph"
    list_tab: str = "Review"
    shown: list[str] = Field(default_factory=list)


class ModelChoice(Remembered):
    """Names the chosen language model. Its API key is in the keyring or the environment."""

    provider: str = ""
    name: str = ""
    address: str = ""
    max_context: int | None = None


class Settings(Remembered):
    format: int = SETTINGS_FORMAT
    theme: ThemeName = "system"
    window: str = ""
    """Holds the window's size and position, in Qt's own encoding."""
    panes: Panes = Field(default_factory=Panes)
    left_open: Recent | None = None
    recent: list[Recent] = Field(default_factory=list)
    connections: list[SavedConnection] = Field(default_factory=list)
    """The latest connection comes first."""
    model: ModelChoice = Field(default_factory=ModelChoice)
    memories: dict[str, MemorySettings] = Field(default_factory=dict)

    def of(self, address: str) -> MemorySettings:
        return self.memories.setdefault(address, MemorySettings())

    def add_recent(self, opened: Recent) -> None:
        others = [
            old for old in self.recent if (old.target, old.database) != (opened.target, opened.database)
        ]
        self.recent = [opened, *others][:RECENT_LIMIT]


def _path() -> Path:
    return config_folder() / "settings.json"


def load_settings() -> Settings:
    try:
        return Settings.model_validate_json(_path().read_bytes())
    except (OSError, ValidationError):
        return Settings()


def _read_or_set_aside() -> Settings:
    """Reads the settings, and renames a damaged file. One that cannot be opened may be sound, and stays."""
    try:
        return Settings.model_validate_json(_path().read_bytes())
    except FileNotFoundError:
        return Settings()
    except ValidationError:
        _path().rename(_path().with_name(f"settings.unreadable-{uuid4().hex[:8]}.json"))
        return Settings()


@contextmanager
def editing_settings() -> Iterator[Settings]:
    """Reads the settings afresh and saves them afterwards, so that two windows keep each other's changes."""
    with _editing:
        try:
            settings = _read_or_set_aside()
        except OSError as error:
            raise UserError(
                f"{_path()} cannot be used ({error.strerror}), so it was not changed; check its permissions."
            ) from None
        yield settings
        write_whole(_path(), settings.model_dump_json(indent=2).encode())
