"""Which nodes of a large database to bring in: on opening, for a search, and around a selection."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from engramscope.memory.progress import Progress
from engramscope.memory.text import fold
from engramscope.memory.vocabulary import LinkType, Resolution
from engramscope.operations import subgraph
from engramscope.stores.protocol import Handle, Reader

MOST_DISPUTES = 2000
MOST_VERDICTS = 10_000
MOST_RECENT = 2000
MOST_MATCHES = 200
MOST_WORDS_SEARCHED = 4
MOST_NEIGHBOURS = 300
_TO_ENTITIES: subgraph.Way = ((LinkType.CONCERNS, LinkType.MENTIONS), ())


class Chosen(NamedTuple):
    handles: set[Handle]
    shortfall: str = ""
    """What a cap left out, for the analyst to read."""


Choice = Callable[[Reader, Progress], Chosen]


def to_start_with(limit: int, keys: Collection[str] = ()) -> Choice:
    """Open disputes with what rests on them, verdicts, recent memories, and these nodes."""

    def choose(reader: Reader, progress: Progress) -> Chosen:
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
    """These nodes, and all that lies that way from them."""
    return lambda reader, progress: Chosen(
        set(subgraph.reach(reader, subgraph.handles_of(reader, keys), way, progress))
    )


def matching(text: str) -> Choice:
    def choose(reader: Reader, progress: Progress) -> Chosen:
        words = fold(text).split()
        found = reader.search(words, MOST_MATCHES + 1, progress) if words else []
        # An id is also a part of longer ids, which could crowd it out.
        handles = _with_entities(
            reader, {*found[:MOST_MATCHES], *subgraph.handles_of(reader, [text.strip()])}
        )
        shortfall = f"More than {MOST_MATCHES:,} nodes match, and only some are loaded; add a word."
        return Chosen(handles, shortfall if len(found) > MOST_MATCHES else "")

    return choose


def holding(words: Sequence[str]) -> Choice:
    """Nodes with all these folded words, and nodes with one of the longest few."""

    def choose(reader: Reader, progress: Progress) -> Chosen:
        singly = [(word,) for word in sorted(words, key=len, reverse=True)[:MOST_WORDS_SEARCHED]]
        searches = filter(None, dict.fromkeys([tuple(words), *singly]))
        found = {handle for each in searches for handle in reader.search(each, MOST_MATCHES, progress)}
        return Chosen(_with_entities(reader, found))

    return choose


def around(keys: Collection[str]) -> Choice:
    """These nodes' neighbours, and what rests on them."""

    def choose(reader: Reader, progress: Progress) -> Chosen:
        selected = subgraph.handles_of(reader, keys)
        near = subgraph.neighbours(reader, selected, MOST_NEIGHBOURS + 1)
        most_above = len(selected) + MOST_NEIGHBOURS
        above = subgraph.reach(reader, selected, subgraph.UPWARDS, progress, most_above + 1)
        is_capped = len(near) > MOST_NEIGHBOURS or len(above) > most_above
        shortfall = (
            f"More than {MOST_NEIGHBOURS:,} nodes link to this or rest on it, and only some are loaded. "
            "A correction still reaches them all."
        )
        return Chosen({*near[:MOST_NEIGHBOURS], *above[:most_above]}, shortfall if is_capped else "")

    return choose


Pairs = list[tuple[Handle, Handle]]


def _contradictions(reader: Reader) -> tuple[Pairs, Pairs]:
    """The ends of those that are unresolved, and of those with a winner, in the store's own order."""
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


def _with_entities(reader: Reader, handles: set[Handle]) -> set[Handle]:
    """No rating needs them, but without them the picture falls apart into scraps."""
    return handles.union(subgraph.step(reader, handles, _TO_ENTITIES))
