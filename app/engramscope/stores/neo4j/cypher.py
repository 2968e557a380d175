"""Builds pieces of Cypher. Values always travel as parameters; names, which cannot, go through `quoted`."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from engramscope.memory.records import LinkTable
from engramscope.stores.neo4j.values import (
    GROUPED_BUT_EMBEDDINGS,
    GROUPED_PROPERTIES,
    GROUPED_TO_COMPARE,
    NAMED_PROPERTIES,
)
from engramscope.stores.protocol import Direction
from engramscope.stores.selection import SEARCHED_PROPERTIES, Selection

NOT_OURS = "NOT n:EngramscopeEntry AND NOT n:EngramscopeJournal"
EACH_ROW = "UNWIND $each.rows AS row"
EACH_NODE = f"{EACH_ROW} MATCH (n) WHERE elementId(n) = row"
EACH_LINK = f"{EACH_ROW} MATCH ()-[r]->() WHERE elementId(r) = row"
# These are for rows that are lists, with the handle first.
NODE_OF_EACH, LINK_OF_EACH = f"{EACH_NODE}[0]", f"{EACH_LINK}[0]"
OF_EACH = {"n": NODE_OF_EACH, "r": LINK_OF_EACH}
BATCH = 2000


def quoted(name: str) -> str:
    # Cypher 5 expands \uXXXX before it looks for the closing backtick, so a backslash is escaped too.
    return "`" + name.replace("\\", "\\u005C").replace("`", "``") + "`"


def labelled(labels: Iterable[str]) -> str:
    return "".join(f":{quoted(label)}" for label in sorted(labels))


def link_pattern(direction: Direction, labels: Sequence[str]) -> str:
    link = f"[r:{'|'.join(map(quoted, labels))}]" if labels else "[r]"
    return f"(n)-{link}->(m)" if direction == "out" else f"(n)<-{link}-(m)"


def _in_columns(variable: str, expressions: Iterable[str]) -> str:
    """Ends a query with a few wide records, since the driver spends far more on a record than on a value.

    The server holds only references to all that matched, and reads their values a batch at a time.
    """
    columns = ", ".join(f"[{variable} IN batch | {expression}]" for expression in expressions)
    return (
        f"WITH collect({variable}) AS matched UNWIND range(0, size(matched) - 1, {BATCH}) AS place "
        f"WITH matched[place..place + {BATCH}] AS batch RETURN {columns}"
    )


def with_properties(variable: str, first: Iterable[str], wanted: Selection) -> str:
    """Ends a query with `first`, and then the properties in `$wanted` or, given no names, all of them."""
    if wanted.names is not None:
        properties = NAMED_PROPERTIES
    elif wanted.without_embeddings:
        properties = GROUPED_BUT_EMBEDDINGS
    else:
        properties = GROUPED_TO_COMPARE if wanted.to_compare else GROUPED_PROPERTIES
    return f"{_in_columns(variable, first)}, {properties} AS properties"


def searched_text(scalars: Sequence[str], lists: Sequence[str]) -> str:
    """Returns Cypher that joins these properties of `n` for `pattern_for`. A list may be a single value."""
    start = " + ' ' + ".join(f"coalesce(toStringOrNull(n.{name}), '')" for name in scalars) or "''"
    items = " + ".join(f"coalesce([] + n.{name}, [])" for name in lists)
    joined = (
        f"reduce(joined = {start}, other IN {items} | joined + ' ' + coalesce(toStringOrNull(other), ''))"
    )
    return f"normalize(replace({joined}, 'ß', 'ss'), NFKD)"


SEARCHED_TEXT = searched_text([name for name in SEARCHED_PROPERTIES if name != "aliases"], ["aliases"])
_WITH_A_STROKE = dict(zip("oldhi'", "øłđħı’", strict=True))


def pattern_for(words: Sequence[str]) -> str:
    """Returns a Java pattern that matches text with all the words.

    Characters are spelled by number, so none is taken for syntax. Cypher cannot strip accents, so the text is
    decomposed and the pattern steps over them.
    """
    spelled = (r"\p{M}*".join(map(_any_form, unicodedata.normalize("NFKD", word))) for word in words)
    return "(?siu)" + "".join(f"(?=.*?{word})" for word in spelled) + ".*"


def _any_form(letter: str) -> str:
    return "[" + "".join(rf"\x{{{ord(form):x}}}" for form in letter + _WITH_A_STROKE.get(letter, "")) + "]"


def selecting(selection: Selection, *, of_links: bool) -> tuple[str, dict[str, Any]]:
    """Returns the start of a query that leaves the selected nodes or links in `n`, and its parameters."""
    element = f"n:{quoted(selection.label)}" if selection.label else "n"
    match = f"MATCH ()-[{element}]->()" if of_links else f"MATCH ({element})"
    tests = [] if of_links or selection.label else [NOT_OURS]
    given: dict[str, Any] = {}
    if selection.handles is not None:
        match, given["rows"] = f"{EACH_ROW} {match}", list(selection.handles)
        tests.append("elementId(n) = row")
    elif selection.touching is not None:
        match = f"{EACH_ROW} MATCH (m) WHERE elementId(m) = row MATCH (m)-[{element}]-() WITH DISTINCT n"
        given["rows"] = list(selection.touching)
    for parameter, condition, test in (
        ("equal", selection.equal, "n.{} = $equal"),
        ("among", selection.among, "n.{} IN $among"),
        ("listing", selection.listing, "any(item IN [] + n.{} WHERE item IN $listing)"),
        (
            "parts",
            selection.containing,
            "any(text IN [toLower(toStringOrNull(n.{}))] WHERE "
            "any(part IN $parts WHERE all(word IN split(part, ' ') WHERE text CONTAINS word)))",
        ),
    ):
        if condition:
            name, wanted = condition
            tests.append(test.format(quoted(name)))
            given[parameter] = wanted if isinstance(wanted, str) else list(wanted)
    if selection.beyond:
        tests.append("any(name IN keys(n) WHERE NOT name IN $beyond)")
        given["beyond"] = list(selection.beyond)
    if selection.words:
        tests.append(f"{searched_text([], list(map(quoted, selection.words[0])))} =~ $pattern")
        given["pattern"] = pattern_for(selection.words[1])
    where = f" WHERE {' AND '.join(tests)}" if tests else ""
    newest = f"n.{quoted(selection.newest)}"
    order = f" WITH n ORDER BY {newest} IS NULL, {newest} DESC" if selection.newest else ""
    limit = "" if selection.most is None else f" WITH n LIMIT {selection.most:d}"
    return match + where + order + limit, given


LINK_COLUMNS = _in_columns(
    "r",
    [
        *("elementId(startNode(r))", "type(r)", "elementId(endNode(r))", "r.credibility"),
        *(f"CASE type(r) WHEN 'CONTRADICTS' THEN r.{name} END" for name in LinkTable._fields[4:]),
    ],
)
NODE_FIELDS = ("elementId(n)", "labels(n)")
ROUTE = ("elementId(r)", "elementId(startNode(r))", "type(r)", "elementId(endNode(r))")
