"""Has a model read a memory, one request at a time. Each answer is kept, so a stopped run loses little."""

from collections import deque
from collections.abc import Callable
from functools import partial

from engramscope.analysis.rated import RatedGraph
from engramscope.engines.protocol import MemoryStore
from engramscope.llm.asker import BYTES_A_TOKEN, Asker, CutOff, tokens_in
from engramscope.llm.providers.contract import Provider
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.memory.wording import counted
from engramscope.workspace.model_scan.batches import Batch, Room
from engramscope.workspace.model_scan.scan import ModelScan, fault_in
from engramscope.workspace.model_scan.task import INSTRUCTIONS, Report

_REPLY_SHARE = 0.25
_REPLY_TOKENS_A_LINE = 8
_LEAST_ROOM = Room(size=2000, lines=20)


class ModelRun:
    """Making one sends nothing, so that the user can first be told what would go where."""

    def __init__(self, store: MemoryStore, rated: RatedGraph, provider: Provider, progress: Progress) -> None:
        self._asker, self._endpoint = Asker(provider, _REPLY_SHARE), provider.endpoint
        size = self._asker.room(INSTRUCTIONS) * BYTES_A_TOKEN
        self._room = Room(size, self._asker.reply_tokens // _REPLY_TOKENS_A_LINE)
        if size < _LEAST_ROOM.size:
            raise UserError("The context size is too small for a scan; give at least 4,096.")
        self._store, self._unusable = store, 0
        self._plan(rated, progress)

    def _plan(self, rated: RatedGraph, progress: Progress) -> None:
        self._scan = ModelScan(self._store, rated, self._endpoint.model, progress)
        self.batches = deque(self._scan.batches(self._room, progress))

    @property
    def amount(self) -> str:
        if not self.batches:
            return f"{self._endpoint.model} has read every claim already, so there is nothing to send."
        claims = len({line.key for batch in self.batches for line in batch.lines})
        tokens = sum(tokens_in(INSTRUCTIONS + batch.text) for batch in self.batches)
        return (
            f"That is {counted(claims, 'claim')}, or about {tokens:,} tokens, "
            f"in {counted(len(self.batches), 'request')}. "
            "Recognised secrets are masked, and nothing forgotten is sent."
        )

    @property
    def summary(self) -> str:
        left_out = f" Left out {counted(self._unusable, 'finding')} with wrong line numbers."
        done = f"{self._endpoint.model} has read the memory: {self._asker.usage}."
        return done + left_out if self._unusable else done

    def send(self, progress: Progress, current: Callable[[], RatedGraph]) -> None:
        """`current` gives the memory as it is now, since a claim may be forgotten before its turn."""
        done = 0
        while True:
            if (rated := current()) is not self._scan.rated:
                self._plan(rated, progress)
            if not self.batches:
                return
            total, batch = done + len(self.batches), self.batches.popleft()
            part = f" part {done + 1:,} of {total:,}" if total > 1 else ""
            stage = partial(progress, f"{self._endpoint.model} is reading{part}", done / total or None)
            stage()
            try:
                report = self._asker.ask(INSTRUCTIONS, batch.text, Report, stage, partial(_check, batch))
            except CutOff:
                # There was more to report than a reply can hold, so the rest goes in smaller parts.
                if len(batch.lines) <= _LEAST_ROOM.lines:
                    raise
                self._room = self._room._replace(lines=len(batch.lines) // 2)
                self._plan(rated, progress)
                continue
            self._scan.take(batch, report)
            self._unusable += sum(bool(fault_in(each, batch)) for each in report.findings)
            done += 1


def _check(batch: Batch, report: Report) -> None:
    """Refuses a report only if most of its findings are faulty, since asking again costs money."""
    faults = list(filter(None, (fault_in(each, batch) for each in report.findings)))
    if 2 * len(faults) > len(report.findings):
        raise ValueError(faults[0])
