"""What a node stores besides the text that it goes by: an episode, a summary, an attribute or a note."""

import json
import re
from collections.abc import Container, Generator, Iterator
from contextlib import suppress
from typing import NamedTuple

from engramscope.memory.own_cells import OTHER_COLUMN
from engramscope.memory.values import Properties, as_list

_ID_OR_TIME = re.compile(r"(?:^|_)(?:id|uuid)s?$|_at$")
_NOTES = "annotations"


class OtherText(NamedTuple):
    place: str
    """Where it is stored, in words for people."""
    text: str
    is_borrowed: bool = False
    """It belongs to a linked record that is not shown as a node, such as a community."""

    def __str__(self) -> str:
        """With its place before it, the value of an attribute called "password" reads as one."""
        return f"{self.place}: {self.text}"


KeyedTexts = Generator[tuple[str, OtherText], None, None]
"""Each with its node's key. Closing it ends the transaction that reads them."""


def texts_of(properties: Properties, skipped: Container[str]) -> Iterator[tuple[str, OtherText]]:
    """Each text that is no id or time, with its property's name."""
    for name, value in properties.items():
        if name in skipped or not isinstance(value, str | list):
            continue
        if name.startswith(OTHER_COLUMN) or not _ID_OR_TIME.search(name):
            place = (
                "Note" if name == _NOTES else name.removeprefix(OTHER_COLUMN).replace("_", " ").capitalize()
            )
            for item in as_list(value):
                if not isinstance(item, str):
                    break
                if item:
                    yield name, OtherText(place, _note(item) if name == _NOTES else item)


def _note(stored: str) -> str:
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        return str(json.loads(stored)["note"])
    return stored
