"""Carries out a plan, and says of each claim what became of it, even when the sync stops half-way."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel

from engramscope.agents.cognee import COGNIFY_SECONDS
from engramscope.agents.cognee.client import CogneeClient, Verifier, with_client
from engramscope.agents.cognee.items import read_claims
from engramscope.agents.cognee.plan import Action, PublishedItem, SyncChange, SyncPlan, read_contents
from engramscope.agents.cognee.replies import CogneeError, NotProcessed
from engramscope.agents.cognee.wire import VerificationResult
from engramscope.engines.protocol import MemoryStore
from engramscope.memory.errors import Cancelled, UserError
from engramscope.memory.progress import Progress, in_batches, silent
from engramscope.memory.wording import counted

Outcome = Literal["added", "replaced", "removed", "unchanged", "not_removed", "not_done", "planned"]
_WHEN_DONE: dict[Action, Outcome] = {
    "add": "added",
    "replace": "replaced",
    "remove": "removed",
    "keep": "unchanged",
}
ITEMS_PER_ADD = 20


class ItemResult(BaseModel, frozen=True):
    id: str
    text: str
    rating: str | None
    action: Action
    outcome: Outcome
    reason: str
    verification: VerificationResult | None = None

    @property
    def is_failure(self) -> bool:
        is_unverified = self.verification is not None and not self.verification.verified
        return is_unverified or self.outcome in ("not_removed", "not_done")


class SyncResult(BaseModel, frozen=True):
    url: str
    dataset: str
    published_as: str
    items: list[ItemResult]
    cognified: bool = False
    notes: list[str]
    problem: str | None = None

    @property
    def summary(self) -> str:
        counts = Counter(item.outcome for item in self.items)
        told = ", ".join(f"{count:,} {outcome.replace('_', ' ')}" for outcome, count in counts.items())
        checks = [item.verification.verified for item in self.items if item.verification]
        return f"{told or 'Nothing to publish'}." + (
            f" {sum(checks):,} of {len(checks):,} verified." if checks else ""
        )


def as_planned(plan: SyncPlan) -> SyncResult:
    to, items = plan.destination, [_item_result(step, "planned") for step in plan.steps]
    return SyncResult(
        url=to.server.url, dataset=to.dataset, published_as=to.publisher, items=items, notes=list(plan.notes)
    )


def publish(
    store: MemoryStore,
    plan: SyncPlan,
    *,
    verify: bool = False,
    timeout_seconds: float = COGNIFY_SECONDS,
    progress: Progress = silent,
) -> SyncResult:
    """Raises only if nothing has been sent. A later failure is the result's `problem`."""
    _check_still_current(store, plan, progress)
    run, path = _Sync(plan, verify, timeout_seconds), plan.destination.ledger_path(store)
    # The ledger is saved first, so that a crash cannot leave unrecorded items on the server.
    sending = {str(step.to_send.name): step.key for step in plan.steps if step.to_send}
    ahead = {"sent": run.ledger.sent | sending, "unsure": run.ledger.unsure | sending.keys()}
    run.ledger.model_copy(update=ahead).save(path)
    try:
        with_client(plan.destination.server, run.carry_out, progress)
    except Cancelled:
        run.problem = "Cancelled part-way; what was sent stays on the server, and the next sync finishes it."
    except UserError as error:
        run.problem = str(error)
    finally:
        # If this save fails, the earlier one is enough, and the results must still be returned.
        with suppress(UserError):
            run.ledger.save(path)
    return run.result()


def _check_still_current(store: MemoryStore, plan: SyncPlan, progress: Progress) -> None:
    planned = {step.key: step.item for step in plan.steps if step.item}
    if read_claims(store, planned, plan.destination.publisher, progress).standing != planned:
        raise UserError("The memory has changed since the preview, so nothing was sent; look at it again.")


class _Sync:
    def __init__(self, plan: SyncPlan, verify: bool, timeout_seconds: float) -> None:
        self._plan, self._dataset_name = plan, plan.destination.dataset
        self._verify, self._timeout_seconds = verify, timeout_seconds
        self.ledger = plan.ledger.model_copy(deep=True)
        self.problem: str | None = None
        self._sent: set[str] = set()
        self._removed: set[PublishedItem] = set()
        self._stuck: set[PublishedItem] = set()
        self._verifications: dict[str, VerificationResult] = {}
        self._is_cognified = False

    async def carry_out(self, client: CogneeClient, progress: Progress) -> None:
        """Removes retracted claims first, since that matters most if the rest fails, and then sends."""
        steps = self._plan.steps
        await self._remove(client, [step for step in steps if step.action == "remove"], progress)
        await self._send(client, progress)
        await self._remove(client, [step for step in steps if step.action == "replace"], progress)
        if not any(step.item for step in steps):
            return
        try:
            # This runs even if nothing was sent: an earlier sync may have stopped short, unknown to us.
            await client.cognify(self._dataset_name, timeout_seconds=self._timeout_seconds, progress=progress)
            self._is_cognified = True
        except NotProcessed as error:
            self.problem = str(error)
        if self._verify:
            await self._read_back(client, progress)

    async def _send(self, client: CogneeClient, progress: Progress) -> None:
        items = [step.to_send for step in self._plan.steps if step.to_send]
        for batch in in_batches(items, "Sending claims", progress, ITEMS_PER_ADD):
            by_name = {str(item.name): item for item in batch}
            new = by_name.keys() - self.ledger.sent.keys()
            self.ledger.sent |= {name: item.key for name, item in by_name.items()}
            self.ledger.unsure |= by_name.keys()
            try:
                await client.add_named(
                    {name: item.text for name, item in by_name.items()}, self._dataset_name
                )
            except CogneeError as error:
                if error.status and error.status < 500:  # Only a refusal shows that nothing was stored.
                    for name in new:
                        self.ledger.forget(name)
                raise
            finally:
                self.ledger.is_nameless = client.dialect != "multipart"
            self.ledger.unsure -= by_name.keys()
            self._sent.update(item.key for item in batch)

    async def _remove(self, client: CogneeClient, steps: Sequence[SyncChange], progress: Progress) -> None:
        dataset, outdated = self._plan.contents.dataset, [each for step in steps for each in step.outdated]
        if dataset is None or not outdated:
            return
        for place, each in enumerate(outdated):
            progress("Removing claims", place / len(outdated))
            is_gone = each.item_id is not None and await client.delete_item(dataset, each.item_id)
            (self._removed if is_gone else self._stuck).add(each)
        # Where the server can list its items, the listing decides whether each removal worked.
        listing = await client.list_items(dataset) if await client.find_dataset(dataset.name) else []
        if listing is not None:
            left = {None, *(item.id for item in listing)}
            self._removed.update(outdated)
            self._stuck.difference_update(outdated)
            self._stuck.update(each for each in outdated if each.item_id in left)
        current = {step.item.name for step in steps if step.item}
        for each in outdated:
            if each not in self._stuck and each.name not in current:
                self.ledger.forget(str(each.name))

    async def _read_back(self, client: CogneeClient, progress: Progress) -> None:
        items = [step.item for step in self._plan.steps if step.item]
        contents = await read_contents(client, self._dataset_name, self.ledger, (), progress)
        ids = {each.name: each.item_id for each in contents.held}
        verifier = Verifier(client, self._dataset_name)
        for place, item in enumerate(items):
            progress("Reading back", place / len(items))
            self._verifications[item.key] = await verifier.verify(
                item.text, str(item.name), ids.get(item.name)
            )

    def result(self) -> SyncResult:
        items = [
            _item_result(step, self._outcome(step), self._verifications.get(step.key))
            for step in self._plan.steps
        ]
        done = {"items": items, "cognified": self._is_cognified, "problem": self.problem or _shortfall(items)}
        return as_planned(self._plan).model_copy(update=done)

    def _outcome(self, step: SyncChange) -> Outcome:
        if step.to_send and step.key not in self._sent:
            return "not_done"
        if self._stuck.intersection(step.outdated):
            return "not_removed"
        return _WHEN_DONE[step.action] if self._removed.issuperset(step.outdated) else "not_done"


def _shortfall(items: Sequence[ItemResult]) -> str | None:
    """Says what the server left undone in a sync that ran to its end."""
    causes, remedy = [], "check its version and its log"
    if stuck := sum(item.outcome == "not_removed" for item in items):
        causes.append(f"did not remove {counted(stuck, 'outdated claim')}, which agents may still recall")
        remedy = "remove that text in Cognee itself, or use a new dataset"
    if unverified := sum(not item.verification.verified for item in items if item.verification):
        causes.append(f"did not give back the text of {counted(unverified, 'claim')}")
    return f"The server {', and '.join(causes)}; {remedy}." if causes else None


def _item_result(
    step: SyncChange, outcome: Outcome, verification: VerificationResult | None = None
) -> ItemResult:
    return ItemResult(
        id=step.key,
        text=step.claim,
        rating=step.item.rating if step.item else None,
        action=step.action,
        outcome=outcome,
        reason=step.reason,
        verification=verification,
    )
