"""Exports the journal as JSON Lines or CSV."""

import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal, TypeVar

from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.redaction import Redaction
from engramscope.analysis.returned import merged_copies
from engramscope.corrections.changes import Changes, LinkChange, NodeChange
from engramscope.engines.protocol import FIXED_PROPERTIES
from engramscope.memory.cells import OTHER_COLUMN, guarded
from engramscope.memory.graph import Graph
from engramscope.memory.journal import Entry, Journal
from engramscope.memory.progress import Progress, silent
from engramscope.memory.quotations import PLACEHOLDER
from engramscope.memory.records import Node
from engramscope.memory.secrets import masked_value
from engramscope.memory.values import new_values, plain
from engramscope.operations.departures import departures, former_texts
from engramscope.operations.load import load_graph
from engramscope.workspace.workspace import Workspace

HistoryFormat = Literal["jsonl", "csv"]
Change = TypeVar("Change", NodeChange, LinkChange)
_SAYS_THE_CLAIM = re.compile(rf"content|withheld_content|{OTHER_COLUMN}.*|.*(embedding|vector).*", re.DOTALL)
_TIME = re.compile(rf"(?!{OTHER_COLUMN})(.*_)?at")
_ENTRY_COLUMNS = ("sequence", "at", "author", "action", "summary", "reason", "step")
_CHANGE_COLUMNS = ("subject", "property", "before", "after")


def entry_json(journal: Journal, entry: Entry) -> dict[str, Any]:
    return {**entry.model_dump(), "undone": entry.step == entry.sequence and journal.is_undone(entry)}


def history_json(workspace: Workspace, journal: Journal, progress: Progress) -> list[dict[str, Any]]:
    """Returns the entries as they are stored, with nothing withheld, for the analyst's own programs."""
    return [_step_json(journal, *step) for step in _steps(workspace, journal, progress)]


def export_history(
    workspace: Workspace,
    journal: Journal,
    form: HistoryFormat,
    progress: Progress = silent,
    *,
    include_withheld: bool = False,
) -> str:
    """Returns JSON Lines with a line for each entry, or CSV with a row for each changed value."""
    redactor = _Redactor(workspace, progress, include_withheld=include_withheld)
    steps = (redactor.step(*step) for step in _steps(workspace, journal, progress))
    if form == "jsonl":
        return "".join(json.dumps(_step_json(journal, *step)) + "\n" for step in steps)
    output = io.StringIO()
    output.write("\ufeff")  # Without the byte order mark, Excel reads UTF-8 as the local code page.
    table = csv.writer(output, quoting=csv.QUOTE_ALL)
    table.writerow([*_ENTRY_COLUMNS, *_CHANGE_COLUMNS])
    for entry, changes in steps:
        head = [getattr(entry, column) for column in _ENTRY_COLUMNS]
        rows = list(_changed_values(changes)) or [("", "", "", "")]
        table.writerows([guarded(str(value)) for value in (*head, *row)] for row in rows)
    return output.getvalue()


def _steps(workspace: Workspace, journal: Journal, progress: Progress) -> Iterator[tuple[Entry, Changes]]:
    for done, entry in enumerate(journal.entries):
        progress("Reading the history", done / len(journal.entries))
        yield entry, workspace.changes(entry)


def _step_json(journal: Journal, entry: Entry, changes: Changes) -> dict[str, Any]:
    stored = changes.as_json()
    return {
        **entry_json(journal, entry),
        "changes": {part: plain(stored[part]) for part in ("nodes", "links")},
    }


class _Redactor:
    """Passes every text of a step through the memory's `Redaction`."""

    def __init__(self, workspace: Workspace, progress: Progress, *, include_withheld: bool) -> None:
        with workspace.store.reading() as reader:
            forgotten = () if include_withheld else reader.nodes(reader.having("withheld_content"))
            if any(Node(*each).is_withheld for each in forgotten):
                self._graph = load_graph(reader, progress)
                journal = Journal(reader.entries())
                former, copies = former_texts(reader, journal), merged_copies(departures(reader, journal))
            else:
                self._graph, former, copies = Graph.build([], []), {}, {}
        self._redaction = Redaction(RatedGraph.of(self._graph), former)
        withheld = self._graph.keys(self._graph.nodes.withheld)
        self._hidden = {*withheld, *(copy.key for key in withheld for copy in copies.get(key, ()))}

    def step(self, entry: Entry, changes: Changes) -> tuple[Entry, Changes]:
        about = self._graph.rows_of(changes.keys).tolist()
        said = {name: self._redaction.remark(getattr(entry, name), about) for name in ("summary", "reason")}
        nodes = [self._change(node, node.key) for node in changes.nodes]
        links = [self._change(link, link.start, link.end) for link in changes.links]
        return entry.model_copy(update=said), Changes(nodes, links)

    def _change(self, change: Change, *keys: str) -> Change:
        about, is_hidden = self._graph.rows_of(keys).tolist(), self._hidden.issuperset(keys)
        before, after = (
            side and {name: self._value(name, value, about, is_hidden) for name, value in side.items()}
            for side in (change.before, change.after)
        )
        return replace(change, before=before, after=after)

    def _value(self, name: str, value: Any, about: list[int], is_hidden: bool) -> Any:
        # A withheld claim's own columns and its embedding say the same in another way.
        if is_hidden and value and _SAYS_THE_CLAIM.fullmatch(name):
            return PLACEHOLDER
        if isinstance(value, list):
            return [self._value(name, item, about, is_hidden) for item in value]
        if isinstance(value, dict):
            return {inner: self._value(inner, item, about, is_hidden) for inner, item in value.items()}
        if not isinstance(value, str) or name in FIXED_PROPERTIES or _TIME.fullmatch(name):
            return value
        # Notes and own records hold JSON, whose escapes would hide the words.
        if value.startswith("{"):
            with suppress(ValueError, RecursionError):
                found = json.loads(value)
                shown = self._value(name, found, about, is_hidden)
                return value if shown == found else json.dumps(shown, ensure_ascii=False)
        if name.startswith(OTHER_COLUMN):
            value = masked_value(name.removeprefix(OTHER_COLUMN), value)
        return self._redaction.remark(value, about)


def _changed_values(changes: Changes) -> Iterator[tuple[str, str, str, str]]:
    """Yields the subject, property, old value and new value of whatever differs."""
    for node in changes.nodes:
        if node.labels_before != node.labels_after:
            before, after = (
                ":".join(sorted(labels or ())) for labels in (node.labels_before, node.labels_after)
            )
            yield node.key, "(labels)", before, after
        yield from _differing(node.key, node.before or {}, node.after or {})
    for link in changes.links:
        subject = f"{link.start} {link.label} {link.end}"
        if link.before is None or link.after is None:
            yield subject, "(link)", *(("", "present") if link.before is None else ("present", ""))
        yield from _differing(subject, link.before or {}, link.after or {})


def _differing(subject: str, before: Any, after: Any) -> Iterator[tuple[str, str, str, str]]:
    for name in sorted(new_values(before, after)):
        yield subject, name, _spelled(before.get(name)), _spelled(after.get(name))


def _spelled(value: object) -> str:
    found = "" if value is None else plain(value)
    return found if isinstance(found, str) else json.dumps(found, ensure_ascii=False)
