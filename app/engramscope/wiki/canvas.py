"""Draws the exported nodes as a JSON Canvas, and recognises a canvas that an export wrote."""

import json
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.graph import Graph
from engramscope.memory.rating import GRADE_COLOURS
from engramscope.memory.vocabulary import LinkType
from engramscope.wiki.page_file import digest
from engramscope.wiki.pages.sections import RELATIONS

MOST_CARDS = 1000
"""Each card renders a whole page, so Obsidian cannot show many more."""

_CANVAS_FORMAT = 1
_WIDTH, _HEIGHT = 360, 240
_CELL_WIDTH, _CELL_HEIGHT = 480, 360
_CELLS_TO_NEIGHBOUR = 1.3
_LEGEND = (
    "**Colour is the rating.** From blue to red: confirmed to improbable for a claim, "
    "A to E for a source. Grey cannot be judged. Red arrows are open contradictions."
)
_SEALED = ("id", "x", "y", "width", "height", "color", "text", "subpath", "fromNode", "toNode", "label")

Item = dict[str, Any]


def card_rows(graph: Graph, exported: Mask) -> Rows:
    """Chooses the exported nodes that get a card, in an order that does not depend on the store."""
    degree = graph.touching().degree.tolist()
    rows = sorted(np.flatnonzero(exported).tolist(), key=graph.key)
    if len(rows) > MOST_CARDS:
        rows = sorted(rows, key=lambda row: -degree[row])[:MOST_CARDS]
    return np.array(rows, np.intp)


def canvas_text(
    rated: RatedGraph, rows: Rows, paths: Mapping[str, str], positions: NDArray[np.float32] | None, name: str
) -> str:
    graph = rated.graph
    routes = _routes(graph, rows)
    cells = _cells(_arranged(len(rows), routes) if positions is None else positions[rows])
    ids = [digest(key, 16) for key in graph.keys(rows)]
    cards = []
    for card_id, row, cell in zip(ids, rows.tolist(), cells, strict=True):
        card = {"id": card_id, "type": "file", "file": paths[graph.key(row)], **_box(*cell)}
        grade = rated.ratings.digit[row] or rated.ratings.letter[row]
        cards.append(card | {"color": GRADE_COLOURS[grade - 1]} if grade and not graph.retired[row] else card)
    edges = [
        _edge(ids[start], ids[end], LinkType(type_), is_open)
        for (start, end, type_), is_open in routes.items()
    ]
    corner = min((x for x, _ in cells), default=0), min((y for _, y in cells), default=0) - 1
    legend = {"id": _legend_prefix(name), "type": "text", "text": _LEGEND, **_box(*corner)}
    # The seal is in a card's id, which any editor of canvases has to carry over.
    legend["id"] += _seal([legend, *cards, *edges], name)
    return f'{{\n\t"nodes":[{_lines([legend, *cards])}],\n\t"edges":[{_lines(edges)}]\n}}\n'


def is_canvas_of(text: str, name: str) -> bool:
    return f'"{_legend_prefix(name)}' in text


def is_intact(text: str, name: str) -> bool:
    """Tells whether the user has left the canvas unedited. Reformatting and renamed pages do not count."""
    items = _items(text)
    return _legend_prefix(name) + _seal(items, name) in [item.get("id") for item in items]


def shows_the_same(one: str, other: str) -> bool:
    """Compares two intact canvases. Ids and files are enough, since the legend's id seals the rest."""
    first, second = ({item["id"]: item.get("file") for item in _items(text)} for text in (one, other))
    return first == second


def shown_files(text: str) -> set[str]:
    return {str(item["file"]) for item in _items(text) if "file" in item}


def _items(text: str) -> list[Item]:
    try:
        canvas = json.loads(text)
        return [dict(item) for item in (*canvas["nodes"], *canvas.get("edges", ()))]
    except (ValueError, TypeError, KeyError):
        return []


def _legend_prefix(name: str) -> str:
    return f"engramscope-{digest(name)}-"


def _seal(items: list[Item], name: str) -> str:
    prefix = _legend_prefix(name)
    unsealed = (item | {"id": prefix} if str(item.get("id")).startswith(prefix) else item for item in items)
    return f"{_CANVAS_FORMAT}-" + digest(
        "\n".join(sorted(json.dumps(list(map(item.get, _SEALED))) for item in unsealed))
    )


def _lines(items: list[Item]) -> str:
    return (
        ",".join(f"\n\t\t{json.dumps(item, ensure_ascii=False, separators=(',', ':'))}" for item in items)
        + "\n\t"
    )


def _box(x: int, y: int) -> Item:
    return {"x": x * _CELL_WIDTH, "y": y * _CELL_HEIGHT, "width": _WIDTH, "height": _HEIGHT}


def _edge(start: str, end: str, type_: LinkType, is_open: bool) -> Item:
    edge = {"id": digest(f"{start}{type_.name}{end}", 16), "fromNode": start, "toNode": end}
    edge["label"] = RELATIONS[type_][0].lower()
    return edge | {"color": GRADE_COLOURS[4]} if is_open else edge


def _routes(graph: Graph, rows: Rows) -> dict[tuple[int, int, int], bool]:
    """Maps each distinct (start card, end card, link type) to whether it is an open contradiction."""
    place = np.full(len(graph), -1)
    place[rows] = np.arange(len(rows))
    starts, ends = place[graph.links.start], place[graph.links.end]
    still_open = set(graph.open_contradictions.tolist())
    links = np.flatnonzero((starts >= 0) & (ends >= 0) & (starts != ends))
    routes = zip(starts[links].tolist(), ends[links].tolist(), graph.links.type[links].tolist(), strict=True)
    return dict(sorted(zip(routes, (link in still_open for link in links.tolist()), strict=True)))


def _arranged(card_count: int, routes: Mapping[tuple[int, int, int], bool]) -> NDArray[np.float32]:
    from engramscope.layout import arrange  # Loads numba, which an export from the window does not need.

    ends = np.array([route[:2] for route in routes], np.int32).reshape(-1, 2)
    return arrange(card_count, ends[:, 0].copy(), ends[:, 1].copy())


def _cells(positions: NDArray[np.float32]) -> list[tuple[int, int]]:
    """Gives each card the nearest free cell of a grid, so that no two overlap."""
    if not len(positions):
        return []
    points = np.nan_to_num(positions.astype(np.float64), posinf=0, neginf=0)
    points -= np.median(points, axis=0)
    distances = np.hypot(points[:, None, 0] - points[:, 0], points[:, None, 1] - points[:, 1])
    nearest = np.where(distances > 0, distances, np.inf).min(axis=1)
    spacing = max(float(np.median(nearest)), 0.05) / _CELLS_TO_NEIGHBOUR
    wanted = np.rint(points / spacing * (1, _CELL_WIDTH / _CELL_HEIGHT)).clip(-1e6, 1e6).astype(int).tolist()
    taken: dict[tuple[int, int], None] = {}
    searches: dict[tuple[int, int], Iterator[tuple[int, int]]] = {}
    for x, y in wanted:
        search = searches.setdefault((x, y), _outwards(x, y))
        taken[next(cell for cell in search if cell not in taken)] = None
    return list(taken)


def _outwards(x: int, y: int) -> Iterator[tuple[int, int]]:
    for reach in count():
        span = range(-reach, reach + 1)
        ring = {step for along in span for side in (-reach, reach) for step in ((along, side), (side, along))}
        for right, down in sorted(ring, key=lambda step: (step[0] ** 2 + step[1] ** 2, step)):
            yield x + right, y + down
