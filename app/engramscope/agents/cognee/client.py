"""A client for Cognee's REST API. Cognee 1.6 takes text as multipart files, and Cognee Cloud as JSON."""

import asyncio
import hashlib
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Literal, Self, TypeVar
from urllib.parse import quote, urlencode

import httpx2
from pydantic import SecretStr

from engramscope.agents.cognee import COGNIFY_SECONDS
from engramscope.agents.cognee.replies import (
    CogneeError,
    NotProcessed,
    hits_in,
    not_cognee,
    parsed,
    records_in,
)
from engramscope.agents.cognee.server import Server, checked_dataset_name
from engramscope.agents.cognee.transport import RetryPolicy, Transport
from engramscope.agents.cognee.wire import (
    AddContentPayload,
    AddResult,
    CognifyPayload,
    Dataset,
    DatasetStatusResponse,
    ProcessingStatus,
    SearchHit,
    SearchPayload,
    SearchType,
    StoredItem,
    VerificationResult,
    as_stored,
)
from engramscope.memory.progress import Progress, silent
from engramscope.memory.wording import listed, quoted
from engramscope.workspace.coroutines import wait_for

T = TypeVar("T")
Dialect = Literal["json", "multipart"]
_LONGEST_QUERY = 4000
_HITS = 20
PAGE_SIZE = 100
RETRY_POLICY = RetryPolicy()
_PREFIXES = ("/api/v1", "/api")
_WANTS_MULTIPART = "Either datasetId or datasetName must be provided"
_POLLS_TO_DOUBT = 2


class CogneeClient:
    """Sends nothing until a method is called. Use it with `async with`."""

    def __init__(self, url: str, key: SecretStr | None = None, retries: RetryPolicy | None = None) -> None:
        self.server = Server.at(url)
        self.dialect: Dialect | None = None
        """The first add finds out which dialect the server speaks."""
        self._retries = retries or RETRY_POLICY
        self._transport = Transport(self.server, key, self._retries)
        self._prefix: str | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._transport.close()

    async def add_content(
        self,
        content: str | Sequence[str],
        dataset_name: str,
        *,
        verify: bool = False,
        verify_timeout: float = 30,
        metadata: Mapping[str, object] | None = None,
    ) -> AddResult:
        """Adds texts, with `metadata` as node sets "name:value". `verify` cognifies, then reads them back."""
        texts = [content] if isinstance(content, str) else list(content)
        node_set = [f"{name}:{value}" for name, value in (metadata or {}).items()]
        by_name = {f"text_{hashlib.sha256(text.encode()).hexdigest()[:32]}": text for text in texts}
        await self.add_named(by_name, dataset_name, node_set)
        if not verify:
            return AddResult(dataset_name=dataset_name)
        # The stored text may be readable even so, and the result says whether search finds it.
        with suppress(CogneeError):
            await self.cognify(dataset_name, timeout_seconds=verify_timeout)
        verifier = Verifier(self, dataset_name, verify_timeout)
        results = [await verifier.verify(text, name) for name, text in by_name.items()]
        return AddResult(dataset_name=dataset_name, verification=min(results, key=lambda each: each.verified))

    async def add_named(
        self, texts: Mapping[str, str], dataset_name: str, node_set: Sequence[str] = ()
    ) -> None:
        """Adds texts by name. Cognee 1.6 refuses an old name for new text. The JSON dialect drops names."""
        if not texts or not all(text.strip() for text in texts.values()):
            raise CogneeError("Cognee takes no empty text; give some.")
        payload = AddContentPayload(
            text_data=[*texts.values()],
            dataset_name=checked_dataset_name(dataset_name),
            node_set=[*node_set] or None,
        )
        if self.dialect != "multipart":
            try:
                _check_run(await self._send("POST", "/add", repeatable=False, json=payload.on_the_wire()))
                self.dialect = "json"
                return
            except CogneeError as error:
                # With this answer the server has stored nothing, so the other dialect cannot duplicate.
                if error.status != 400 or _WANTS_MULTIPART not in error.said:
                    raise
        self.dialect = "multipart"
        files = [("data", (f"{name}.txt", text.encode(), "text/plain")) for name, text in texts.items()]
        form = {"datasetName": dataset_name, "node_set": [*node_set]}
        # Identical content shares one id there, so this can be repeated.
        _check_run(await self._send("POST", "/add", data=form, files=files))

    async def cognify(
        self,
        dataset_name: str | None = None,
        *,
        wait_for_completion: bool = True,
        timeout_seconds: float = COGNIFY_SECONDS,
        progress: Progress = silent,
    ) -> DatasetStatusResponse:
        """Has Cognee process one dataset, or all. A cancel or a timeout ends the wait, not the processing."""
        # The dataset is looked up first, because Cognee would create one under a mistyped name.
        datasets = [await self._existing(dataset_name)] if dataset_name else await self.list_datasets()
        if not datasets:
            return DatasetStatusResponse({})
        before = await self.status(datasets)
        payload = CognifyPayload(datasets=[each.name for each in datasets], run_in_background=True)
        progress("Cognee is processing", None)
        await self._send("POST", "/cognify", repeatable=False, json=payload.on_the_wire())
        if not wait_for_completion:
            return await self.status(datasets)
        try:
            async with asyncio.timeout(timeout_seconds):
                return await self._processed(datasets, before, progress)
        except TimeoutError:
            raise NotProcessed(
                f"Cognee is still processing after {timeout_seconds:g} seconds; "
                "let it go on, and sync again later or with a longer timeout."
            ) from None

    async def _processed(
        self, datasets: Sequence[Dataset], before: DatasetStatusResponse, progress: Progress
    ) -> DatasetStatusResponse:
        started, doubts = time.monotonic(), _POLLS_TO_DOUBT
        while True:
            progress(f"Cognee is processing ({time.monotonic() - started:.0f} s)", None)
            now = await self.status(datasets)
            # The status is still the previous run's until the new run starts, so an unchanged one is doubted.
            doubts = doubts - 1 if now == before else -1
            failed = [quoted(each.name) for each in datasets if now.of(each.id) is ProcessingStatus.ERRORED]
            if doubts < 0 and failed:
                raise NotProcessed(
                    f"Cognee failed to process {listed(failed)}; check its log and its model, and sync again."
                )
            if doubts < 0 and all(now.of(each.id) is ProcessingStatus.COMPLETED for each in datasets):
                return now
            await self._retries.sleep(self._retries.poll_seconds)

    async def status(self, datasets: Sequence[Dataset]) -> DatasetStatusResponse:
        query = urlencode([("dataset", each.id) for each in datasets])
        reply = parsed((await self._send("GET", f"/datasets/status?{query}")).content)
        if not isinstance(reply, dict):
            raise not_cognee()
        return DatasetStatusResponse(reply)

    async def search(
        self,
        query: str,
        dataset_name: str | None = None,
        *,
        search_type: SearchType = SearchType.GRAPH_COMPLETION,
        top_k: int = 10,
        only_context: bool = False,
    ) -> list[SearchHit]:
        payload = SearchPayload(
            query=query,
            search_type=search_type,
            top_k=top_k,
            datasets=[dataset_name] if dataset_name else None,
            only_context=only_context,
        )
        try:
            return hits_in((await self._send("POST", "/search", json=payload.on_the_wire())).content)
        except CogneeError as error:
            if error.status != 404 or not dataset_name:
                raise
            dataset = await self._existing(dataset_name)
            if "NoDataError" not in error.said:
                raise
        if await self.list_items(dataset) == []:
            return []
        raise CogneeError(f"Cognee has not processed {quoted(dataset_name)} yet; sync it first.", 404)

    async def list_datasets(self) -> list[Dataset]:
        for prefix in [self._prefix] if self._prefix else _PREFIXES:
            try:
                reply = await self._transport.send("GET", f"{prefix}/datasets")
            except CogneeError as error:
                if error.status != 404:
                    raise
            else:
                datasets = [Dataset(**record) for record in records_in(reply.content)]
                self._prefix = prefix
                return datasets
        raise not_cognee()

    async def find_dataset(self, name: str) -> Dataset | None:
        return next((each for each in await self.list_datasets() if each.name == name), None)

    async def delete_dataset(self, dataset_name: str) -> bool:
        """Returns False if there was no such dataset."""
        if dataset := await self.find_dataset(dataset_name):
            await self._send("DELETE", _path(dataset))
        return dataset is not None

    async def list_items(self, dataset: Dataset) -> list[StoredItem] | None:
        """Returns None if the server cannot list a dataset's items."""
        found: dict[str, StoredItem] = {}
        offset = 0
        while True:
            try:
                reply = await self._send("GET", f"{_path(dataset, 'data')}?limit={PAGE_SIZE}&offset={offset}")
            except CogneeError as error:
                if error.is_unsupported and not offset:
                    return None
                raise
            page = [StoredItem(**record) for record in records_in(reply.content)]
            # A server may give smaller pages than asked for, or ignore paging and repeat itself.
            if all(item.id in found for item in page):
                return list(found.values())
            found.update((item.id, item) for item in page)
            offset += len(page)

    async def read_item(self, dataset: Dataset, item_id: str) -> str | None:
        """Returns None if the server will not give the text back."""
        try:
            reply = await self._send("GET", _path(dataset, "data", item_id, "raw"))
        except CogneeError as error:
            if error.is_unsupported:
                return None
            raise
        if reply.headers.get("Content-Type", "").startswith("application/json"):
            with suppress(CogneeError):
                if isinstance(text := parsed(reply.content), str):
                    return text
        return reply.content.decode(errors="replace")

    async def delete_item(self, dataset: Dataset, item_id: str) -> bool:
        """Returns False if the server cannot remove items, or will not for this key."""
        try:
            await self._send("DELETE", _path(dataset, "data", item_id))
        except CogneeError as error:
            if error.is_unsupported or error.status == 403:
                return False
            raise
        return True

    async def _existing(self, name: str) -> Dataset:
        if dataset := await self.find_dataset(name):
            return dataset
        raise CogneeError(
            f"{self.server.name} has no dataset {quoted(name)}; check the name, or publish to it."
        )

    async def _send(self, method: str, path: str, **options: Any) -> httpx2.Response:
        # This also tries the key and the address before any text leaves.
        if self._prefix is None:
            await self.list_datasets()
        return await self._transport.send(method, f"{self._prefix}{path}", **options)


class Verifier:
    """Verifies texts in one dataset. Any query finds some chunk, so only the text itself is proof.

    The dataset is listed only once, so add every text before verifying any.
    """

    def __init__(self, client: CogneeClient, dataset_name: str, timeout_seconds: float = 30) -> None:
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


def _path(dataset: Dataset, *rest: str) -> str:
    """Builds a path from the server's ids, escaped so that none can make a DELETE name something else."""
    if any(not part.strip(".") for part in (dataset.id, *rest)):
        raise not_cognee()
    return "/datasets/" + "/".join(quote(part, safe="") for part in (dataset.id, *rest))


def _check_run(reply: httpx2.Response) -> None:
    run = parsed(reply.content)
    if isinstance(run, dict) and run.get("status") == "PipelineRunErrored":
        raise CogneeError("Cognee failed to store the text; look at its log, and try again.")


def with_client(
    server: Server,
    work: Callable[[CogneeClient, Progress], Awaitable[T]],
    progress: Progress,
    key: SecretStr | None = None,
) -> T:
    """Runs `work` with a new client, and blocks. It can be cancelled even while the server is silent."""
    latest: tuple[str, float | None] = (f"Asking {server.name}", None)

    def report(stage: str, fraction: float | None) -> None:
        nonlocal latest
        latest = stage, fraction
        progress(stage, fraction)

    async def connected(key: SecretStr | None) -> T:
        async with CogneeClient(server.url, key) as client:
            return await work(client, report)

    return wait_for(connected(key or server.key()), lambda: progress(*latest))
