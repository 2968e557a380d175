"""What a scan by words finds among the claims of the exported dossiers."""

import time
from collections import defaultdict

from engramscope.analysis.scanned import SettledFindings, claim_texts, scannable
from engramscope.findings.finding import Finding
from engramscope.memory.columns import Rows
from engramscope.memory.graph import Graph
from engramscope.memory.progress import Progress

MOST_SCANNED = 20_000


def findings_by_claim(graph: Graph, claims: Rows, progress: Progress) -> dict[int, list[Finding]] | None:
    """None where there are too many claims to scan."""
    among = graph.mask(claims) & scannable(graph)
    if among.sum() > MOST_SCANNED:
        return None
    found: dict[int, list[Finding]] = defaultdict(list)
    if among.any():
        # It loads SciPy, which start-up need not wait for.
        from engramscope.findings.scan import Scan

        scan = Scan(sorted(claim_texts(graph, among)))
        for _ in scan.steps(progress):
            pass
        for finding in scan.findings(time.time(), SettledFindings(graph).cover):
            for key in finding.ids if finding.is_worthwhile else ():
                found[graph.rows[key]].append(finding)
    return found
