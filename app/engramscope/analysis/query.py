"""Parses and runs a search: words, "a phrase", -word, this OR that, and fields such as `about:`."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engramscope.analysis.dossiers import moments, subject_links
from engramscope.analysis.rated import RatedGraph
from engramscope.memory.adjacency import Adjacency
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.graph import Graph
from engramscope.memory.other_texts import OtherText
from engramscope.memory.rating import LETTERS
from engramscope.memory.secrets import masked_value
from engramscope.memory.text import fold, folded_line, same_text_key
from engramscope.memory.vocabulary import Family, Kind, LinkType, Status
from engramscope.memory.wording import listed, one_line, quoted

# A minus before a digit belongs to the number, as in -70, and two begin an option, as in --force.
_TERM = re.compile(
    r"""(?P<minus>-(?![\d-]))? (?:(?P<field>[A-Za-z]+):)?
    (?: ["“„](?P<phrase>[^"“”]*)["“”]? | (?P<word>\S*) )""",
    re.VERBOSE,
)
_A_WORD_FOLLOWS = re.compile(r"\s+[\w\"“„]")
_BEFORE_A_HIT = 24
_RATING = re.compile(r"[a-f]?[1-6]?")
_PERIOD = re.compile(r"\d{4}(-\d\d){0,2}", re.ASCII)
_STANDINGS: dict[str, Callable[[Graph], Mask]] = {
    "active": lambda graph: graph.nodes.status == Status.ACTIVE.value,
    "contested": lambda graph: graph.nodes.status == Status.CONTESTED.value,
    "retracted": lambda graph: graph.nodes.status == Status.RETRACTED.value,
    "dissolved": lambda graph: graph.nodes.status == Status.DISSOLVED.value,
    "current": lambda graph: graph.beliefs,
    "superseded": lambda graph: graph.superseded,
    "forgotten": lambda graph: graph.nodes.forgotten,
    "withheld": lambda graph: graph.nodes.withheld,
}


class Term(NamedTuple):
    field: str
    """The field is empty where the term is sought in the node's own words."""
    value: str
    """The value has been through `fold`."""
    is_excluded: bool = False

    def mask(self, rated: RatedGraph) -> Mask:
        if self.field:
            found = FIELDS[self.field].find(rated, self.value)
        else:
            found = rated.search_index.with_phrase(self.value)
            found[rated.graph.rows_of(rated.other_texts.holding(self.value))] = True
        return ~found if self.is_excluded else found


@dataclass(frozen=True)
class Query:
    clauses: tuple[tuple[Term, ...], ...]
    """A node matches when it meets a term of every clause."""
    advice: str = ""
    """The advice tells the analyst why something that looks like a field was searched for as text."""

    @staticmethod
    def parse(text: str) -> "Query":
        """Parses any text without failing. A half-typed term, such as `about:`, narrows nothing yet."""
        clauses: list[tuple[Term, ...]] = []
        advice, is_alternative = "", False
        for match in _TERM.finditer(text):
            if match[0] == "OR" and clauses:
                is_alternative = True
                continue
            name, value = (match["field"] or "").lower(), fold(match["phrase"] or match["word"] or "").strip()
            if name in FIELDS and value and not FIELDS[name].accepts(value):
                advice = f"{name}: takes {FIELDS[name].takes}, so {quoted(match[0])} is read as text."
                name, value = "", f"{name}:{value}"
            elif name in FIELDS and not value and _A_WORD_FOLLOWS.match(text, match.end()):
                advice = f"{quoted(match[0])} is read as text, since a space follows it."
                name, value = "", f"{name}:"
            elif name and name not in FIELDS:
                name, value = "", f"{name}:{value}"
            if value:
                term = Term(name, value, bool(match["minus"]))
                clauses.append((*clauses.pop(), term) if is_alternative else (term,))
                is_alternative = False
        return Query(tuple(clauses), advice)

    def mask(self, rated: RatedGraph) -> Mask:
        found = np.ones(len(rated.graph), bool)
        for clause in self.clauses:
            found &= np.logical_or.reduce([term.mask(rated) for term in clause])
        return found

    @property
    def is_loose(self) -> bool:
        """Says whether the query is only words. A phrase, field, exclusion or OR asks for exact matches."""
        terms = [term for clause in self.clauses for term in clause]
        is_exact = any(term.field or term.is_excluded or " " in term.value for term in terms)
        return 0 < len(terms) == len(self.clauses) and not is_exact

    def sought(self, field: str = "") -> list[str]:
        terms = (term for clause in self.clauses for term in clause)
        return [term.value for term in terms if term.field == field and not term.is_excluded]

    def hits_elsewhere(self, rated: RatedGraph, row: int) -> list[OtherText]:
        """Returns excerpts of the node's other texts that hold a sought term which its own text lacks."""
        if not (others := rated.other_texts.of(rated.graph.key(row))):
            return []
        missing = tuple(each for each in self.sought() if not spans_of(rated.graph.text(row), [each]))
        return [hit for other in others if missing and (hit := _around_a_match(other, missing))]

    def named_first(self, graph: Graph, rows: Rows) -> Rows:
        """Moves the entities to the front of the matches, led by any with exactly the name sought."""
        if not self.sought():
            return rows
        is_entity = graph.is_a(Family.ENTITY)[rows]
        entities = rows[is_entity]
        is_named = np.isin(entities, _called(graph, entities, " ".join(self.sought())))
        return np.asarray(np.concatenate([entities[is_named], entities[~is_named], rows[~is_entity]]))


@lru_cache(maxsize=512)  # The table asks again on every repaint, and an episode can be long.
def _around_a_match(other: OtherText, phrases: tuple[str, ...]) -> OtherText | None:
    words = folded_line(other.text)
    if not any(folded_line(phrase) in words for phrase in phrases):
        return None
    text = masked_value(other.place, other.text)
    start = min((start for start, _ in spans_of(text, phrases)), default=0) - _BEFORE_A_HIT
    return other._replace(text=one_line(f"…{text[start:]}" if start > 0 else text, 160))


def spans_of(text: str, phrases: Iterable[str]) -> list[tuple[int, int]]:
    """Returns the start and end of each place where the text holds one of these folded phrases."""
    patterns = [r"\s+".join(map(re.escape, each.split())) for each in sorted(phrases, key=len, reverse=True)]
    if not patterns:
        return []
    # Folding can change a text's length, so each folded character remembers where it came from.
    pieces = list(map(fold, text))
    origins = [place for place, piece in enumerate(pieces) for _ in piece]
    matches = re.finditer("|".join(patterns), "".join(pieces))
    return [(origins[match.start()], origins[match.end() - 1] + 1) for match in matches]


def _called(graph: Graph, rows: Rows, name: str) -> Rows:
    """Picks the nodes that go by exactly this name."""
    nodes, wanted = graph.nodes, same_text_key(name)
    names = zip(nodes.text[rows], nodes.ref[rows], nodes.id[rows], nodes.aliases[rows], strict=True)
    return rows.compress([wanted in map(same_text_key, (*own, *more)) for *own, more in names])


def _linked_to(rated: RatedGraph, family: Family, name: str, links: Adjacency) -> Mask:
    """Marks what links to the nodes of this name. A whole name wins: "session 1" skips "session 12"."""
    graph, index = rated.graph, rated.search_index
    holders = np.flatnonzero(graph.is_a(family) & index.with_phrase(name))
    # Comparing whole names is slow, and only a text that starts a line with the name can be one.
    start = name.split()[0]
    likely = [row for row in holders.tolist() if f"\n{start}" in f"\n{index.texts[row]}"]
    exact = _called(graph, np.array(likely, np.intp), name)
    return graph.mask(links.far[links.slots(exact if len(exact) else holders)])


def _about(rated: RatedGraph, name: str) -> Mask:
    return _linked_to(rated, Family.ENTITY, name, subject_links(rated.graph))


def _from_source(rated: RatedGraph, name: str) -> Mask:
    return _linked_to(rated, Family.SOURCE, name, rated.graph.incoming(LinkType.SOURCED_FROM))


def _from_agent(rated: RatedGraph, name: str) -> Mask:
    graph, agents = rated.graph, rated.graph.nodes.agent.tolist()
    holding = {agent for agent in set(agents) if name in fold(agent)}
    chosen = {agent for agent in holding if name == fold(agent)} or holding
    sources = np.flatnonzero(np.fromiter(map(chosen.__contains__, agents), bool))
    return graph.mask(graph.incoming(LinkType.SOURCED_FROM).step(sources))


def _kinds(word: str) -> list[Kind]:
    return [
        kind
        for kind in Kind
        if word == kind.family.noun or any(n.lower().startswith(word) for n in (kind.name, kind.family.name))
    ]


def _standings(word: str) -> list[Callable[[Graph], Mask]]:
    return [find for name, find in _STANDINGS.items() if name.startswith(word)]


def _rated(rated: RatedGraph, grade: str) -> Mask:
    found = np.ones(len(rated.graph), bool)
    if grade[0].isalpha():
        found &= rated.ratings.letter == LETTERS.index(grade[0].upper()) + 1
    if grade[-1].isdigit():
        found &= rated.ratings.digit == int(grade[-1])
    return found


def _period(text: str) -> tuple[int, int] | None:
    """Returns when a year, month or day starts and ends, in seconds, or None if the text is no date."""
    if not _PERIOD.fullmatch(text):
        return None
    try:
        start = np.datetime64(text)
    except ValueError:
        return None
    return int(start.astype("M8[s]").astype(np.int64)), int((start + 1).astype("M8[s]").astype(np.int64))


class Field(NamedTuple):
    takes: str
    find: Callable[[RatedGraph, str], Mask]
    accepts: Callable[[str], object] = bool


def _dated(test: Callable[[np.ndarray, int, int], Mask]) -> Field:
    def find(rated: RatedGraph, text: str) -> Mask:
        start, end = _period(text) or (0, 0)
        return test(moments(rated.graph, np.arange(len(rated.graph))), start, end)

    return Field("a year, month or day, such as 2023, 2023-05 or 2023-05-08", find, _period)


FIELDS = {
    "about": Field("a subject's name", _about),
    "source": Field("a source's name", _from_source),
    "agent": Field("an agent's name", _from_agent),
    "kind": Field(
        "a kind such as event, or claim, conclusion, subject or source",
        lambda rated, word: np.isin(rated.graph.nodes.kind, _kinds(word)),
        _kinds,
    ),
    "status": Field(
        listed(list(_STANDINGS), "or"),
        lambda rated, word: np.logical_or.reduce([find(rated.graph) for find in _standings(word)]),
        _standings,
    ),
    "rating": Field("a letter, a digit or both, such as B2", _rated, _RATING.fullmatch),
    "date": _dated(lambda times, start, end: (times >= start) & (times < end)),
    "before": _dated(lambda times, start, end: times < start),
    "after": _dated(lambda times, start, end: times >= end),
}
