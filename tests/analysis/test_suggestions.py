from collections import defaultdict
from itertools import combinations
from random import Random
from statistics import mean

import pytest

from engramscope.analysis.disputes import open_disputes
from engramscope.analysis.track_records import TrackRecord, TrackRecords, Witness
from engramscope.review.checks.disputes import accepting, suggestions, verdict_requests
from tests.support.correcting import commit, do, statuses, undo
from tests.support.sketch import Sketch

WON = {"resolution_status": "resolved_in_favor_of_source"}


def only_suggestion(sketch):
    rated = sketch.rated()
    ((_, found),) = suggestions(rated)
    return rated.graph.key(found.winner), found.confidence, " ".join(found.reasons)


def pair(first="C", second="C"):
    sketch = Sketch().source("x", first).source("y", second)
    return sketch.claim("a", "x").claim("b", "y").contradiction("b", "a")


def with_verdicts(sketch, right, wrong, count):
    for number in range(count):
        sketch.claim(f"won{number}", right).claim(f"lost{number}", wrong)
        sketch.contradiction(f"won{number}", f"lost{number}", **WON)
    return sketch


def copying_sources(seed, verdicts):
    """Ten fair sources, and ten that mostly repeat one poor guess. No citation gives the copying away."""
    random, sketch, truths, votes = Random(seed), Sketch(), set(), []
    for source in range(20):
        sketch.source(f"s{source}", "F")
    while len(truths) < 150 + verdicts:
        copied, backers = 0 if random.random() < 0.4 else random.randint(1, 3), defaultdict(list)
        for source in random.sample(range(20), 12):
            own = 0 if random.random() < 0.8 else random.randint(1, 3)
            backers[copied if source < 10 and random.random() < 0.95 else own].append(f"s{source}")
        if len(backers) < 2 or 0 not in backers:
            continue
        # Random keys, so that a tie does not fall to the truth.
        keys = {answer: f"{random.getrandbits(48):x}" for answer in sorted(backers)}
        is_settled = len(truths) < verdicts
        for answer, sources in backers.items():
            sketch.claim(keys[answer], *sources, status="retracted" if is_settled and answer else "active")
        for first, second in combinations(keys, 2):
            sketch.contradiction(keys[first], keys[second], **(WON if is_settled and not first else {}))
        truths.add(keys[0])
        most = max(map(len, backers.values()))
        leaders = [answer for answer, sources in backers.items() if len(sources) == most]
        votes.append((0 in leaders) / len(leaders))
    rated = sketch.rated()
    return mean(rated.graph.key(each.winner) in truths for _, each in suggestions(rated)), mean(
        votes[verdicts:]
    )


@pytest.mark.parametrize("seed", range(3))
def test_copying_sources_fool_the_vote_but_not_the_track_records(seed):
    cold, vote = copying_sources(seed, verdicts=0)
    assert cold >= vote
    taught, vote = copying_sources(seed, verdicts=25)
    assert taught >= max(0.85, vote + 0.2)


def test_the_better_letter_wins():
    winner, confidence, reasons = only_suggestion(pair("D", "A"))
    assert (winner, confidence > 0.8) == ("b", True)
    assert "“Source y”, is rated A" in reasons
    assert "no verdicts yet" in reasons


def test_a_tie_goes_to_the_older_claim_and_says_so():
    sketch = Sketch().claim("a").claim("b", ingested_at="2020-01-01T00:00:00Z").contradiction("a", "b")
    assert only_suggestion(sketch) == (
        "b",
        0.475,
        "The evidence is even, so this is only the claim that came first.",
    )
    assert "arbitrary" in only_suggestion(pair())[2]


def test_echoes_cast_one_vote():
    sketch = pair("C", "B")
    for echo in "pqr":
        sketch.source(echo).link(echo, "CITES", "x").link("a", "SOURCED_FROM", echo)
    winner, _, reasons = only_suggestion(sketch)
    assert (winner, "only echo" in reasons) == ("b", True)


def test_sources_that_always_dissent_together_lose_weight():
    sketch = Sketch()
    for source in "uvwxyzpqr":
        sketch.source(source)
    for number in range(40):
        sketch.claim(f"many{number}", *"uvwx").claim(f"few{number}", *"pqr")
        sketch.contradiction(f"many{number}", f"few{number}", resolution_status="acknowledged")
    winner, _, reasons = only_suggestion(sketch.claim("a", *"pqr").claim("b", *"yz").contradiction("a", "b"))
    assert (winner, "may copy one another" in reasons) == ("b", True)


def test_a_claim_that_agrees_with_the_winner_is_not_its_rival():
    sketch = pair("A", "E")
    alone = only_suggestion(sketch)
    assert only_suggestion(sketch.source("z", "A").claim("again", "z").contradiction("again", "b")) == alone


def test_a_source_with_no_record_still_votes():
    sketch = with_verdicts(pair("F", "F").source("poor", "F"), "x", "poor", 3)
    assert only_suggestion(sketch)[0] == "a"
    assert only_suggestion(sketch.source("z", "F").link("b", "SOURCED_FROM", "z"))[0] == "b"


def test_an_agents_record_carries_over_to_its_new_sources():
    sketch = Sketch().source("old-x", agent_id="careless").source("old-y", agent_id="careful")
    sketch.source("x", agent_id="careless").source("y", agent_id="careful")
    sketch.claim("a", "x").claim("b", "y").contradiction("a", "b")
    winner, confidence, reasons = only_suggestion(with_verdicts(sketch, "old-y", "old-x", 4))
    assert (winner, confidence > 0.75) == ("b", True)
    assert "its agent, careless, was right in 0 of 4 verdicts" in reasons


def test_sources_with_one_ref_share_a_scorecard():
    sketch = Sketch().source("x", ref="site").source("x2", ref="site").source("y", agent_id="bot")
    rated = with_verdicts(sketch, "x", "y", 3).rated()
    cards = [(c.name, rated.graph.keys(c.sources), c.record) for c in TrackRecords(rated).scorecards()]
    assert cards == [("bot", ["y"], (0, 3)), ("Source y", ["y"], (0, 3)), ("Source x", ["x", "x2"], (3, 0))]


@pytest.mark.parametrize(
    ("won", "lost", "letter"),
    [(2, 0, None), (3, 0, "B"), (17, 0, "B"), (18, 0, "A"), (2, 1, "C"), (1, 2, "D"), (0, 3, "E")],
)
def test_proposed_letters(won, lost, letter):
    assert TrackRecord(won, lost).proposed_letter == letter


def records(workspace):
    found = TrackRecords(workspace.rated)
    return [found.of(Witness("source", key)) for key in "xy"]


def test_undo_undoes_a_record(memory):
    workspace = pair().into(memory)
    workspace.load()
    do(workspace, "resolve_contradiction", "a", other_id="b", outcome="target_wins")
    assert records(workspace) == [(1, 0), (0, 1)]
    undo(workspace)
    assert records(workspace) == [(0, 0), (0, 0)]


def test_a_closing_or_an_acknowledgement_is_no_verdict(case_file):
    workspace = pair().into(case_file)
    do(workspace, "retract", "b")
    assert (open_disputes(workspace.rated.graph), records(workspace)) == ([], [(0, 0), (0, 0)])
    undo(workspace)
    do(workspace, "resolve_contradiction", "a", other_id="b", outcome="acknowledged")
    assert records(workspace) == [(0, 0), (0, 0)]


def test_a_winner_that_is_retracted_later_earns_nothing(case_file):
    workspace = pair().into(case_file)
    do(workspace, "resolve_contradiction", "b", other_id="a", outcome="other_wins")
    do(workspace, "retract", "a")
    assert records(workspace) == [(0, 0), (0, 1)]


def test_accepting_settles_only_the_confident_and_only_direct_rivals(case_file):
    sketch = pair("A", "E").contradiction("a", "b").claim("far").contradiction("far", "b")
    workspace = sketch.claim("p").claim("q").contradiction("p", "q").into(case_file)
    requests = accepting(workspace.rated.graph, suggestions(workspace.rated), 0.8, reason="Suggested")
    assert len(requests) == 1
    commit(workspace, workspace.preview(requests))
    assert statuses(workspace) == {"b": "retracted"}


def test_acknowledging_covers_each_pair_once():
    graph = pair().contradiction("a", "b").claim("c").contradiction("c", "b").rated().graph
    requests = verdict_requests(graph, open_disputes(graph)[0], None)
    assert [sorted([r.target_id, r.payload["other_id"]]) for r in requests] == [["a", "b"], ["b", "c"]]
    assert {request.payload["outcome"] for request in requests} == {"acknowledged"}


def test_no_lead_rules_out_that_neither_side_is_true():
    assert 0.94 < only_suggestion(with_verdicts(pair("A", "E"), "x", "y", 200))[1] <= 0.95


def test_rejecting_both_sides_lowers_later_confidence(case_file):
    sketch = pair("A", "E").claim("p").claim("q").contradiction("p", "q")
    workspace = sketch.into(case_file)
    before = max(each.confidence for _, each in suggestions(workspace.load()))
    do(workspace, "resolve_contradiction", "p", other_id="q", outcome="neither")
    ((_, after),) = suggestions(workspace.rated)
    assert after.confidence == pytest.approx(before / 0.95 * 19 / 21, abs=0.002)


@pytest.mark.parametrize("share_without_truth", [0.05, 0.2])
def test_the_stated_confidence_is_the_hit_rate(share_without_truth):
    """Three good sources always agree against a poor one, also when all four are wrong."""
    sketch, is_true = Sketch().source("poor"), {}
    for source in "xyz":
        sketch.source(source)
    for number in range(400):
        many, few = f"many{number}", f"few{number}"
        is_true[many] = number % round(1 / share_without_truth) > 0
        if number < 200:
            sketch.claim(many, *"xyz", status="active" if is_true[many] else "retracted")
            verdict = WON if is_true[many] else {"resolution_status": "acknowledged"}
            sketch.claim(few, "poor", status="retracted").contradiction(many, few, **verdict)
        else:
            sketch.claim(many, *"xyz").claim(few, "poor").contradiction(many, few)
    rated = sketch.rated()
    found = [each for _, each in suggestions(rated)]
    hits = mean(is_true[rated.graph.key(each.winner)] for each in found)
    assert mean(each.confidence for each in found) == pytest.approx(hits, abs=0.03)
