"""Chooses which nodes of a large database to load: on opening, for a search, and around a selection."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from engramscope.analysis.query import Query, Term
from engramscope.analysis.rated import RatedGraph
from engramscope.engines.protocol import MemoryReader
from engramscope.memory.progress import Progress
from engramscope.memory.vocabulary import Family, Kind, LinkType, Resolution
from engramscope.operations import subgraph
from engramscope.stores.protocol import Handle

MOST_DISPUTES = 2000
MOST_VERDICTS = 10_000
MOST_RECENT = 2000
MOST_MATCHES = 200
MOST_CANDIDATES = 2000
MOST_NAMESAKES = 20_000
"""A search for a name also finds claims, so this cap must be high to include the entity or source."""
MOST_WORDS_SEARCHED = 4
MOST_NEIGHBOURS = 300
TO_ENTITIES: subgraph.Way = (
    (LinkType.CONCERNS, LinkType.MENTIONS, LinkType.DECIDED_BY, LinkType.OBSERVED_BY),
    (LinkType.PARTICIPATED_IN,),
)
_FROM_NAMES: dict[str, tuple[Family, subgraph.Way]] = {
    "about": (Family.ENTITY, TO_ENTITIES[::-1]),
    "source": (Family.SOURCE, ((), (LinkType.SOURCED_FROM,))),
}


class Chosen(NamedTuple):
    handles: set[Handle]
    shortfall: str = ""
    """Tells the analyst what a cap left out, if anything."""


Choice = Callable[[MemoryReader, Progress], Chosen]


def to_start_with(limit: int, keys: Collection[str] = ()) -> Choice:
    """Chooses open disputes with what rests on them, verdicts, recent memories, and these nodes."""

    def choose(reader: MemoryReader, progress: Progress) -> Chosen:
        progress("Finding disputes", None)
        still_open, verdicts = _contradictions(reader)
        disputed = _ends(still_open[-MOST_DISPUTES:])
        progress("Finding recent memories", None)
        recent = reader.latest(min(MOST_RECENT, limit // 10 + 1))
        handles = {
            *subgraph.reach(reader, disputed, subgraph.TO_CONCLUSIONS, progress),
            *_ends(verdicts[-MOST_VERDICTS:]),
            *_with_entities(reader, {*disputed, *recent}),
            *subgraph.handles_of(reader, keys),
        }
        capped = [
            f"Opened on {most:,} of {len(found):,} {name}."
            for found, most, name in (
                (still_open, MOST_DISPUTES, "unresolved contradictions"),
                (verdicts, MOST_VERDICTS, "verdicts, so track records are incomplete"),
            )
            if len(found) > most
        ]
        return Chosen(handles, " ".join(capped))

    return choose


def named(keys: Collection[str], way: subgraph.Way = ((), ())) -> Choice:
    """Chooses these nodes, and all that lies that way from them."""
    return lambda reader, progress: Chosen(
        set(subgraph.reach(reader, subgraph.handles_of(reader, keys), way, progress))
    )


def matching(text: str) -> Choice:
    """Chooses a search's matches. The store finds candidates, and the whole query is then tried on those."""
    query = Query.parse(text)
    words = _required_words(query)
    is_only_words = query.clauses == tuple((Term("", word),) for word in words)
    most = MOST_MATCHES if is_only_words else MOST_CANDIDATES

    def choose(reader: MemoryReader, progress: Progress) -> Chosen:
        ways = [_candidates(reader, clause, most, progress) for clause in query.clauses if _narrows(clause)]
        if words:
            ways.append(reader.search(words, most + 1, progress))
        if not ways:
            advice = (
                "Only the loaded records were searched; add a word, about: or source: to search them all."
            )
            return Chosen(set(), advice if query.clauses else "")
        found = min(ways, key=len)
        is_capped = len(found) > most
        if not is_only_words:
            found = _passing(reader, query, found[:most], progress)
        # An id is also a part of longer ids, which could crowd it out.
        handles = _with_entities(
            reader, {*found[:MOST_MATCHES], *subgraph.handles_of(reader, [text.strip()])}
        )
        shortfall = ""
        if len(found) > MOST_MATCHES:
            shortfall = f"More than {MOST_MATCHES:,} records match, and only some are loaded"
        elif is_capped:
            shortfall = f"Only the first {most:,} likely records were searched, so matches may be missing"
        return Chosen(handles, f"{shortfall}; add a word." if shortfall else "")

    return choose


def _required_words(query: Query) -> list[str]:
    terms = [clause[0] for clause in query.clauses if len(clause) == 1]
    return [word for term in terms if not (term.field or term.is_excluded) for word in term.value.split()]


def _narrows(clause: Sequence[Term]) -> bool:
    """Tells whether the store can find a clause's candidates, other than as a required word."""
    can_be_found = all(term.field in ("", *_FROM_NAMES) and not term.is_excluded for term in clause)
    return can_be_found and (len(clause) > 1 or bool(clause[0].field))


def _candidates(reader: MemoryReader, clause: Sequence[Term], most: int, progress: Progress) -> list[Handle]:
    """Finds the nodes that may match a clause. More than `most` results mean that some may be missing."""
    found: list[Handle] = []
    for term in clause:
        holders = reader.search(term.value.split(), MOST_NAMESAKES + 1 if term.field else most + 1, progress)
        if term.field:
            family, way = _FROM_NAMES[term.field]
            named = [
                node.handle for node in reader.nodes(holders, ()) if Kind.of(node.labels).family is family
            ]
            found += subgraph.step(reader, named, way, most + 1)
        # If a name matches too many nodes to look through, the matches themselves serve as candidates.
        if not term.field or len(holders) > MOST_NAMESAKES:
            found += holders
    return list(dict.fromkeys(found))


def _passing(
    reader: MemoryReader, query: Query, candidates: list[Handle], progress: Progress
) -> list[Handle]:
    seeds = _with_entities(reader, set(candidates))
    rated = RatedGraph.of(subgraph.read_part(reader, seeds, (), progress).graph())
    passing = subgraph.handles_of(reader, rated.graph.keys(query.mask(rated)))
    return [handle for handle in candidates if handle in passing]


def holding(words: Sequence[str]) -> Choice:
    """Chooses nodes with all these folded words, and nodes with one of the longest few."""

    def choose(reader: MemoryReader, progress: Progress) -> Chosen:
        singly = [(word,) for word in sorted(words, key=len, reverse=True)[:MOST_WORDS_SEARCHED]]
        searches = filter(None, dict.fromkeys([tuple(words), *singly]))
        found = {handle for each in searches for handle in reader.search(each, MOST_MATCHES, progress)}
        return Chosen(_with_entities(reader, found))

    return choose


def around(keys: Collection[str]) -> Choice:
    """Chooses these nodes' neighbours, and what rests on them."""

    def choose(reader: MemoryReader, progress: Progress) -> Chosen:
        selected = subgraph.handles_of(reader, keys)
        near = subgraph.neighbours(reader, selected, MOST_NEIGHBOURS + 1)
        most_above = len(selected) + MOST_NEIGHBOURS
        above = subgraph.reach(reader, selected, subgraph.UPWARDS, progress, most_above + 1)
        is_capped = len(near) > MOST_NEIGHBOURS or len(above) > most_above
        shortfall = (
            f"More than {MOST_NEIGHBOURS:,} records link to this or rest on it, and only some are loaded. "
            "A correction still reaches them all."
        )
        return Chosen({*near[:MOST_NEIGHBOURS], *above[:most_above]}, shortfall if is_capped else "")

    return choose


Pairs = list[tuple[Handle, Handle]]


def _contradictions(reader: MemoryReader) -> tuple[Pairs, Pairs]:
    """Reads the ends of the open contradictions and of those with a winner, in the store's order."""
    still_open, verdicts = [], []
    for table in reader.link_tables(LinkType.CONTRADICTS.spellings):
        for place, ends in enumerate(zip(table.starts, table.ends, strict=True)):
            resolution = Resolution.of(table.properties(place))
            if resolution is Resolution.UNRESOLVED:
                still_open.append(ends)
            elif resolution in (Resolution.FOR_START, Resolution.FOR_END):
                verdicts.append(ends)
    return still_open, verdicts


def _ends(pairs: Pairs) -> set[Handle]:
    return {handle for pair in pairs for handle in pair}


def _with_entities(reader: MemoryReader, handles: set[Handle]) -> set[Handle]:
    """Adds the nodes' entities. No rating needs them, but without them the drawn graph falls apart."""
    return handles.union(subgraph.step(reader, handles, TO_ENTITIES))
