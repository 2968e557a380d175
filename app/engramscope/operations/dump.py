"""Dumps a graph as APOC JSON Lines. Content alone sets the order, so equal graphs give equal bytes."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from engramscope.memory.progress import Progress, silent
from engramscope.memory.values import NON_FINITE, as_text, plain
from engramscope.operations.load import watched
from engramscope.stores.protocol import Handle, Reader, StoredLink, StoredNode

_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_strict_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode
# These characters are legal inside JSON strings, but many programs split lines at them.
_LINE_BREAKS = str.maketrans({char: f"\\u{ord(char):04x}" for char in "\x85\u2028\u2029"})


def dump_lines(reader: Reader, progress: Progress = silent) -> Iterator[str]:
    node_count, link_count = reader.count()
    nodes = list(watched(reader.scan_nodes(), node_count, "Reading records", progress))
    links = list(watched(reader.scan_links(), link_count, "Reading links", progress))
    known = {node.handle for node in nodes}
    links = [link for link in links if link.start in known and link.end in known]
    nodes = _in_order(nodes, links)
    number = {node.handle: place for place, node in enumerate(nodes)}
    ends = {
        node.handle: _without_empty(id=str(number[node.handle]), labels=sorted(node.labels)) for node in nodes
    }
    for node in nodes:
        yield _line(type="node", **ends[node.handle], properties=plain(node.properties))
    links.sort(
        key=lambda link: (number[link.start], link.label, number[link.end], _json(plain(link.properties)))
    )
    for place, link in enumerate(links):
        body = {"label": link.label, "properties": plain(link.properties)}
        yield _line(type="relationship", id=str(place), **body, start=ends[link.start], end=ends[link.end])


def _without_empty(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _line(**fields: Any) -> str:
    try:
        line = _strict_json(_without_empty(**fields))
    except ValueError:
        properties = fields["properties"]
        worded = json.loads(_json(properties), parse_constant=str)
        marked = [name for name, value in properties.items() if _json(value) != _json(worded[name])]
        line = _strict_json(_without_empty(**{**fields, "properties": worded, NON_FINITE: marked}))
    return line if line.isascii() else line.translate(_LINE_BREAKS)


def _in_order(nodes: list[StoredNode], links: list[StoredLink]) -> list[StoredNode]:
    content = {node.handle: _json([sorted(node.labels), plain(node.properties)]) for node in nodes}
    repeated = Counter(content.values())
    # Nodes that are alike in every way are told apart by their links.
    surroundings: defaultdict[Handle, list[str]] = defaultdict(list)
    for link in links:
        for side, near, far in (("out", link.start, link.end), ("in", link.end, link.start)):
            if repeated[content[near]] > 1:
                surroundings[near].append(_json([side, link.label, plain(link.properties), content[far]]))
    return sorted(
        nodes,
        key=lambda node: (
            as_text(node.properties.get("id")),
            content[node.handle],
            sorted(surroundings[node.handle]),
        ),
    )
