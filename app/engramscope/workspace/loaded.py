"""Keeps the graph that a workspace has in memory: all of a store, or part of one that is too large."""

import os
from collections.abc import Sequence, Set
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial

from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.ratings import rate
from engramscope.corrections.effects import with_step
from engramscope.corrections.preview import Preview
from engramscope.engines.protocol import MemoryReader, MemoryStore
from engramscope.memory.columns import NODE_PROPERTIES
from engramscope.memory.errors import UserError
from engramscope.memory.graph import Graph
from engramscope.memory.journal import Entry
from engramscope.memory.progress import Progress, silent
from engramscope.memory.vocabulary import LinkType
from engramscope.memory.wording import quoted
from engramscope.operations import subgraph
from engramscope.operations.load import load_graph, watched
from engramscope.operations.undo import reinstated_after
from engramscope.workspace import large
from engramscope.workspace.store_changes import changes_since, last_entry

MOST_CHANGED_BROUGHT_IN = 2000
DEFAULT_LOAD_LIMIT = 300_000
LIMIT_VARIABLE = "ENGRAMSCOPE_LOAD_LIMIT"


def load_limit() -> int:
    """Returns the number of nodes above which the window loads only part of a database."""
    text = os.environ.get(LIMIT_VARIABLE, "").strip()
    digits = text.replace(",", "").replace("_", "")
    if text and not digits.isdecimal():
        raise UserError(f"{LIMIT_VARIABLE} is {quoted(text)}; set it to a number of records, such as 500000.")
    return int(digits) if text else DEFAULT_LOAD_LIMIT


@dataclass(frozen=True)
class Coverage:
    total: int
    """The database had this many nodes when it was last counted."""
    shortfall: str = ""
    """This sentence warns if even some disputes or verdicts were left out."""

    @property
    def caveat(self) -> str:
        return f"These lists cover only the loaded part of the database. {self.shortfall}".strip()

    def of(self, loaded: int) -> str:
        return f"{loaded:,} of {max(loaded, self.total):,} records"


@dataclass(frozen=True)
class Fetched:
    """Holds a further part of a large database, which was read to fit the graph `base`."""

    base: RatedGraph
    part: subgraph.Part
    shortfall: str


class LoadedGraph:
    """Holds the loaded graph. Any thread may read it, but only one at a time may load or change it."""

    def __init__(self, store: MemoryStore) -> None:
        self._store = store
        self._rated: RatedGraph | None = None
        self.coverage: Coverage | None = None
        """This is None unless `rated` is only part of the database."""
        self.reads_other_texts = False
        """Set this to load `rated.other_texts`, which only searching and the list of secrets need."""
        self.last_entry: Entry | None = None
        """This was the journal's last entry when the graph was loaded."""
        self._own_steps: set[int] = set()

    @property
    def rated_if_loaded(self) -> RatedGraph | None:
        return self._rated

    @property
    def rated(self) -> RatedGraph:
        """Returns the graph as last loaded, with our own corrections since. The first use loads it."""
        return self._rated or self.load()

    def load(self, progress: Progress = silent) -> RatedGraph:
        with self._store.reading() as reader:
            last, graph = last_entry(reader), load_graph(reader, progress)
        self._rated, self.coverage = self._rate(graph, progress, is_all=True), None
        self.last_entry, self._own_steps = last, set()
        return self._rated

    def is_too_large(self) -> bool:
        limit = load_limit()
        with self._store.reading() as reader:
            return reader.count()[0] > limit

    def load_part(self, choice: large.Choice, progress: Progress = silent) -> RatedGraph:
        """Loads the chosen nodes, and all that they are rated from."""
        with self._store.reading() as reader:
            found, chosen = changes_since(reader, self.last_entry), choice(reader, progress)
            graph = subgraph.read_part(reader, chosen.handles, progress=progress).graph()
        self._rated = self._rate(graph, progress, is_all=False)
        self.coverage, self.last_entry = Coverage(found.size[0], chosen.shortfall), found.last
        return self._rated

    def refresh(self, progress: Progress = silent) -> RatedGraph:
        """Reads again what is loaded. A part also gains the disputes and memories that are new."""
        if self.coverage is None:
            return self.load(progress)
        return self.load_part(large.to_start_with(load_limit(), self.rated.graph.rows.keys()), progress)

    def fetch(self, choice: large.Choice, progress: Progress = silent) -> Fetched:
        base = self.rated
        with self._store.reading() as reader:
            chosen = choice(reader, progress)
            part = subgraph.read_part(reader, chosen.handles, base.graph.rows.keys(), progress)
        return Fetched(base, part, chosen.shortfall)

    def take_in(self, fetched: Fetched) -> RatedGraph | None:
        """Joins a fetched part to the loaded graph, and returns the result.

        If the graph has changed since the fetch, joining could hide a correction. It then returns None, and
        the caller fetches again.
        """
        if fetched.base is not self._rated:
            return None
        if any(node.key not in fetched.base.graph.rows for node in fetched.part.nodes):
            self._join(fetched.part)
        return self._rated

    def up_to_date(self, progress: Progress, names: Sequence[str] = NODE_PROPERTIES) -> Graph:
        """Returns the graph, read afresh if others have written. Nothing is kept, so any thread may call."""
        rated, last = self._rated, self.last_entry
        if rated and self.coverage:
            return rated.graph
        with self._store.reading() as reader:
            if rated:
                found = changes_since(reader, last)
                if found.size == rated.graph.size and not found.has_steps_besides(self._own_steps):
                    return rated.graph
            return load_graph(reader, progress, names)

    def take_step(self, entry: Entry, preview: Preview) -> None:
        """Patches a step that has just been committed into the graph."""
        if self._rated:
            changes = preview.changeset.changes
            self._rated = with_step(self._rated, changes, preview.outcome, is_part=bool(self.coverage))
            self._own_steps.add(entry.sequence)
            # A step rewrites the passages of a claim's sources and entities too.
            graph = self._rated.graph
            near = graph.outgoing(LinkType.SOURCED_FROM, LinkType.CONCERNS).reach(
                graph.rows_of(changes.keys), 1
            )
            with suppress(UserError):  # The step is written, even if the connection is lost now.
                self._rated = self._with_other_texts(self._rated, set(graph.keys(near)))

    def follow_beyond_the_part(self, reader: MemoryReader, preview: Preview) -> None:
        """Loads the nodes outside the part that a step changed, and any new evidence for those inside."""
        if self.coverage is None:
            return
        loaded, after = self.rated.graph.rows, preview.outcome
        changed = [key for key in preview.changeset.changes.keys if key in after.nodes and key not in loaded]
        seeds = {*changed[:MOST_CHANGED_BROUGHT_IN], *subgraph.missing_grounds(after.links, loaded)}
        if seeds:
            self._join(subgraph.read_part(reader, subgraph.handles_of(reader, seeds), loaded.keys()))
        self.coverage = replace(self.coverage, total=reader.count()[0])

    def _join(self, part: subgraph.Part) -> None:
        graph = self.rated.graph.patched([*part.nodes, *part.records], part.links, (), ())
        rated = replace(self.rated, graph=graph, ratings=rate(graph))
        self._rated = self._with_other_texts(rated, {node.key for node in part.nodes} & graph.rows.keys())

    def _rate(self, graph: Graph, progress: Progress, *, is_all: bool) -> RatedGraph:
        progress("Rating", None)
        rated = RatedGraph(graph, rate(graph), reinstated_after=partial(reinstated_after, self._store))
        return self._with_other_texts(rated, graph.rows.keys(), progress, is_all=is_all)

    def _with_other_texts(
        self, rated: RatedGraph, keys: Set[str], progress: Progress = silent, *, is_all: bool = False
    ) -> RatedGraph:
        """Reads these nodes' other texts afresh, leaving out any that only repeat the node's own text."""
        if not (self.reads_other_texts and keys):
            return rated
        graph, known = rated.graph, rated.other_texts
        found = {} if is_all else {key: [each for each in known.of(key) if each.is_borrowed] for key in keys}
        with closing(self._store.other_texts(keys, is_all=is_all)) as texts:
            for key, other in watched(texts, len(keys), "Reading notes and passages", progress):
                own = graph.text(graph.rows[key]).replace("_", " ").lower() if key in keys else None
                if own is not None and other.text.replace("_", " ").lower() not in own:
                    found.setdefault(key, []).append(other)
        return rated.with_other_texts(known.with_texts(found))
