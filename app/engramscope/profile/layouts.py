"""Remembers where each node of a memory was drawn, and which the analyst pinned."""

import hashlib
import io
import json
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engramscope.atomic_files import write_whole
from engramscope.bundled import resource
from engramscope.memory.graph import Graph
from engramscope.profile.folders import data_folder, delete

LAYOUT_FORMAT = 1
_UNREADABLE = (OSError, ValueError, TypeError, LookupError, EOFError, zipfile.BadZipFile)


class Layout(NamedTuple):
    positions: NDArray[np.float32]
    """Each node has a row, which is NaN if the node has no position."""
    pinned: frozenset[str]
    gone: frozenset[str] = frozenset()
    """These keys were in the saved layout, and the graph now lacks them."""


def _path(address: str) -> Path:
    return data_folder() / f"layout-{hashlib.sha256(address.encode()).hexdigest()[:16]}.npz"


def save_layout(address: str, graph: Graph, layout: Layout) -> None:
    _write(address, graph.nodes.key.tolist(), layout)


def reword_layout(address: str, reworded: Callable[[str], str]) -> None:
    """Rewords the stored keys after an erasure, since a key may be a name."""
    try:
        with np.load(_path(address)) as stored:
            about, positions = json.loads(stored["about"].tobytes()), stored["positions"]
        keys, pinned = (list(map(reworded, about[name])) for name in ("keys", "pinned"))
    except _UNREADABLE:
        delete(_path(address))
    else:
        _write(address, keys, Layout(positions, frozenset(pinned)))


def _write(address: str, keys: list[str], layout: Layout) -> None:
    about = {"format": LAYOUT_FORMAT, "keys": keys, "pinned": sorted(layout.pinned)}
    content = io.BytesIO()
    np.savez(content, positions=layout.positions, about=np.frombuffer(json.dumps(about).encode(), np.uint8))
    write_whole(_path(address), content.getvalue())


def demo_layout(graph: Graph) -> Layout:
    """Returns the layout that ships with the demo, so that the first launch need not compute one."""
    places = json.loads(resource("demo-layout.json").read_bytes())
    positions = [places.get(key, (np.nan, np.nan)) for key in graph.nodes.key.tolist()]
    return Layout(np.array(positions, np.float32).reshape(-1, 2), frozenset())


def load_layout(address: str, graph: Graph) -> Layout:
    """Reads the saved layout. If the file is missing or unreadable, the nodes have no positions."""
    positions = np.full((len(graph), 2), np.nan, np.float32)
    try:
        with np.load(_path(address)) as stored:
            about = json.loads(stored["about"].tobytes())
            rows = np.array([graph.rows.get(key, -1) for key in about["keys"]], np.intp)
            positions[rows[rows >= 0]] = stored["positions"][rows >= 0]
            gone = frozenset(key for key in about["keys"] if key not in graph.rows)
            return Layout(positions, frozenset(about["pinned"]), gone)
    except _UNREADABLE:
        return Layout(positions, frozenset())
