"""A Reading gives every reader its options, and collects what the user should be told."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from engramscope.memory.errors import UserError
from engramscope.memory.records import Node
from engramscope.memory.times import now
from engramscope.memory.values import Typed
from engramscope.memory.wording import encodable, listed, one_line, quoted

DateOrder = Literal["dmy", "mdy", "ymd"]
_MOST_NAMED, _EXAMPLES = 8, 3
_PARTICULARS = re.compile(r"“[^”]*”|\d[\d,]*")


@dataclass(frozen=True)
class ReadOptions:
    """The user's answers to what a file cannot say about itself."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """This maps a field to its heading in a table. An empty heading leaves the field unused."""
    date_order: DateOrder | None = None
    encoding: str | None = None
    sheet: str | None = None
    skip_bad_records: bool = False


class FileSource(NamedTuple):
    """A source that stands for a file, with the ids of its claims and of the entities that they concern."""

    node: Node
    claims: set[str]
    entities: set[str]


class EarlierClaim(NamedTuple):
    """A claim that the memory has or, until it was merged into another, had."""

    node: Node
    subjects: list[Node]
    reported: set[float]
    """These are the times on the claim's links to its sources."""


class EarlierImports(Protocol):
    """Answers a reader's questions about the memory that the file goes into."""

    def nodes(self, ids: Collection[str]) -> dict[str, Node]: ...

    def claims(self, ids: Iterable[str]) -> dict[str, EarlierClaim]: ...

    def file_sources(self, ref: str) -> list[FileSource]: ...


@dataclass
class Reading:
    name: str
    options: ReadOptions = field(default_factory=ReadOptions)
    stamp: Typed = field(default_factory=now)
    """The time of the import stands in for every time that a memory needs and the file lacks."""
    earlier: EarlierImports | None = None
    path: str | None = None
    """A pipe has no path."""
    encoding: str | None = None
    """This is the codec that a text file was read with."""
    unedited: Mapping[Path, bytes] = field(default_factory=dict)
    """These contents are read in place of the files that corrections have been written back to."""
    skipped: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unused_fields: dict[str, None] = field(default_factory=dict)
    sheets: list[str] = field(default_factory=list)
    """A workbook's sheets are named here, for the user to choose from."""
    bad_records: set[str] = field(default_factory=set)

    def leave_out(self, *names: str) -> None:
        self.unused_fields.update(dict.fromkeys(map(encodable, names)))

    def bad_record(self, place: str, cause: object, lost: str = "It") -> None:
        """Refuses the file, unless the user has asked to skip such records. `place` is such as "Line 3"."""
        problem = f"{place} of {self.name} cannot be read, because {encodable(one_line(str(cause), 400))}"
        if not self.options.skip_bad_records:
            raise BadRecord(problem, "to leave it out, give --skip-bad-records", "it can be left out")
        # A table is read more than once.
        if problem not in self.bad_records:
            self.bad_records.add(problem)
            self.skipped.append(f"{problem}. {lost} was left out.")


class UnknownFormat(UserError):
    """The file is text, but in none of the formats."""

    def __init__(self, name: str, detail: str = "", *, known_as: str = "") -> None:
        unknown = f"not a graph or a claims table{f' ({detail})' if detail else ''}"
        super().__init__(
            f"{name} is {f'{known_as}, which cannot be read' if known_as else unknown}; engramscope reads "
            "exports from APOC, Neo4j Browser and the MCP memory server, Markdown, and any table, workbook "
            "or JSON list with a claim column."
        )


class NeedsChoice(UserError):
    """One of the ReadOptions can mend this. The window has its own controls, and so its own remedy."""

    def __init__(self, cause: str, remedy: str, in_window: str) -> None:
        super().__init__(f"{cause}; {remedy}.")
        self.in_window = f"{cause}; {in_window}."


class BadRecord(NeedsChoice):
    """One record cannot be read, though the rest of the file may well be readable."""


def some_of(names: list[str]) -> str:
    return listed([quoted(name, 40) for name in names], most=_MOST_NAMED)


def grouped(sentences: Iterable[str]) -> list[str]:
    """Cuts sentences that differ only in quotations and numbers down to a few examples and a count."""
    kinds: dict[str, list[str]] = {}
    for sentence in sentences:
        kinds.setdefault(_PARTICULARS.sub("", sentence), []).append(sentence)
    lines = []
    for alike in kinds.values():
        more = len(alike) - _EXAMPLES
        rest = f"And {more:,} more like these, {len(alike):,} in all."
        lines += [*alike[:_EXAMPLES], rest] if more > 1 else alike
    return lines
