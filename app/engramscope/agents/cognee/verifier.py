"""Checks that Cognee holds a text that was sent to it."""

import asyncio
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from engramscope.agents.cognee.replies import CogneeError
from engramscope.agents.cognee.wire import Dataset, SearchType, VerificationResult, as_stored

if TYPE_CHECKING:
    from engramscope.agents.cognee.client import CogneeClient

_LONGEST_QUERY = 4000
_HITS = 20


class Verifier:
    """Verifies texts in one dataset. Any query finds some chunk, so only the text itself is proof.

    The dataset is listed only once, so add every text before verifying any.
    """

    def __init__(self, client: "CogneeClient", dataset_name: str, timeout_seconds: float = 30) -> None:
        self._client, self._dataset_name, self._timeout_seconds = client, dataset_name, timeout_seconds
        self._dataset: Dataset | None = None
        self._ids: dict[str, str] = {}

    async def verify(self, text: str, name: str, item_id: str | None = None) -> VerificationResult:
        """Compares the text with the server's copy or, if the server gives none back, searches for it."""
        started, stored, is_found, failure = time.perf_counter(), None, False, None
        try:
            async with asyncio.timeout(self._timeout_seconds):
                stored = await self._stored(name, item_id)
                is_found = self._dataset is not None and await self._is_found(text)
        except CogneeError as error:
            failure = str(error)
        except TimeoutError:
            failure = f"Cognee did not answer within {self._timeout_seconds:g} seconds; verify again later."
        verified = is_found if stored is None else as_stored(stored) == as_stored(text)
        if stored is not None and not verified:
            failure = "The server holds other text than was sent; check its version and its log."
        elif self._dataset is None:
            failure = failure or "The server has no such dataset; check its log, and sync again."
        elif not is_found:
            failure = failure or (
                "The text is stored, but a search for it does not find it; sync again later."
                if verified
                else "The text could not be read back; check the server's version and its log."
            )
        return VerificationResult(
            verified=verified,
            dataset_name=self._dataset_name,
            dataset_exists=self._dataset is not None,
            content_searchable=is_found,
            verification_time_ms=round(1000 * (time.perf_counter() - started), 1),
            checked_at=datetime.now(UTC),
            error_message=failure,
        )

    async def _stored(self, name: str, item_id: str | None) -> str | None:
        if self._dataset is None and (dataset := await self._client.find_dataset(self._dataset_name)):
            items = await self._client.list_items(dataset) or ()
            self._dataset, self._ids = dataset, {item.name.removesuffix(".txt"): item.id for item in items}
        item_id = item_id or self._ids.get(name)
        return await self._client.read_item(self._dataset, item_id) if self._dataset and item_id else None

    async def _is_found(self, text: str) -> bool:
        hits = await self._client.search(
            text[:_LONGEST_QUERY], self._dataset_name, search_type=SearchType.CHUNKS, top_k=_HITS
        )
        here = (None, self._dataset and self._dataset.id)
        return is_among(text, (hit.content for hit in hits if hit.dataset_id in here))


def is_among(text: str, chunks: Iterable[str]) -> bool:
    """Tells whether one chunk holds the text or several make it up, ignoring spaces, which chunks lose."""
    wanted, pieces = "".join(text.split()), {"".join(chunk.split()) for chunk in chunks} - {""}
    if any(wanted in piece for piece in pieces):
        return True
    place = 0
    while step := max((len(piece) for piece in pieces if wanted.startswith(piece, place)), default=0):
        place += step
    return place == len(wanted)
