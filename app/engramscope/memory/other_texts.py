"""Finds what a node stores besides its main text: an episode, a summary, an attribute or a note."""

import json
import re
from collections.abc import Container, Generator, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from engramscope.memory.cells import OTHER_COLUMN
from engramscope.memory.values import Properties, as_list

_ID_OR_TIME = re.compile(r"(?:^|_)(?:id|uuid)s?$|_at$")
_NOTES = "annotations"


class OtherText(NamedTuple):
    place: str
    """This tells people where the text is stored, as in "Note"."""
    text: str
    is_borrowed: bool = False
    """A borrowed text belongs to a linked record that is not shown as a node, such as a community."""

    def __str__(self) -> str:
        """Puts the place first, so that the value of an attribute called "password" is seen to be one."""
        return f"{self.place}: {self.text}"


KeyedTexts = Generator[tuple[str, OtherText], None, None]
"""Yields each text with its node's key. Closing it ends the transaction that reads them."""


def texts_of(properties: Properties, skipped: Container[str]) -> Iterator[tuple[str, OtherText]]:
    """Yields each text with its property's name, leaving out ids and times."""
    for name, value in properties.items():
        if name not in skipped and isinstance(value, str | list) and (place := _place(name)) is not None:
            for item in as_list(value):
                if not isinstance(item, str):
                    break
                if item:
                    yield name, OtherText(place, _note(item) if name == _NOTES else item)


@lru_cache(maxsize=4096)
def _place(name: str) -> str | None:
    if _ID_OR_TIME.search(name) and not name.startswith(OTHER_COLUMN):
        return None
    return "Note" if name == _NOTES else name.removeprefix(OTHER_COLUMN).replace("_", " ").capitalize()


def _note(stored: str) -> str:
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        return str(json.loads(stored)["note"])
    return stored
