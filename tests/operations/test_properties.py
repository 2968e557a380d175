"""What has to hold after any sequence of corrections, on generated graphs."""

import json
import random
from collections import Counter

import pytest

from engramscope.corrections.actions import ACTIONS
from engramscope.engines.engramcp import ENGRAMCP
from engramscope.memory.errors import UserError
from engramscope.memory.vocabulary import Kind
from tests.support.correcting import grades, request, undo
from tests.support.effort import examples
from tests.support.memories import CaseFileMemory
from tests.support.rules import CLAIM_STATUSES, DERIVED_STATUSES, Dumped
from tests.support.sketch import Sketch

pytestmark = pytest.mark.slow

STEPS = 14
STATUS_ACTIONS = ["contest", "retract", "reinstate"]


def seeds(memory):
    for seed in range(examples(2, 15 if isinstance(memory, CaseFileMemory) else 2)):
        print(f"seed {seed}")
        memory.clear()
        yield random.Random(seed)


def random_memory(dice, *, disobedient=False):
    """Small, so that corrections keep meeting each other. Citations and derivations may form cycles."""
    sources, claims, derived, entities = ([f"{x}{n}" for n in range(4)] for x in "scde")
    sketch = Sketch()

    def status(*words):
        return {"status": dice.choice(words)} if disobedient and dice.random() < 0.3 else {}

    for key in sources:
        who = dice.choice([{}, {"ref": "x"}, {"agent_id": "scout"}, {"agent_id": "scout", "citation": None}])
        sketch.source(key, dice.choice("ABCDEF"), **who, **status("retracted"))
    for key in claims:
        chosen = dice.choices(sources, k=dice.randint(0, 3))
        sketch.claim(key, *chosen, kind=Kind(dice.randrange(5)), **status("contested", "retracted"))
    for place, key in enumerate(derived):
        lower = claims + (derived if dice.random() < 0.2 else derived[:place])
        grounds = dice.sample(lower, dice.randint(1, 2))
        sketch.derived(key, *grounds, kind=Kind(dice.randint(5, 7)), **status("contested", "dissolved"))
    for key in entities:
        sketch.entity(key)
    for _ in range(3):
        sketch.link(dice.choice(sources), dice.choice(["CITES", "CITE"]), dice.choice(sources))
        sketch.contradiction(*dice.sample(claims, 2))
        sketch.link(dice.choice(claims), "CONCERNS", dice.choice(entities))
        sketch.link(
            dice.choice(entities), dice.choice(["POSSIBLY_SAME_AS", "SUPPORTS"]), dice.choice(entities)
        )
    return sketch


def random_request(dice, dumped):
    # Ids are random for new nodes, so they are put in an order that the seed decides.
    def pick(keys):
        ordered = sorted(
            keys, key=lambda key: (dumped.nodes[key]["created_at"], dumped.nodes[key].get("name", key))
        )
        return dice.choice(ordered)

    claims, derived, entities = map(dumped.having, (CLAIM_STATUSES, DERIVED_STATUSES, (None,)))
    sources = [key for key, labels in dumped.labels.items() if "Source" in labels]
    rivals = sorted((start, end) for start, label, end, _ in dumped.links if label == "CONTRADICTS")
    first, second = dice.sample(dice.choice(rivals), 2) if rivals else (pick(claims), pick(claims))
    words, withhold = f"Text {dice.random()}", dice.random() < 0.4
    verdict = {
        "outcome": dice.choice(["target_wins", "other_wins", "acknowledged", "neither"]),
        "link": dice.random() < 0.5,
        "loser": dice.choice(["retract", "contest", "keep"]),
    }
    new_kind = {"new_type": str(Kind(dice.randrange(10))), "occurred_at": "2026-04-01", "entity_type": "file"}
    fallen = [key for key in dumped.nodes if dumped.status(key) not in (None, "active")]
    options = {
        "contest": (claims + derived, {}),
        "retract": (claims + derived + sources, {"withhold": withhold}),
        "reinstate": (fallen or claims, {}),
        "annotate": (dumped.nodes, {"note": words}),
        "rate_source": (sources, {"reliability": dice.choice("ABCDEF")}),
        "rate_origin": (sources, {"reliability": dice.choice("ABCDEF")}),
        "supersede": (claims, {"other_id": pick(claims), "withhold": withhold}),
        "merge_claims": (claims, {"merge_with": [pick(claims)]}),
        "dismiss_finding": (claims, {"kind": "repeat", "other_ids": [pick(claims)]}),
        "apply_cascade": (claims + derived, {"withhold": withhold}),
        "resolve_contradiction": ([first], {"other_id": second, "withhold": withhold, **verdict}),
        "mark_contradiction": (claims, {"other_id": pick(claims)}),
        "merge_entities": (entities, {"merge_with": pick(entities)}),
        "split_entity": (entities, {"split_into": [words, f"{words} too"][: dice.randint(1, 2)]}),
        "dismiss_duplicate": (entities, {"other_id": pick(entities)}),
        "reclassify": (claims + derived + entities, new_kind),
        "add_claim": (claims, {"content": words}),
        "replace": (claims, {"content": words, "withhold": withhold, "keep_sources": dice.random() < 0.5}),
        "rename_entity": (entities, {"name": words}),
        "move_claim": (claims, {"other_id": pick(entities)}),
        "add_citation": (sources, {"other_id": pick(sources)}),
        "add_source": (claims, {"confidence_hint": dice.choice("ABCDEF")}),
        "add_entity": (entities, {"name": words, "entity_type": "person"}),
        "add_link": (claims, {"other_id": pick(entities), "type": "CONCERNS"}),
    }
    action = dice.choice([*(name for name in ACTIONS if not ENGRAMCP.why_not(name)), *STATUS_ACTIONS * 4])
    keys, payload = options[action]
    if action == "rate_origin":
        return request(action, dice.choice(["agent:scout", "source:Source s1"]), **payload)
    return request(action, words if action in ("add_claim", "add_entity") else pick(keys), **payload)


def random_step(dice, workspace, dumped):
    requests = [random_request(dice, dumped) for _ in range(dice.choice([1, 1, 1, 3]))]
    return workspace.preview(requests, skip_rejected=True), requests


def view(rated):
    graph, links = rated.graph, rated.graph.links
    nodes = {key: (rated.summary(row), rated.ratings.independent[row]) for key, row in graph.rows.items()}
    return nodes, Counter(
        zip(graph.keys(links.start), links.label, graph.keys(links.end), links.resolution, strict=True)
    )


def write_and_check(workspace, preview, *, obedient=True):
    """Commit, check all that must hold after any step, and return the new state."""
    before = workspace.rated
    assert workspace.commit(preview).verified
    patched, fresh = workspace.rated, type(workspace)(workspace.store).load()
    assert view(patched) == view(fresh)

    def standing(rated):
        words = {key: rated.graph.status(row).word for key, row in rated.graph.rows.items()}
        return {key: (grade or None, (words[key] or "active")) for key, grade in grades(rated).items()}

    promised = standing(before)
    for effect in (each for each in preview.effects if each.kind != "Record"):
        assert promised.get(effect.id, (None,))[0] == effect.rating_before
        promised[effect.id] = (effect.rating_after, effect.status_after or "active")
        if "removed" in effect.remarks:
            del promised[effect.id]
    assert promised == standing(fresh)

    dumped = Dumped(workspace.dump())
    dumped.assert_engramcp_can_read_it()
    if obedient:
        dumped.assert_obeys_the_cascade()
    return dumped


def assert_no_link_is_lost(before, after, asked):
    origin = dict.fromkeys(after.nodes.keys() ^ before.nodes.keys(), asked.target_id)

    def traced(dumped):
        links = (
            (origin.get(s, s), label, origin.get(e, e), json.dumps(p)) for s, label, e, p in dumped.links
        )
        # A merge answers the question that such a link asked.
        return Counter(
            link for link in links if link[:3] != (asked.target_id, "POSSIBLY_SAME_AS", asked.target_id)
        )

    assert not traced(before) - traced(after)


def correct_at_random(dice, workspace, *, obedient=True):
    dumped = Dumped(workspace.dump())
    for _ in range(STEPS):
        preview, requests = random_step(dice, workspace, dumped)
        if not preview.changeset.changes:
            continue
        counts, before = view(workspace.rated)[0], dumped
        dumped = write_and_check(workspace, preview, obedient=obedient)
        if preview.changeset.action == "retract":
            assert all(count <= counts[key][1] for key, (_, count) in view(workspace.rated)[0].items())
        if len(requests) == 1 and requests[0].action in ("merge_entities", "split_entity"):
            assert_no_link_is_lost(before, dumped, requests[0])
    return [entry.sequence for entry in workspace.journal().entries]


@pytest.mark.parametrize("disobedient", [False, True], ids=["obedient", "disobedient"])
def test_undoing_everything_restores_the_dump(memory, disobedient):
    for dice in seeds(memory):
        workspace = random_memory(dice, disobedient=disobedient).into(memory)
        before = memory.dump()
        for _ in correct_at_random(dice, workspace, obedient=not disobedient):
            write_and_check(workspace, workspace.preview_undo(), obedient=not disobedient)
        assert memory.dump() == before


def reverse_what_can_be(dice, workspace, plan, steps):
    """Reverse the steps in random order until all the rest are blocked, and return those that were."""
    waiting, done = list(steps), []
    while waiting:
        for step in dice.sample(waiting, len(waiting)):
            try:
                preview = plan(step)
            except UserError as error:
                assert str(error).endswith(" first."), error  # noqa: PT017
                continue
            write_and_check(workspace, preview)
            waiting.remove(step)
            done.append(step)
            break
        else:
            break
    return done


def test_undoing_in_any_order_obeys_the_rules_and_restores_the_dump(memory):
    for dice in seeds(memory):
        workspace = random_memory(dice).into(memory)
        before = memory.dump()
        steps = correct_at_random(dice, workspace)
        undone = reverse_what_can_be(dice, workspace, workspace.preview_undo, steps)
        if sorted(undone) != steps:
            # Steps that cancel out let an earlier one be undone from under them, which then has to return.
            for step in reversed(undone):
                write_and_check(workspace, workspace.preview_redo(step))
            for step in reversed(steps):
                write_and_check(workspace, workspace.preview_undo(step))
        assert memory.dump() == before

        redone = reverse_what_can_be(dice, workspace, workspace.preview_redo, steps[: STEPS // 2])
        for _ in redone:
            undo(workspace)
        assert memory.dump() == before
