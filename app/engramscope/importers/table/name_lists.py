"""Splits a cell that holds several sources or entities."""

import json
import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress

from engramscope.importers.reading import Reading
from engramscope.memory.wording import encodable, quoted

LIST_MARKS = re.compile(r"[;|\n]")
COMMAS = re.compile(r",(?!\s*(?:inc|ltd|llc|llp|plc|co|corp|jr|sr|s\.a)\b\.?\s*(?:,|$))", re.IGNORECASE)
_PYTHON_LIST = re.compile(r"[\[({]\s*(?:'[^']*'\s*,?\s*)++[\])}]")
_BARE_LIST = re.compile(r'\[[^\[\]{}"\';|]+\]|\{[^\[\]{}"\';|]+\}')
_JOINERS = re.compile(r"[，、；｜]|\s(?:[/&+]|and)\s", re.IGNORECASE)
# A mark separates nothing inside brackets or quotation marks, in "&amp;", or in an address's ";page=2".
_SOURCE = re.compile(r'(?:[^;|\n(\[“"&]+|\([^()]*\)|\[[^\[\]]*\]|“[^“”]*”|"[^"]*"|&\w+;|;(?=\w+=)|[^;|\n])++')


def spelled_list(cell: str) -> list[str] | None:
    """Returns the items of a cell that is a JSON array or a list as pandas writes it, or else None."""
    if _PYTHON_LIST.fullmatch(cell):
        return re.findall("'([^']*)'", cell)
    if re.match(r'\[\s*["\]]', cell):
        with suppress(ValueError, RecursionError):
            return [encodable(str(item or "")).strip() for item in json.loads(cell)]
    return None


def names_in(cell: str, split: Callable[[str], list[str]] = LIST_MARKS.split) -> list[str]:
    items = spelled_list(cell)
    return [name for part in (split(cell) if items is None else items) if (name := part.strip())]


def bare_lists(cells: Collection[str]) -> dict[str, list[str]]:
    """Splits the cells that Neo4j Browser or PostgreSQL wrote as `[a, b]` or `{a,b}`, if any has a comma."""
    inside = {cell: cell[1:-1] for cell in cells if _BARE_LIST.fullmatch(cell)}
    if not any("," in each for each in inside.values()):
        return {}
    return {cell: names_in(each, COMMAS.split) for cell, each in inside.items()}


def split_sources(cells: Collection[str], reading: Reading) -> dict[str, list[str]]:
    """Splits each cell of a column into its sources.

    Titles often hold a comma or an "and", so one separates only where the rest of the column shows it to.
    """
    split = {cell: names_in(cell, _SOURCE.findall) for cell in cells} | bare_lists(cells)
    loose, doubtful = [cell for cell in cells if spelled_list(cell) is None], []
    for marks in (COMMAS, _JOINERS):
        pieces = {name: names_in(name, marks.split) for cell in loose for name in split[cell]}
        sure = _sure_names(pieces.values())
        for name, parts in pieces.items():
            if len(parts) < 2 or not all(
                part.casefold() in sure or re.match(r"https?://", part) for part in parts
            ):
                pieces[name] = [name]
                if len(parts) > 1 and any(part.casefold() in sure for part in parts):
                    doubtful.append(name)
        for cell in loose:
            split[cell] = [part for name in split[cell] for part in pieces[name]]
    if doubtful:
        reading.warnings.append(
            f"Sources in {reading.name} such as {quoted(doubtful[0])} were read as one; "
            "to name several, put semicolons between them."
        )
    return split


def _sure_names(lists: Iterable[list[str]]) -> set[str]:
    """Finds the names that stand alone somewhere, or with the same others in another order."""
    orders: dict[frozenset[str], set[tuple[str, ...]]] = {}
    for parts in lists:
        lowered = tuple(part.casefold() for part in parts)
        orders.setdefault(frozenset(lowered), set()).add(lowered)
    return {name for names, found in orders.items() if len(names) == 1 or len(found) > 1 for name in names}
