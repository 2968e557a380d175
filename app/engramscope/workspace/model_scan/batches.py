"""Turns a memory's claims into numbered lines, and shares them out among requests."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from engramscope.analysis.due_statuses import with_due_statuses
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.redaction import Redaction
from engramscope.analysis.scanned import claim_texts, scannable
from engramscope.engines.protocol import MemoryStore
from engramscope.memory.progress import Progress, in_batches
from engramscope.memory.quotations import Phrases
from engramscope.memory.secrets import masked
from engramscope.memory.text import fold
from engramscope.memory.times import show_time
from engramscope.memory.wording import encodable, one_line
from engramscope.memory.words import LETTER, UNSPACED, stem
from engramscope.operations.departures import forgotten_texts_by_key

_LONGEST_LINE, _LONGEST_NAME = 2000, 200
_TERM = re.compile(rf"{LETTER}+|[{UNSPACED}]{{1,2}}")
_NUMBERING = len("+99999. \n")
_NEAREST = 20
"""Most of what makes a claim outdated is among the 20 claims that share most words with it."""
_COMMON = 100
"""A word or subject of more claims than this tells little, and following it would take quadratic time."""
_OWN_SUBJECT_RANK, _LINKED_SUBJECT_RANK = 3, 10
_ONLY_MARKED = "The other lines are context. Report only findings that involve a line marked +."


class Line(NamedTuple):
    key: str
    text: str
    heading: str
    subjects: tuple[str, ...]
    """Holds the keys of all the claim's subjects. The line is listed under the first."""
    time: str
    is_altered: bool
    """This is true if some of the text was masked or cut off."""


def lines_by_tenant(store: MemoryStore, rated: RatedGraph, progress: Progress) -> list[list[Line]]:
    """Returns all that may be sent: the standing claims, without secrets or forgotten words."""
    graph = with_due_statuses(rated).graph
    graph = graph.with_columns(withheld=graph.nodes.withheld | graph.nodes.forgotten)
    with store.reading() as reader:
        forgotten = forgotten_texts_by_key(reader)
    missing = [text for key, texts in forgotten.items() if key not in graph.rows for text in texts]
    # A part of a large database may quote a forgotten claim that it lacks, with the credentials masked.
    not_loaded = Phrases([*missing, *map(masked, missing)])
    told = Redaction(RatedGraph(graph, rated.ratings), forgotten).rated.graph
    claims = claim_texts(told, scannable(graph) & ~graph.nodes.withheld)
    found: defaultdict[str, list[tuple[tuple[float, ...], Line]]] = defaultdict(list)
    for claim in (each for batch in in_batches(claims, "Reading claims", progress) for each in batch):
        row = graph.rows[claim.id]
        names = {key: told.text(graph.rows[key]) for key in claim.subjects}
        subjects = sorted(names, key=lambda key: (not claim.text.startswith(names[key]), -len(names[key])))
        name = names[subjects[0]] if subjects else ""
        # The name is masked along with the rest, because it may be what marks the rest as a secret.
        whole, name = masked(not_loaded.masked(claim.text)), masked(not_loaded.masked(name))
        text = encodable(one_line(whole.removeprefix(f"{name}: "), _LONGEST_LINE))
        heading = encodable(one_line(name, _LONGEST_NAME)) or "(no subject)"
        is_altered = whole != graph.text(row) or len(whole) > _LONGEST_LINE
        line = Line(claim.id, text, heading, tuple(subjects), show_time(claim.time), is_altered)
        subject = graph.rows[subjects[0]] if subjects else len(graph)
        order = subject, not whole.startswith(f"{name}: "), np.nan_to_num(claim.time), claim.place or 0, row
        found[claim.tenant].append((order, line))
    return [[line for _, line in sorted(found[tenant])] for tenant in sorted(found)]


@dataclass(frozen=True)
class Batch:
    lines: Sequence[Line]
    """The lines are numbered from 1."""
    asked: Set[str]
    """The request asks about the claims with these keys. The other lines are context."""

    @cached_property
    def text(self) -> str:
        is_partial, parts = len(self.asked) < len(self.lines), ["<memory>"]
        for _, group in groupby(enumerate(self.lines, 1), lambda each: each[1].subjects[:1]):
            time = None
            for number, line in group:
                if time is None:
                    parts.append(f"## {line.heading}")
                mark = "+" if is_partial and line.key in self.asked else ""
                shown = f"[{line.time}] " if line.time not in ("", time) else ""
                parts.append(f"{mark}{number}. {shown}{line.text}")
                time = line.time
        parts.append(f"</memory>\n{_ONLY_MARKED}" if is_partial else "</memory>")
        return "\n".join(parts)


class Room(NamedTuple):
    """Limits a request to the bytes that it can hold, and to as many lines as its reply can report on."""

    size: int
    lines: int


class _Packing:
    """Collects the lines for one request, by their places in the list, until it is full."""

    def __init__(self, lines: Sequence[Line], room: Room) -> None:
        self._lines, self._room = lines, room
        self.places: set[int] = set()
        self._subjects: set[tuple[str, ...]] = set()
        self._size = len(Batch([], set()).text) + len(_ONLY_MARKED) + 1

    def add(self, place: int, share: float = 1) -> bool:
        """Adds the line if it is the first or fits that share of the room, and returns whether it is in."""
        if place in self.places:
            return True
        line = self._lines[place]
        heading = "" if line.subjects[:1] in self._subjects else f"## {line.heading}\n"
        time = f"[{line.time}] " if line.time else ""
        size = self._size + len(f"{heading}{time}{line.text}".encode()) + _NUMBERING
        if self.places and (size > share * self._room.size or len(self.places) >= share * self._room.lines):
            return False
        self.places.add(place)
        self._subjects.add(line.subjects[:1])
        self._size = size
        return True


def batches_of(lines: Sequence[Line], unread: Set[str], room: Room) -> Iterator[Batch]:
    """Asks about each unread line of one tenant once. Half of each request is kept for neighbours."""
    waiting = [place for place, line in enumerate(lines) if line.key in unread]
    whole = _Packing(lines, room)
    # Where most is new, leaving out the rest would save little.
    if 2 * len(waiting) > len(lines) and all(map(whole.add, range(len(lines)))):
        yield Batch(lines, {lines[place].key for place in waiting})
        return
    neighbours, done = _Neighbours(lines if waiting else []), 0
    while done < len(waiting):
        load, asked = _Packing(lines, room), []
        while done < len(waiting) and load.add(waiting[done], share=0.5):
            asked.append(waiting[done])
            done += 1
        for place in neighbours.of(asked):
            load.add(place)
        yield Batch([lines[place] for place in sorted(load.places)], {lines[place].key for place in asked})


class _Neighbours:
    """Finds related lines under any subject, where the rules look only under the same one."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._lines = lines
        self._about: defaultdict[str, list[int]] = defaultdict(list)
        self._having: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        for place, line in enumerate(lines):
            for subject in line.subjects:
                self._about[subject].append(place)
            for term in _terms_of(line):
                self._having[term].append(place)

    def of(self, places: Sequence[int]) -> list[int]:
        """Ranks the lines that share words or subjects with these, or are about a linked subject."""
        ranked = [(rank, other) for place in places for rank, other in enumerate(self._nearest(place))]
        own = {subject for place in places for subject in self._lines[place].subjects}
        linked = {subject for place in self._newest(own) for subject in self._lines[place].subjects}
        ranked += [(_OWN_SUBJECT_RANK, other) for other in self._newest(own)]
        ranked += [(_LINKED_SUBJECT_RANK, other) for other in self._newest(linked - own)]
        return list(dict.fromkeys(other for _, other in sorted(ranked)))

    def _newest(self, subjects: Set[str]) -> Iterator[int]:
        return (place for subject in subjects for place in islice(reversed(self._about[subject]), _COMMON))

    def _nearest(self, place: int) -> list[int]:
        votes: Counter[int] = Counter()
        for term in _terms_of(self._lines[place]):
            if len(others := self._having[term]) <= _COMMON:
                votes.update(dict.fromkeys(others, (_COMMON // len(others)).bit_length()))
        del votes[place]
        return [other for other, _ in votes.most_common(_NEAREST)]


def _terms_of(line: Line) -> list[tuple[str, ...]]:
    """Returns a line's words, both alone and with its subject, under which even a common word may matter."""
    words = dict.fromkeys(map(stem, _TERM.findall(fold(f"{line.heading} {line.text}"))))
    return [(*scope, word) for word in words for scope in dict.fromkeys([(), line.subjects[:1]])]
