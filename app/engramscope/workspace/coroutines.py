"""Runs a coroutine from ordinary code, in a way that can be cancelled while a server is silent."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

T = TypeVar("T")
_CHECK_SECONDS = 0.1


def wait_for(work: Coroutine[Any, Any, T], waiting: Callable[[], None]) -> T:
    """Runs the work, and calls `waiting` meanwhile. If that raises, the work is cancelled and cleaned up."""

    async def watch() -> T:
        task = asyncio.create_task(work)
        while not task.done():
            waiting()
            await asyncio.wait([task], timeout=_CHECK_SECONDS)
        return task.result()

    # On leaving, `run` cancels whatever is unfinished and lets it tidy up.
    return asyncio.run(watch())
