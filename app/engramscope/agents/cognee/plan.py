"""Works out what a sync would add, replace and remove. It sends the server no claim."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import SecretStr

from engramscope.agents.cognee.contents import DatasetContents, Ledger, PublishedItem, read_contents
from engramscope.agents.cognee.destination import Destination, with_client
from engramscope.agents.cognee.items import Claims, Item, read_claims
from engramscope.analysis.due_statuses import with_due_statuses
from engramscope.analysis.rated import RatedGraph
from engramscope.engines.known import require_one_tenant
from engramscope.engines.protocol import MemoryStore
from engramscope.memory.columns import Rows
from engramscope.memory.erased import Digests
from engramscope.memory.own_records import ERASED
from engramscope.memory.progress import Progress, silent
from engramscope.memory.wording import counted, listed

Action = Literal["remove", "replace", "add", "keep"]
ACTIONS: tuple[Action, ...] = ("remove", "replace", "add", "keep")
_NOT_CHOSEN = "published earlier, and not chosen now"


@dataclass(frozen=True)
class SyncChange:
    key: str
    action: Action
    claim: str
    item: Item | None
    """What the dataset should hold for the claim. It is None for a removal."""
    present: PublishedItem | None = None
    """The dataset's own copy of `item`, if it already has one."""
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
