"""Describes which native records to read, by whatever labels and properties their engine gives them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from engramscope.memory.text import fold
from engramscope.memory.values import Properties, as_list, as_text


@dataclass(frozen=True)
class Selection:
    """Selects the nodes or links that have the label and meet every condition given."""

    label: str = ""
    """This is a node's label or a link's type. An empty one matches any."""
    names: Sequence[str] | None = ()
    """These properties are read, or all if it is None. They must include all that are `tested`."""
    times: Collection[str] = ()
    """These time properties may come as text, which is much quicker."""
    handles: Collection[str] | None = None
    touching: Collection[str] | None = None
    """A selected link has one of the nodes with these handles at an end."""
    equal: tuple[str, str] | None = None
    """The named property has this value."""
    among: tuple[str, Collection[str]] | None = None
    """The named property has one of these values."""
    listing: tuple[str, Collection[str]] | None = None
    """The named list property holds at least one of these values."""
    containing: tuple[str, Collection[str]] | None = None
    """The named property contains every word of at least one of these lower-case texts."""
    words: tuple[Sequence[str], Sequence[str]] | None = None
    """Between them, the named properties hold all these folded words."""
    newest: str = ""
    """The records are sorted by this time property, latest first."""
    most: int | None = None
    to_compare: bool = False
    """With all properties read, a list of floats may come as a checksum, which spares sending embeddings."""
    without_embeddings: bool = False
    """With all properties read, any whose name ends in "embedding" may be left out."""
    beyond: Collection[str] = ()
    """A record that has no properties beyond these may be left out."""

    @cached_property
    def _value_sets(self) -> list[frozenset[str]]:
        return [frozenset(test[1] if test else ()) for test in (self.among, self.listing)]

    @property
    def tested(self) -> list[str]:
        """Names the properties that the conditions and the sorting look at."""
        names = [test[0] for test in (self.equal, self.among, self.listing, self.containing) if test]
        return [*names, *(self.words[0] if self.words else ()), *filter(None, [self.newest])]

    @property
    def is_empty(self) -> bool:
        """Tells whether a condition has nothing to look for, so that no record can match."""
        sought = [test[1] for test in (self.among, self.listing, self.containing) if test]
        return any(each is not None and not each for each in (self.handles, self.touching, *sought))

    def matches(self, properties: Properties) -> bool:
        get, (among, listing) = properties.get, self._value_sets
        if self.equal and get(self.equal[0]) != self.equal[1]:
            return False
        if self.among and not (isinstance(value := get(self.among[0]), str) and value in among):
            return False
        if self.listing and listing.isdisjoint(as_list(get(self.listing[0]))):
            return False
        if self.containing:
            text = as_text(get(self.containing[0])).lower()
            if not any(all(word in text for word in part.split()) for part in self.containing[1]):
                return False
        if self.words:
            text = fold("\n".join(as_text(get(name)) for name in self.words[0]))
            return all(word in text for word in self.words[1])
        return True


SEARCHED_PROPERTIES = ("id", "content", "withheld_content", "name", "citation", "ref", "aliases")
"""A store's own search looks in these properties."""
