"""Independence has to be shown: one speaker or one page never confirms itself."""

import pytest

from engramscope.analysis.origins import origins
from engramscope.analysis.track_records import witness_of
from engramscope.memory.origin_keys import UNNAMED
from tests.support.correcting import do
from tests.support.sketch import THEN, Sketch


def told_by(name, values):
    sketch = Sketch()
    for number, value in enumerate(values):
        sketch.source(f"s{number}", **{"citation": "", name: value})
    return sketch.claim("a", *(f"s{number}" for number in range(len(values)))).rated()


def episodes(*descriptions):
    common = {"group_id": "g", "valid_at": THEN}
    sketch = Sketch()
    for key in ("ann", "acme"):
        sketch.node(key, ["Entity"], uuid=key, name=key, summary="", group_id="g")
    keys = [f"e{number}" for number in range(len(descriptions))]
    for key, description in zip(keys, descriptions, strict=True):
        said = {"content": "Ann works at Acme.", "source": "message", "source_description": description}
        sketch.node(key, ["Episodic"], uuid=key, name=f"note {key}", entity_edges=["a"], **said, **common)
    fact = {"name": "WORKS_AT", "fact": "Ann works at Acme.", "episodes": keys}
    return sketch.link("ann", "RELATES_TO", "acme", uuid="a", **fact, **common)


def grade(rated, key="a"):
    return rated.grade(rated.graph.rows[key])


@pytest.mark.parametrize("name", ["ref", "citation"])
@pytest.mark.parametrize(
    "spellings",
    [
        ["https://x.example/a", "https://x.example/a?utm=1", "https://x.example/a#top"],
        ["http://x.example/a/", "https://WWW.X.example:443/a", "https://m.x.example/b/../%61/index.html"],
        ["example.com/a", "https://example.com/a/amp", "https://example.com//a;jsessionid=7"],
        ["/a", "/a?utm=1", "/a#top"],
        ["notes/plan.md", "./notes/plan.md#L3", "notes\\Plan.md:12"],
        ["doc:handbook", "DOC:Handbook", "doc:handbook#leave"],
        ["", " ", ""],
    ],
)
def test_one_work_however_it_is_spelled_is_one_witness(name, spellings):
    assert grade(told_by(name, spellings)) == "C3"


@pytest.mark.parametrize(
    "refs",
    [
        ["https://x.example/a", "https://y.example/a", "https://x.example/b"],
        ["ticket #1", "ticket #2", "PR#3"],
        ["a/plan.md", "b/plan.md", "doc:plan"],
    ],
)
def test_different_works_corroborate(refs):
    assert grade(told_by("ref", refs)) == "C1"


def test_a_page_has_one_track_record():
    graph = told_by("ref", ["https://x.example/a", "https://x.example/a?utm=1"]).graph
    assert witness_of(graph, graph.rows["s0"]) == witness_of(graph, graph.rows["s1"])


def test_sources_that_say_nothing_of_themselves_are_one_origin():
    assert [each.name for each in origins(told_by("ref", ["", ""]).graph)] == [UNNAMED]


@pytest.mark.parametrize(
    ("descriptions", "speaker"),
    [
        (["", "", " "], UNNAMED),
        (["1", "#2", ""], UNNAMED),
        (["chat turn 1", "chat turn 2", "chat turn 10"], "chat turn"),
        (["chat", "chat (2)", "chat_3"], "chat"),
        (["msg1", "msg 95601eba-cdea-4b26-b2a5-68c19be084e5", "msg-9f3a7c"], "msg"),
        (["call 2026-03-01T09:00:00Z", "call, 8 May 2026", "call 1:56 pm, Monday 3rd June"], "call"),
        (["https://x.example/a", "https://x.example/a?utm=1", "https://x.example/a#top"], "x.example/a"),
    ],
)
def test_episodes_of_one_speaker_are_one_witness_and_one_origin(case_file, descriptions, speaker):
    workspace = episodes(*descriptions).into(case_file)
    assert grade(workspace.load()) == "F3"
    assert [each.key for each in origins(workspace.rated.graph)] == [f"agent:{speaker}"]
    do(workspace, "rate_origin", f"agent:{speaker}", reliability="B")
    assert grade(workspace.rated) == "B3"


def test_episodes_of_different_speakers_corroborate(case_file):
    assert grade(episodes("runbook", "support chat 7", "lab notes").into(case_file).load()) == "F1"


@pytest.mark.parametrize(
    ("descriptions", "narrow", "speaker"),
    [
        (["chat: 1", "chat: 2"], "agent:chat: 1", "agent:chat"),
        (["", ""], "source:note e0", f"agent:{UNNAMED}"),
    ],
)
def test_a_grade_of_one_description_outranks_its_speakers(case_file, descriptions, narrow, speaker):
    """These are the keys under which version 0.2 stored its grades."""
    workspace = episodes(*descriptions).into(case_file)
    do(workspace, "rate_origin", narrow, reliability="A")
    do(workspace, "rate_origin", speaker, reliability="D")
    rated = workspace.load()
    assert [grade(rated, key) for key in ("e0", "e1")] == ["A", "D"]
    assert {each.key: each.reliability for each in origins(rated.graph)} == {narrow: "A", speaker: "D"}
