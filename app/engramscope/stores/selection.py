"""A question to a store about another engine's records, which have labels and properties of their own."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from engramscope.memory.text import fold
from engramscope.memory.values import Properties, as_list, as_text


@dataclass(frozen=True)
class Selection:
    """The nodes or links with a label that meet every condition given."""

    label: str = ""
    """A node's label or a link's type. An empty one matches any."""
    names: Sequence[str] | None = ()
    """The properties to read; None for all. They must include those that a condition tests."""
    times: Collection[str] = ()
    """The named times that may come as text, which is much quicker."""
    handles: Collection[str] | None = None
    touching: Collection[str] | None = None
    """A selected link has one of the nodes with these handles at an end."""
    equal: tuple[str, str] | None = None
    """A property, and its value."""
    among: tuple[str, Collection[str]] | None = None
    """A property, and the values that it may have."""
    listing: tuple[str, Collection[str]] | None = None
    """A list property, and the values of which it holds at least one."""
    containing: tuple[str, Collection[str]] | None = None
    """A text property, and lower-case texts. It contains every word of at least one of them."""
    words: tuple[Sequence[str], Sequence[str]] | None = None
    """Text properties, and the folded words that they hold between them."""
    newest: str = ""
    """A time property by which to put the latest first."""
    most: int | None = None
    to_compare: bool = False
    """With all properties read, a list of floats may come as a checksum, which spares sending embeddings."""
    without_embeddings: bool = False
    """With all properties read, those whose names end in "embedding" may be left out."""
    beyond: Collection[str] = ()
    """Properties of no interest. A record that has no others may be left out."""

    @cached_property
    def _values(self) -> frozenset[str]:
        return frozenset(value for test in (self.among, self.listing) if test for value in test[1])

    @property
    def is_empty(self) -> bool:
        """Whether it names no handle or value to look for, so that a store need not be asked."""
        sought = [test[1] for test in (self.among, self.listing, self.containing) if test]
        return any(each is not None and not each for each in (self.handles, self.touching, *sought))

    def matches(self, properties: Properties) -> bool:
        """Whether the conditions on properties hold."""
        get = properties.get
        if self.equal and get(self.equal[0]) != self.equal[1]:
            return False
        if self.among and not (isinstance(value := get(self.among[0]), str) and value in self._values):
            return False
        if self.listing and self._values.isdisjoint(as_list(get(self.listing[0]))):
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
"""What a store's own search looks in."""
