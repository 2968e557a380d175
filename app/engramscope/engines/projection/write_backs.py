"""Recognises what an engine has written back over a correction, or over the undoing of one.

Graphiti reads records, waits for its model, and saves them whole. What it saves may thus be any earlier state
of a record, with the marks, dates and ends that we had given it at the time.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from engramscope.corrections.changes import RETIRES_AGAIN, Changes
from engramscope.engines.keys import ends_of, native_keys
from engramscope.engines.projection.edits import journalled
from engramscope.engines.projection.engine import PREFIXES, End, ProjectedEngine, Record, Shape
from engramscope.engines.projection.shadows import Shadow, alike
from engramscope.memory.journal import JOURNAL_FORMAT
from engramscope.memory.records import updated
from engramscope.memory.values import Properties, Value, as_text
from engramscope.stores.protocol import Reader
from engramscope.stores.selection import Selection


class RetiredAgain:
    """Finds the claims that got their end back after a step had lifted it. Only the journal knows them.

    Every reading needs them, and Neo4j has to scan the whole journal to answer. So the answer is kept until
    the journal's stamp changes.
    """

    def __init__(self) -> None:
        self._by_entry: dict[str, list[str]] = {}
        self._by_stamp: dict[str, set[str]] = {}
        """This holds only the latest answer."""

    def keys(self, native: Reader, *, afresh: bool) -> set[str]:
        stamp = native.journal_stamp()
        if afresh or (keys := self._by_stamp.get(stamp)) is None:
            keys = self._read(native) if stamp else set()
            self._by_stamp = {stamp: keys}
        return keys

    def _read(self, native: Reader) -> set[str]:
        entries = [entry for entry in native.entries([RETIRES_AGAIN]) if entry.format <= JOURNAL_FORMAT]
        for entry in entries:
            if entry.id not in self._by_entry:
                self._by_entry[entry.id] = Changes.from_body(native.entry_body(entry.id)).retired_again
        return {key for entry in entries for key in self._by_entry[entry.id]}


class WriteBacks:
    def __init__(self, native: Reader, engine: ProjectedEngine, retired_again: set[str]) -> None:
        self._native, self._engine, self.retired_again = native, engine, retired_again
        self.left_behind: defaultdict[str, dict[str, Record]] = defaultdict(dict)
        """This maps each link that a merge moved to the copies that the engine wrote at its old ends."""
        self.stale: set[str] = set()
        """These claims, of those read, have a mark or a date of ours that no decision calls for now."""

    def remade(self, taken_out: Mapping[str, Record], shadows: Mapping[str, Shadow]) -> set[str]:
        """Takes records by their native ids, and returns the keys of those that the engine wrote again."""
        name, found = self._engine.key_name, set[str]()
        for shape in {record.shape for record in taken_out.values()}:
            keys = {id_: record.key for id_, record in taken_out.items() if record.shape is shape}
            wanted = Selection(shape.label, [name], among=(name, keys))
            if shape.form != "link":
                found.update(keys[as_text(n.properties[name])] for n in self._native.select_nodes(wanted))
                continue
            links = list(self._native.select_links(wanted))
            ends = native_keys(self._native, name, ends_of(links))
            for link in links:
                key = keys[as_text(link.properties[name])]
                if not self.is_left_behind(shadows[key], shape, [ends[link.start], ends[link.end]]):
                    found.add(key)
        return found

    def is_left_behind(self, shadow: Shadow, shape: Shape, ends: Sequence[str]) -> bool:
        """Tells whether a link between these native keys is a copy of one that a merge moved elsewhere."""
        if not (shadow.home and self._engine.writes_back) or shadow.is_gone:
            return False
        if shadow.parked:
            return ends != [End(*each).native_key for each in shadow.parked["ends"]]
        return ends != [shadow.written.get(name, end) for name, end in zip(shape.written, ends, strict=True)]

    def uncorrected(self, key: str, stored: Record, shadow: Shadow | None) -> Properties:
        """Returns the stored properties without anything that we wrote, whether last or earlier."""
        properties, name = stored.properties, stored.shape.quoted
        if shadow:
            if shadow.parked:
                self._keep_as_parked(stored, shadow)
            properties = shadow.uncorrected(properties)
        if not (self._engine.writes_back and name):
            return properties
        own: dict[str, Value | None] = {}
        if str(properties.get(name)).startswith(PREFIXES):
            own[name] = str(properties[name]).partition(" ")[2]
        # The engine never revives a claim, so it must have read this one while a step had its end lifted.
        dates = self._engine.validity
        lost_end = key in self.retired_again and {*stored.properties, *properties}.isdisjoint(dates)
        if own or lost_end or (shadow and self._may_have_our_dates(stored, shadow, properties)):
            own |= self._own_dates(stored._replace(key=key))
        if not own:
            return properties
        self.stale.add(key)
        return updated(properties, own)

    def _keep_as_parked(self, remade: Record, shadow: Shadow) -> None:
        """Notes in the shadow where a remade record differs from the parked one.

        The engine may have read the record while it had a mark of ours, which must not pass for its words.
        """
        kept, get = shadow.parked["properties"], remade.properties.get
        names = remade.shape.names if remade.shape is self._engine.entity else remade.shape.text
        ours = [*names, *self._engine.validity] if any(get(n) != kept.get(n) for n in names) else []
        # Nor must the ends that a merge gave it pass for its own.
        ours += remade.shape.written if shadow.home and self._engine.writes_back else ()
        if ours := [name for name in ours if not alike(get(name), kept.get(name))]:
            shadow.written, shadow.own = {n: get(n) for n in ours}, {n: kept.get(n) for n in ours}

    def _may_have_our_dates(self, stored: Record, shadow: Shadow, uncorrected: Properties) -> bool:
        """Only a step marks a claim or takes its end away, so either is a sign of an earlier state."""
        if stored.text(stored.shape.quoted).startswith(PREFIXES) and shadow.overtaken(stored.properties):
            return True
        own = shadow.parked.get("properties", shadow.own)
        return any(own.get(date) and date not in uncorrected for date in self._engine.validity)

    def _own_dates(self, stored: Record) -> dict[str, Value | None]:
        """Maps each date that a step wrote or removed to the last value that the engine gave it."""
        edits, own = list(journalled(self._native, self._engine, [stored])), {}
        for date in self._engine.validity:
            engines, ours = None, list[Value | None]()
            for _, before, after in edits:
                if before is not None and not _is_among(before.get(date), ours):
                    engines = before.get(date)
                if after is not None:
                    ours.append(after.get(date))
            if _is_among(found := stored.properties.get(date), ours) and not alike(found, engines):
                own[date] = engines
        return own


def _is_among(date: Value | None, dates: Sequence[Value | None]) -> bool:
    return any(alike(date, each) for each in dates)
