"""Works out what a dataset holds, and what a sync would add, replace and remove. It sends no claim."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, Field, SecretStr, ValidationError

from engramscope.agents.cognee.client import CogneeClient, with_client
from engramscope.agents.cognee.items import (
    Claims,
    Item,
    Name,
    checked_publisher,
    hashed,
    read_claims,
    usual_publisher,
)
from engramscope.agents.cognee.server import Server, checked_dataset_name
from engramscope.agents.cognee.wire import Dataset, StoredItem
from engramscope.analysis.due_statuses import with_due_statuses
from engramscope.analysis.rated import RatedGraph
from engramscope.atomic_files import write_whole
from engramscope.engines.known import require_one_tenant
from engramscope.engines.protocol import MemoryStore
from engramscope.memory.columns import Rows
from engramscope.memory.erased import Digests
from engramscope.memory.errors import UserError
from engramscope.memory.own_records import ERASED
from engramscope.memory.progress import Progress, silent
from engramscope.memory.wording import counted, listed
from engramscope.profile.folders import data_folder

LEDGER_FORMAT = 1
_NAMED_BY_COGNEE = "text_"
Action = Literal["remove", "replace", "add", "keep"]
ACTIONS: tuple[Action, ...] = ("remove", "replace", "add", "keep")
_NOT_CHOSEN = "published earlier, and not chosen now"


@dataclass(frozen=True)
class Destination:
    server: Server
    dataset: str
    publisher: str
    """This name tells the memory's items from those of another memory."""

    @classmethod
    def of(cls, store: MemoryStore, url: str, dataset: str, publisher: str | None = None) -> Self:
        publisher = checked_publisher(publisher or usual_publisher(store))
        return cls(Server.at(url), checked_dataset_name(dataset), publisher)

    def ledger_path(self, store: MemoryStore) -> Path:
        name = hashed(repr((store.address, self.server.url, self.dataset, self.publisher)))
        return data_folder() / f"cognee-{name}.json"


class Ledger(BaseModel, extra="allow"):
    """Records what this computer has sent from one memory to one dataset, as ids and hashes with no text."""

    format: int = LEDGER_FORMAT
    sent: dict[str, str] = Field(default_factory=dict)
    """Maps the name of each item that was sent to its claim's key."""
    unsure: set[str] = Field(default_factory=set)
    """These items were sent, but their arrival was never confirmed."""
    is_nameless: bool = False
    """This is true if the server gave the items names of its own."""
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
    """This is false if the server could not say which items it holds."""


async def read_contents(
    client: CogneeClient, dataset_name: str, ledger: Ledger, keys: Collection[str], progress: Progress
) -> DatasetContents:
    """Lists the dataset, and notes in the ledger which items it read. Items of `keys` need no reading."""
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
                ledger.read[item.id] = _name_and_key(item, text)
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


def _name_and_key(item: StoredItem, text: str) -> tuple[str, str] | None:
    found = Item.parse(text)
    return (str(Name.parse(item.name) or found.name), found.key) if found else None


@dataclass(frozen=True)
class SyncChange:
    key: str
    action: Action
    claim: str
    item: Item | None
    """The dataset should hold this item for the claim. It is None for a removal."""
    present: PublishedItem | None = None
    """This is the dataset's copy of `item`, if it already has one."""
    outdated: Sequence[PublishedItem] = ()
    reason: str = ""

    @property
    def to_send(self) -> Item | None:
        return None if self.present else self.item


@dataclass(frozen=True)
class SyncPlan:
    destination: Destination
    steps: Sequence[SyncChange]
    contents: DatasetContents
    ledger: Ledger
    notes: Sequence[str]

    @property
    def summary(self) -> str:
        counts = Counter(step.action for step in self.steps)
        return ", ".join(f"{counts[action]:,} to {action}" for action in ("add", "replace", "remove", "keep"))


def publishable(rated: RatedGraph, rows: Rows) -> list[str]:
    return rated.graph.keys(rows[with_due_statuses(rated).graph.beliefs[rows]])


def plan_sync(
    store: MemoryStore,
    keys: Collection[str],
    destination: Destination,
    *,
    prune: bool = False,
    key: SecretStr | None = None,
    progress: Progress = silent,
) -> SyncPlan:
    """Earlier items outside `keys` stay and are kept up to date, unless `prune` removes them."""
    require_one_tenant(store)
    ledger, chosen = Ledger.load(destination.ledger_path(store)), set(keys)
    contents = with_client(
        destination.server,
        lambda client, report: read_contents(client, destination.dataset, ledger, chosen, report),
        progress,
        key,
    )
    claims = read_claims(
        store, chosen | {each.key for each in contents.held}, destination.publisher, progress
    )
    with store.reading() as reader:
        erased = Digests(reader.own_records(ERASED))
    ours: dict[str, list[PublishedItem]] = defaultdict(list)
    others: list[PublishedItem] = []
    for each in contents.held:
        # Two memories can have one name, so an unknown claim is ours only if we remember sending it.
        is_known = (
            claims.has(each.key, each.name) or str(each.name) in ledger.sent or erased.touched(each.key)
        )
        is_ours = is_known and each.name.publisher == destination.publisher
        (ours[each.key] if is_ours else others).append(each)
    steps = [
        _change(claim, claims, ours.get(claim, []), claim in chosen, prune, ledger)
        for claim in sorted(ours.keys() | (chosen & claims.standing.keys()))
    ]
    steps.sort(key=lambda step: ACTIONS.index(step.action))
    ledger.sent = {str(each.name): each.key for held in ours.values() for each in held}
    ledger.unsure &= {str(each.name) for each in contents.held if each.item_id is None}
    notes = [destination.server.caution, *_notes(steps, contents, others, claims)]
    return SyncPlan(destination, steps, contents, ledger, [note for note in notes if note])


def _change(
    key: str, claims: Claims, held: list[PublishedItem], is_chosen: bool, prune: bool, ledger: Ledger
) -> SyncChange:
    item = claims.standing.get(key)
    if item is None:
        claim, reason = claims.fallen.get(key, ("", "no longer in the memory"))
        return SyncChange(key, "remove", claim, None, None, held, reason)
    if prune and not is_chosen:
        return SyncChange(key, "remove", item.claim, None, None, held, _NOT_CHOSEN)
    name = item.name
    present = next((each for each in held if each.name == name), None)
    outdated = [each for each in held if each is not present]
    if present and present.item_id is None and str(name) in ledger.unsure:
        reason = "an earlier add was never confirmed, so it may end up there twice"
        return SyncChange(key, "replace" if outdated else "add", item.claim, item, None, outdated, reason)
    if outdated:
        return SyncChange(
            key, "replace", item.claim, item, present, outdated, "changed since it was published"
        )
    return SyncChange(
        key, "keep" if present else "add", item.claim, item, present, (), "" if is_chosen else _NOT_CHOSEN
    )


def _notes(
    steps: Sequence[SyncChange], contents: DatasetContents, others: Sequence[PublishedItem], claims: Claims
) -> Iterator[str]:
    if not contents.is_complete:
        yield "This server does not say which items it holds, so none can be removed."
    elif left := contents.foreign_count + len(others):
        yield f"The dataset also holds {counted(left, 'item')} from elsewhere, which a sync leaves alone."
    if earlier := sum(step.action == "keep" and step.reason == _NOT_CHOSEN for step in steps):
        yield f"{counted(earlier, 'earlier claim is', 'earlier claims are')} not chosen now, and will stay."
    if fallen := [each for each in others if each.key in claims.fallen and claims.has(each.key, each.name)]:
        names = listed(sorted({f"“{each.name.publisher}”" for each in fallen}))
        yield (
            f"{counted(len(fallen), 'claim')} retracted here will stay, having been published as {names}; "
            "if that was this memory, sync under that name."
        )
