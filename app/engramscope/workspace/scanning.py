"""Scans a memory for repeats, conflicts, changes and dated claims. Nothing is written to the memory."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from threading import Lock

from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.scanned import SettledFindings, claim_texts, scannable
from engramscope.engines.protocol import MemoryStore
from engramscope.findings import ranking
from engramscope.findings.finding import ClaimText, Finding, FindingKind
from engramscope.findings.scan import Scan
from engramscope.memory.errors import UserError
from engramscope.memory.graph import Graph
from engramscope.memory.progress import Progress, silent
from engramscope.profile.scans import Found, load_found, load_scan, save_found, save_scan
from engramscope.workspace.contents import load_memory
from engramscope.workspace.meaning import Meaning
from engramscope.workspace.model_scan.answers import all_answers, joined, stored_findings
from engramscope.workspace.workspace import Workspace

SIMILAR_CLAIMS = 6
_FIRST_PAUSE = 0.5
_WORK_PER_PAUSE = 8
"""Reporting and saving take longer as the findings grow, so they are kept to a share of the time."""


class Scanner:
    """Scans one memory, again and again. Each scan compares only the claims that no earlier one has.

    What was compared is kept in the user's data folder, so a scan that is stopped goes on where it was, even
    in another process. Any thread may call; scans take turns.
    """

    def __init__(self, address: str) -> None:
        self._name = address
        self._latest: Scan | None = None
        self._searched: Scan | None = None
        """`similar` searches this scan. A scan after a retraction builds no index, so this one stays."""
        self._turn = Lock()

    def scan(
        self,
        rated: RatedGraph,
        progress: Progress = silent,
        report: Callable[[list[Finding]], None] | None = None,
        meaning: Meaning | None = None,
    ) -> list[Finding]:
        """Returns every open finding, best first, including those that models have made.

        `report` is called now and then with the findings so far.
        """
        with self._turn:
            progress("Reading claims", None)
            earlier = self._latest.compared if self._latest else load_scan(self._name)
            scan = Scan(claim_texts(rated.graph, scannable(rated.graph)), earlier)
            self._latest = scan
            if not self._searched or not self._searched.has_all_of(scan):
                self._searched = scan
            settled = SettledFindings(rated.graph).cover
            by_models = stored_findings(self._name, rated.graph)

            def findings() -> list[Finding]:
                return joined(by_models, scan.findings(time.time(), settled, by_meaning=bool(meaning)))

            # A withdrawn claim's words must not stay behind in the reasons.
            is_unsaved = scan.compared.examined != earlier.examined
            due = time.monotonic() + _FIRST_PAUSE
            try:
                for is_long_wait_ahead in _steps(scan, meaning, progress):
                    is_unsaved = True
                    if (started := time.monotonic()) >= due or is_long_wait_ahead:
                        self._save(scan)
                        if report:
                            report(findings())
                        ended = time.monotonic()
                        due = ended + max(_FIRST_PAUSE, _WORK_PER_PAUSE * (ended - started))
            finally:
                if is_unsaved:
                    self._save(scan)
            return findings()

    def scan_stored(self, workspace: Workspace, progress: Progress = silent) -> list[Finding]:
        """Loads and scans the memory, or reuses the saved findings if it is unchanged since last time."""
        fingerprint, now = _fingerprint(workspace.store), time.time()
        if fingerprint and (kept := load_found(self._name, fingerprint)):
            claims = ((ClaimText(key, "", time=said_at), moment) for key, said_at, moment in kept.moments)
            return ranking.ranked(chain(kept.lasting, *(ranking.dated(*each, now) for each in claims)))
        rated = load_memory(workspace, progress)
        findings = self.scan(rated, progress)
        # A write during the scan may or may not show in its findings.
        if fingerprint and self._latest and fingerprint == _fingerprint(workspace.store):
            with suppress(UserError):
                save_found(self._name, fingerprint, _findings_to_save(findings, self._latest, rated.graph))
        return findings

    def similar(self, rated: RatedGraph, row: int, progress: Progress = silent) -> list[tuple[int, float]]:
        """Returns the rows of the standing claims most like this one, each with a likeness from 0 to 1.

        It does not wait for a scan that is under way, but the first call reads every claim.
        """
        graph, is_standing = rated.graph, scannable(rated.graph)
        if not is_standing[row]:
            return []
        scan = self._searched
        if not scan or graph.key(row) not in scan.places:
            scan = self._searched = Scan(claim_texts(graph, is_standing))
        found = scan.similar(graph.key(row), progress)
        rows = [(graph.rows[key], likeness) for key, likeness in found if key in graph.rows]
        return [each for each in rows if is_standing[each[0]]][:SIMILAR_CLAIMS]

    def _save(self, scan: Scan) -> None:
        # A full disk must not cost the findings; the next scan only takes longer.
        with suppress(UserError):
            save_scan(self._name, scan.compared)


def _fingerprint(store: MemoryStore) -> str | None:
    """Returns None where findings also depend on a model's answers, or on facts that lapse with time."""
    return None if store.engine.is_projected or all_answers(store.address) else store.native.fingerprint()


def _findings_to_save(findings: list[Finding], scan: Scan, graph: Graph) -> Found:
    settled = SettledFindings(graph).cover
    moments = [
        (claim.id, claim.time, moment)
        for claim, moment in scan.moments
        if not settled(FindingKind.DATED, (claim.id,))
    ]
    return Found(lasting=[each for each in findings if each.kind is not FindingKind.DATED], moments=moments)


def _steps(scan: Scan, meaning: Meaning | None, progress: Progress) -> Iterator[bool]:
    """Runs the scan piece by piece, and yields after each whether a long wait is ahead."""
    yield from (False for _ in scan.steps(progress))
    if meaning:
        yield True
        yield from (False for _ in scan.steps_by_meaning(meaning.entailment, progress))
