"""Several sources or entities in one cell."""

import json
import re
from collections.abc import Collection
from contextlib import suppress

from engramscope.importers.reading import Reading
from engramscope.memory.wording import encodable, quoted

LIST_MARKS = re.compile(r"[;|\n]")
COMMAS = re.compile(r",(?!\s*(?:inc|ltd|llc|llp|plc|co|corp|jr|sr|s\.a)\b\.?\s*(?:,|$))", re.IGNORECASE)
_PYTHON_LIST = re.compile(r"\[\s*(?:'[^']*'\s*,?\s*)++\]")
# A mark separates nothing inside brackets or quotation marks, in "&amp;", or in an address's ";page=2".
_SOURCE = re.compile(r'(?:[^;|\n(\[“"&]+|\([^()]*\)|\[[^\[\]]*\]|“[^“”]*”|"[^"]*"|&\w+;|;(?=\w+=)|[^;|\n])++')


def spelled_list(cell: str) -> list[str] | None:
    """The items of a cell that is a JSON array, or a list as pandas writes it."""
    if _PYTHON_LIST.fullmatch(cell):
        return re.findall("'([^']*)'", cell)
    if re.match(r'\[\s*["\]]', cell):
        with suppress(ValueError, RecursionError):
            return [encodable(str(item or "")).strip() for item in json.loads(cell)]
    return None


def names_in(cell: str, marks: re.Pattern[str] = LIST_MARKS) -> list[str]:
    items = spelled_list(cell)
    return [name for part in (marks.split(cell) if items is None else items) if (name := part.strip())]


def split_sources(cells: Collection[str], reading: Reading) -> dict[str, list[str]]:
    """The sources in each cell of a column.

    Titles often hold a comma, so one separates only where the rest of the column shows that it does.
    """
    split = {cell: _by_marks(cell) for cell in cells}
    pieces = {
        name: names_in(name, COMMAS) for cell in cells if spelled_list(cell) is None for name in split[cell]
    }
    orders: dict[frozenset[str], set[tuple[str, ...]]] = {}
    for parts in pieces.values():
        lowered = tuple(part.casefold() for part in parts)
        orders.setdefault(frozenset(lowered), set()).add(lowered)
    sure = {name for names, found in orders.items() if len(names) == 1 or len(found) > 1 for name in names}
    doubtful = []
    for cell in (cell for cell in cells if spelled_list(cell) is None):
        names = []
        for name in split[cell]:
            known = [part.casefold() in sure or bool(re.match(r"https?://", part)) for part in pieces[name]]
            is_list = len(known) > 1 and all(known)
            names += pieces[name] if is_list else [name]
            if len(known) > 1 and not is_list and any(part.casefold() in sure for part in pieces[name]):
                doubtful.append(name)
        split[cell] = names
    if doubtful:
        reading.warnings.append(
            f"Sources in {reading.name} such as {quoted(doubtful[0])} were read as one; "
            "to name several, put semicolons between them."
        )
    return split


def _by_marks(cell: str) -> list[str]:
    items = spelled_list(cell)
    return [name for part in (_SOURCE.findall(cell) if items is None else items) if (name := part.strip())]
