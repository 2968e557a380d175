"""Asks a model for JSON of one shape, within its context, and checks what comes back."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from engramscope.llm.providers.contract import Provider, Reply, Usage
from engramscope.memory.errors import UserError
from engramscope.memory.wording import one_line
from engramscope.workspace.coroutines import wait_for

Shape = TypeVar("Shape", bound=BaseModel)

MOST_REPLY_TOKENS = 16_000
_RETRY_TOKENS = 200
BYTES_A_TOKEN = 3
_END_OF_THOUGHTS = "</think>"


class UnusableReply(UserError):
    """The model answered, but not with what was asked for."""


class CutOff(UnusableReply):
    """The reply was longer than there was room for."""


def tokens_in(text: str) -> int:
    """Estimates the tokens, on the high side for prose in any script, since each model counts differently."""
    return len(text.encode()) // BYTES_A_TOKEN + 1


class Asker:
    def __init__(self, provider: Provider, reply_share: float = 0.5) -> None:
        self.provider = provider
        self.usage = Usage()
        """This is the cost of all calls so far, including those whose replies were unusable."""
        self.reply_tokens = min(MOST_REPLY_TOKENS, int(provider.endpoint.max_context * reply_share))

    def room(self, instructions: str) -> int:
        """Returns how many tokens of material fit beside these instructions."""
        taken = tokens_in(instructions) + self.reply_tokens + _RETRY_TOKENS
        return self.provider.endpoint.max_context - taken

    def ask(
        self,
        instructions: str,
        material: str,
        shape: type[Shape],
        waiting: Callable[[], None],
        check: Callable[[Shape], None] = lambda _: None,
    ) -> Shape:
        """`waiting` is called often, and cancels by raising. `check` raises ValueError to refuse a reply."""
        try:
            return _validated(self._reply(instructions, material, waiting), shape, check)
        except ValueError as error:
            fault = _fault(error)
        # The bad reply is not sent back: it may not fit, and a small model would repeat it.
        again = f"{material}\n\nYour last reply could not be used: {fault}. Reply with the JSON object alone."
        reply = self._reply(instructions, again, waiting)
        try:
            return _validated(reply, shape, check)
        except ValueError as error:
            raise (CutOff if reply.ending == "cut short" else UnusableReply)(
                f"{self.provider.model} gave no usable answer in two tries ({_fault(error)}); "
                "try a more capable model."
            ) from None

    def _reply(self, instructions: str, material: str, waiting: Callable[[], None]) -> Reply:
        reply = wait_for(self.provider.complete(instructions, material, self.reply_tokens), waiting)
        self.usage += reply.usage
        if reply.ending == "refused":
            said = f" ({one_line(reply.text, 120).rstrip('.')})" if reply.text.strip() else ""
            raise UnusableReply(f"{self.provider.model} declined to answer{said}; try another model.")
        return reply


def _validated(reply: Reply, shape: type[Shape], check: Callable[[Shape], None]) -> Shape:
    try:
        text = _object_in(reply.text)
    except (ValueError, RecursionError):
        is_cut = reply.ending == "cut short"
        raise ValueError("it was too long, and was cut off" if is_cut else "it was not valid JSON") from None
    found = shape.model_validate_json(text)
    check(found)
    return found


def _object_in(text: str) -> str:
    """Finds the first whole JSON object in a reply, past any code fence, greeting or thoughts."""
    thoughts, end, answer = text.partition(_END_OF_THOUGHTS)
    if text.lstrip().startswith("<think>"):
        return _first_object(answer)
    # Some servers put the opening tag in the prompt. But an answer may also quote the closing one.
    with suppress(ValueError):
        found = _first_object(text)
        if not end or text.index("{") + len(found) > len(thoughts):
            return found
    return _first_object(answer)


def _first_object(text: str) -> str:
    start = text.index("{")
    return text[start : json.JSONDecoder().raw_decode(text, start)[1]]


def _fault(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return one_line(str(error), 300)
    first = error.errors()[0]
    problem = first["msg"].removeprefix("Value error, ")
    return one_line(": ".join(filter(None, [".".join(map(str, first["loc"])), problem])), 300)
