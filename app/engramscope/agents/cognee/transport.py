"""Sends one request to a Cognee server, with retries, redirects and a sentence for each failure."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2
from pydantic import SecretStr

from engramscope.agents.cognee.replies import CogneeError, complaint_in
from engramscope.agents.cognee.server import KEY_VARIABLE, Server
from engramscope.memory.wording import one_line
from engramscope.profile.network import http_options

_MOST_REDIRECTS = 3
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)


@dataclass(frozen=True)
class RetryPolicy:
    attempts: int = 4
    first_wait_seconds: float = 0.5
    longest_wait_seconds: float = 60
    reply_seconds: float = 120
    poll_seconds: float = 1
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep


class Transport:
    def __init__(self, server: Server, key: SecretStr | None, retries: RetryPolicy) -> None:
        self._server, self._retries = server, retries
        self._key = key.get_secret_value().strip() if key else ""
        if not (self._key.isascii() and self._key.isprintable()):
            raise CogneeError("The Cognee key holds characters that no key has; copy it again.")
        self._http = httpx2.AsyncClient(
            headers={"X-Api-Key": self._key} if self._key else {},
            timeout=httpx2.Timeout(retries.reply_seconds, connect=min(10, retries.reply_seconds)),
            follow_redirects=False,
            **http_options(server.url),
        )

    async def close(self) -> None:
        await self._http.aclose()

    async def send(self, method: str, path: str, *, repeatable: bool = True, **body: Any) -> httpx2.Response:
        """Retries a request that is not `repeatable` only if the server cannot have acted on it."""
        attempt = 0
        while True:
            attempt += 1
            wait = self._retries.first_wait_seconds * 2 ** (attempt - 1) * random.uniform(1, 1.25)
            try:
                reply = await self._within_the_server(method, path, body)
            except httpx2.InvalidURL:
                raise CogneeError("That is no usable Cognee address; check its spelling.") from None
            except httpx2.RequestError as error:
                if not (repeatable or isinstance(error, _NEVER_SENT)):
                    raise self._outcome_unknown("did not finish its answer") from None
                if attempt >= self._retries.attempts or _is_untrusted(error):
                    raise self._unreachable(error) from None
            else:
                if reply.is_success:
                    return reply
                wait = max(wait, _retry_after(reply))
                may_retry = attempt < self._retries.attempts and wait <= self._retries.longest_wait_seconds
                if not (may_retry and _is_transient(reply, repeatable)):
                    raise self._refusal(reply, repeatable)
            await self._retries.sleep(wait)

    async def _within_the_server(self, method: str, path: str, body: dict[str, Any]) -> httpx2.Response:
        """Follows only redirects within the server, such as for a final slash, so no other sees the key."""
        reply = await self._http.request(method, self._server.url + path, **body)
        for _ in range(_MOST_REDIRECTS):
            onward = reply.next_request
            if not onward or onward.method != method or _origin(onward.url) != _origin(reply.url):
                break
            reply = await self._http.request(method, onward.url, **body)
        return reply

    def _unreachable(self, error: httpx2.RequestError) -> CogneeError:
        name = self._server.name
        if _is_untrusted(error):
            return CogneeError(
                f"No secure connection to {name} can be made; check https and its certificate."
            )
        if isinstance(error, httpx2.TimeoutException):
            return CogneeError(f"{name} did not answer in time; check that it is well, and try again.")
        return CogneeError(f"{name} cannot be reached; check the address, and that Cognee is running.")

    def _outcome_unknown(self, what: str, status: int | None = None) -> CogneeError:
        return CogneeError(
            f"{self._server.name} {what}, so it may or may not have acted; sync again to find out.", status
        )

    def _refusal(self, reply: httpx2.Response, repeatable: bool) -> CogneeError:
        name, status = self._server.name, reply.status_code
        said = complaint_in(reply.content)
        said = said.replace(self._key, "…") if self._key else said
        clause = one_line(said, 200).replace(". ", "; ").rstrip(".")
        answer = f"answered {status} ({clause})" if said else f"answered {status}"
        if status == 401:
            cause = "refused the key" if self._key else "wants a key"
            return CogneeError(f"{name} {cause}; set {KEY_VARIABLE}, or enter it in the window.", status)
        if status == 429:
            wait = f"in {_retry_after(reply):,.0f} seconds" if _retry_after(reply) > 1 else "later"
            return CogneeError(f"{name} is limiting requests; try again {wait}.", status, said)
        if 300 <= status < 400:
            return CogneeError(f"{name} redirects elsewhere, which is not followed; give its final address.")
        if status >= 500 and status != 501 and not repeatable and not _is_turned_away(reply):
            return self._outcome_unknown(answer, status)
        remedy = "look at its log, and try again" if status >= 500 else "check the address and the dataset"
        return CogneeError(f"{name} {answer}; {remedy}.", status, said)


def _origin(url: httpx2.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def _is_untrusted(error: httpx2.RequestError) -> bool:
    return isinstance(error, httpx2.ConnectError) and ("SSL" in str(error) or "certificate" in str(error))


def _is_turned_away(reply: httpx2.Response) -> bool:
    return reply.status_code == 429 or (reply.status_code == 503 and "Retry-After" in reply.headers)


def _is_transient(reply: httpx2.Response, repeatable: bool) -> bool:
    if reply.status_code == 500:
        # Cognee answers a POST with 500 for lasting faults, such as a model that refuses its key.
        return reply.request.method == "GET"
    return _is_turned_away(reply) or (repeatable and reply.status_code in (408, 502, 503, 504))


def _retry_after(reply: httpx2.Response) -> float:
    value = reply.headers.get("Retry-After", "").strip()
    try:
        return float(value) if value.isdecimal() else parsedate_to_datetime(value).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0
