"""Finds out which of a dataset's items engramscope put there, and for which claims."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from engramscope.agents.cognee.items import Item, Name, hashed
from engramscope.agents.cognee.ledger import Ledger
from engramscope.agents.cognee.wire import Dataset, StoredItem
from engramscope.memory.progress import Progress

if TYPE_CHECKING:
    from engramscope.agents.cognee.client import CogneeClient

_NAMED_BY_COGNEE = "text_"


class Held(NamedTuple):
    name: Name
    key: str
    item_id: str | None
    """None where only the ledger says that it is there, so it cannot be removed."""


@dataclass
class Holdings:
    dataset: Dataset | None
    held: list[Held] = field(default_factory=list)
    strangers: int = 0
    is_complete: bool = True
    """Whether the server itself could say which items are there."""


async def read_holdings(
    client: "CogneeClient", dataset_name: str, ledger: Ledger, keys: Collection[str], progress: Progress
) -> Holdings:
    """Notes in the ledger what it had to read. Knowing the likely `keys` saves reading their items."""
    holdings = Holdings(await client.find_dataset(dataset_name))
    if holdings.dataset is None:
        return holdings
    items = await client.list_items(holdings.dataset)
    holdings.is_complete = items is not None
    known, read_before, ledger.read = (
        {hashed(key): key for key in (*keys, *ledger.sent.values())},
        ledger.read,
        {},
    )
    for place, item in enumerate(items or ()):
        progress("Comparing with the dataset", place / len(items or ()))
        name = Name.parse(item.name)
        if name and name.key_hash in known:
            holdings.held.append(Held(name, known[name.key_hash], item.id))
            continue
        if item.id in read_before:
            ledger.read[item.id] = read_before[item.id]
        elif name or ledger.is_nameless or item.name.startswith(_NAMED_BY_COGNEE):
            text = await client.read_item(holdings.dataset, item.id)
            if text is not None:
                ledger.read[item.id] = _identity(item, text)
            elif ledger.is_nameless:
                holdings.is_complete = False
        identity = ledger.read.get(item.id)
        if identity and (name := Name.parse(identity[0])):
            holdings.held.append(Held(name, identity[1], item.id))
        else:
            holdings.strangers += 1
    if not holdings.is_complete:
        seen = {str(each.name) for each in holdings.held}
        unseen = ((Name.parse(name), key) for name, key in ledger.sent.items() if name not in seen)
        holdings.held += [Held(name, key, None) for name, key in unseen if name]
    return holdings


def _identity(item: StoredItem, text: str) -> tuple[str, str] | None:
    found = Item.parse(text)
    return (str(Name.parse(item.name) or found.name), found.key) if found else None
