"""Finds out which of a dataset's items engramscope put there, and for which claims."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from pydantic import BaseModel, Field, ValidationError

from engramscope.agents.cognee.items import Item, Name, hashed
from engramscope.agents.cognee.wire import Dataset, StoredItem
from engramscope.atomic_files import write_whole
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress

if TYPE_CHECKING:
    from engramscope.agents.cognee.client import CogneeClient

LEDGER_FORMAT = 1
_NAMED_BY_COGNEE = "text_"


class Ledger(BaseModel, extra="allow"):
    """What this computer has sent from one memory to one dataset. It holds ids and hashes, and no text."""

    format: int = LEDGER_FORMAT
    sent: dict[str, str] = Field(default_factory=dict)
    """Maps the name of each item that was sent to its claim's key."""
    unsure: set[str] = Field(default_factory=set)
    """These items were sent, but their arrival was never confirmed."""
    is_nameless: bool = False
    """Whether the server gave the items names of its own."""
    read: dict[str, tuple[str, str] | None] = Field(default_factory=dict)
    """Maps an id on the server to the name and key in that item's text, or to None if it is not ours."""

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            ledger = cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return cls()
        except (OSError, ValidationError):
            raise UserError(f"{path}, the record of earlier syncs, cannot be read; move it away.") from None
        if ledger.format > LEDGER_FORMAT:
            raise UserError(f"{path} was written by a newer engramscope; upgrade to sync this dataset.")
        return ledger

    def save(self, path: Path) -> None:
        write_whole(path, self.model_dump_json().encode())

    def forget(self, name: str) -> None:
        self.sent.pop(name, None)
        self.unsure.discard(name)


class PublishedItem(NamedTuple):
    name: Name
    key: str
    item_id: str | None
    """An item that only the ledger knows of has no id, so it cannot be removed."""


@dataclass
class DatasetContents:
    dataset: Dataset | None
    held: list[PublishedItem] = field(default_factory=list)
    foreign_count: int = 0
    is_complete: bool = True
    """Whether the server itself could say which items are there."""


async def read_contents(
    client: "CogneeClient", dataset_name: str, ledger: Ledger, keys: Collection[str], progress: Progress
) -> DatasetContents:
    """Notes in the ledger what it had to read. Knowing the likely `keys` saves reading their items."""
    contents = DatasetContents(await client.find_dataset(dataset_name))
    if contents.dataset is None:
        return contents
    items = await client.list_items(contents.dataset)
    contents.is_complete = items is not None
    known = {hashed(key): key for key in (*keys, *ledger.sent.values())}
    read_before, ledger.read = ledger.read, {}
    for place, item in enumerate(items or ()):
        progress("Comparing with the dataset", place / len(items or ()))
        name = Name.parse(item.name)
        if name and name.key_hash in known:
            contents.held.append(PublishedItem(name, known[name.key_hash], item.id))
            continue
        if item.id in read_before:
            ledger.read[item.id] = read_before[item.id]
        elif name or ledger.is_nameless or item.name.startswith(_NAMED_BY_COGNEE):
            text = await client.read_item(contents.dataset, item.id)
            if text is not None:
                ledger.read[item.id] = _identity(item, text)
            elif ledger.is_nameless:
                contents.is_complete = False
        identity = ledger.read.get(item.id)
        if identity and (name := Name.parse(identity[0])):
            contents.held.append(PublishedItem(name, identity[1], item.id))
        else:
            contents.foreign_count += 1
    if not contents.is_complete:
        seen = {str(each.name) for each in contents.held}
        unseen = ((Name.parse(name), key) for name, key in ledger.sent.items() if name not in seen)
        contents.held += [PublishedItem(name, key, None) for name, key in unseen if name]
    return contents


def _identity(item: StoredItem, text: str) -> tuple[str, str] | None:
    found = Item.parse(text)
    return (str(Name.parse(item.name) or found.name), found.key) if found else None
