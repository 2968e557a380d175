import cProfile
import pstats

import pytest

from engramscope.memory.errors import Cancelled
from tests.support.correcting import commit, request, statuses
from tests.support.sketch import Sketch

pytestmark = pytest.mark.slow

CLAIMS = [f"c{number}" for number in range(10_000)]


@pytest.mark.long
def test_ten_thousand_claims_are_one_step_or_none(memory):
    sketch = Sketch().source("source")
    for key in CLAIMS:
        sketch.claim(key, "source")
    workspace = sketch.derived("pattern", *CLAIMS).into(memory)
    preview = workspace.preview([request("retract", key, withhold=True) for key in CLAIMS])

    def cancel_halfway(stage, fraction):
        if stage == "Writing records" and fraction > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        workspace.commit(preview, cancel_halfway)
    assert (statuses(workspace), memory.journal_actions()) == ({}, [])

    assert commit(workspace, preview).summary == "Retract 10,000 claims, and withhold 10,001 texts"
    assert statuses(workspace) == {"pattern": "dissolved", **dict.fromkeys(CLAIMS, "retracted")}
    assert memory.journal_actions() == ["retract"]


@pytest.mark.parametrize("crowd", ["sources", "rivals", "concepts", "withheld afterwards"])
@pytest.mark.long
def test_the_work_grows_no_faster_than_a_crowd_around_one_node(case_file, crowd):
    def calls_to_preview(size):
        keys, sketch = CLAIMS[:size], Sketch().claim("hub")
        requests = [request("retract", key, withhold=True) for key in keys]
        for key in keys:
            if crowd == "sources":
                sketch.source(key).link("hub", "SOURCED_FROM", key)
            else:
                sketch.claim(key, status="retracted" if crowd == "withheld afterwards" else "active")
                sketch.contradiction("hub", key).derived(f"over {key}", "pattern")
        if crowd == "rivals":
            requests = [
                request("resolve_contradiction", "hub", other_id=k, outcome="target_wins") for k in keys
            ]
        case_file.clear()
        workspace = sketch.derived("pattern", *keys, status="dissolved").into(case_file)
        with cProfile.Profile() as profile:
            assert not workspace.preview(requests).refusals
        return pstats.Stats(profile).total_calls

    assert calls_to_preview(400) < 4.5 * calls_to_preview(100)
