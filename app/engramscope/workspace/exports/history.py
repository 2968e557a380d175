"""The journal as JSON Lines or CSV."""

import csv
import io
import json
from collections.abc import Iterator
from typing import Any, Literal

from engramscope.corrections.changes import Changes
from engramscope.memory.cells import guarded
from engramscope.memory.journal import Entry, Journal
from engramscope.memory.progress import Progress, silent
from engramscope.memory.values import new_values, plain
from engramscope.workspace.workspace import Workspace

HistoryFormat = Literal["jsonl", "csv"]
_ENTRY_COLUMNS = ("sequence", "at", "author", "action", "summary", "reason", "step")
_CHANGE_COLUMNS = ("subject", "property", "before", "after")


def entry_json(journal: Journal, entry: Entry) -> dict[str, Any]:
    return {**entry.model_dump(), "undone": entry.step == entry.sequence and journal.is_undone(entry)}


def changes_json(changes: Changes) -> dict[str, Any]:
    stored = changes.as_json()
    return {"nodes": plain(stored["nodes"]), "links": plain(stored["links"])}


def export_history(
    workspace: Workspace, journal: Journal, form: HistoryFormat, progress: Progress = silent
) -> str:
    """JSON Lines has a line for each entry; CSV has a row for each changed value."""
    output = io.StringIO()
    table = csv.writer(output, quoting=csv.QUOTE_ALL)
    if form == "csv":
        # Without the byte order mark, Excel reads UTF-8 as the local code page.
        output.write("\ufeff")
        table.writerow([*_ENTRY_COLUMNS, *_CHANGE_COLUMNS])
    for done, entry in enumerate(journal.entries):
        progress("Reading the history", done / len(journal.entries))
        changes = workspace.changes(entry)
        if form == "jsonl":
            output.write(json.dumps({**entry_json(journal, entry), "changes": changes_json(changes)}) + "\n")
            continue
        head = [getattr(entry, column) for column in _ENTRY_COLUMNS]
        rows = list(_changed_values(changes)) or [("", "", "", "")]
        table.writerows([guarded(str(value)) for value in (*head, *row)] for row in rows)
    return output.getvalue()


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
