"""What every reader is given, and where it leaves what the user should be told."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from engramscope.memory.errors import UserError
from engramscope.memory.times import now
from engramscope.memory.values import Typed
from engramscope.memory.wording import encodable, listed, quoted

DateOrder = Literal["dmy", "mdy", "ymd"]
_MOST_NAMED = 8


@dataclass(frozen=True)
class ReadOptions:
    """The user's answers to what a file cannot say about itself."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """A table's heading for each field. An empty one leaves the field unused."""
    date_order: DateOrder | None = None
    encoding: str | None = None


@dataclass
class Reading:
    """One pass over one file."""

    name: str
    options: ReadOptions = field(default_factory=ReadOptions)
    stamp: Typed = field(default_factory=now)
    """Stands for every time that a memory needs and the file lacks."""
    skipped: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unused_fields: dict[str, None] = field(default_factory=dict)

    def leave_out(self, *names: str) -> None:
        self.unused_fields.update(dict.fromkeys(map(encodable, names)))


class UnknownFormat(UserError):
    """The file is text, but in none of the formats."""

    def __init__(self, name: str, detail: str = "") -> None:
        super().__init__(
            f"{name} is not a graph or a claims table{f' ({detail})' if detail else ''}; engramscope reads "
            "JSON from APOC, Neo4j Browser and the MCP memory server, and CSV or TSV with a claim column."
        )


class NeedsChoice(UserError):
    """One of the ReadOptions can settle this. The window has its own controls, and so its own remedy."""

    def __init__(self, cause: str, remedy: str, in_window: str) -> None:
        super().__init__(f"{cause}; {remedy}.")
        self.in_window = f"{cause}; {in_window}."


class UnknownEncoding(NeedsChoice):
    """Nothing of the file can be read until the user names its encoding."""


def some_of(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return listed([quoted(name, 40) for name in names[:_MOST_NAMED]] + [f"{more:,} more"] * (more > 0))
