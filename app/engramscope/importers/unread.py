"""Names the formats that are not read. Taken for a table, they would give scraps of text as claims."""

import re
from collections.abc import Collection, Iterable

_BY_A_LINE = {
    "an HTML page": r"<(?i:!doctype html|html\b)",
    "GraphML": r"(<\?xml.*>)?<graphml\b",
    "XML": r"<\?xml\b",
    "RDF": r"@prefix \S*: *<|PREFIX \S*: *<|<\S+> <\S+> .+ \.$",
    "a Cypher script": r"(CREATE|MERGE) ?\(\w*:|:begin$|UNWIND \[",
    "an SQL script": r"CREATE TABLE .*\(|INSERT INTO .*(VALUES|\()",
    "a Graphviz graph": r"(strict )?(di)?graph\b[^,]*\{$",
}
_YAML = re.compile(r"(- )?[\w-]+:( |$)")
_MARKDOWN = re.compile(r"(#{1,6}|[-*+]|\d+\.) ")
_ENDS = (("from", "to"), ("source", "target"), ("source_id", "target_id"), ("src", "dst"))
_LINK_TYPES = ("rel", "relation", "relationship", "predicate", "label", "weight")


def text_format(start: Iterable[str]) -> str:
    """What a file with these first lines is, in words that follow "is". It is empty if that is not known."""
    lines = [line for line in map(str.strip, start) if line]
    for name, pattern in _BY_A_LINE.items():
        if any(re.match(pattern, line[:1000]) for line in lines):
            return name
    for name, mark in (("YAML", _YAML), ("Markdown without .md at the end of its name", _MARKDOWN)):
        if sum(bool(mark.match(line)) for line in lines) > max(2, len(lines) / 2):
            return name
    return ""


def json_format(keys: Collection[str]) -> str:
    """What a JSON list with these keys and no claims is. It is empty if it may still be a table."""
    if "op" in keys and any(key.startswith(("entity.", "node.")) for key in keys):
        return "a log of operations on a graph"
    # Messages have a `from` and a `to` as well, but nothing that names a link's type.
    has_ends = any(start in keys and end in keys for start, end in _ENDS)
    return "another program's graph" if has_ends and any(key in keys for key in _LINK_TYPES) else ""
