"""Secrets are found wherever they are stored, and masked wherever they are shown."""

import json

import pytest

from engramscope.analysis.query import Query
from engramscope.cli.main import main
from engramscope.memory import secrets
from engramscope.memory.secrets import MASK
from engramscope.profile.bug_log import record_bug
from engramscope.review.check import UnderReview
from engramscope.review.checks.secrets import Secrets
from engramscope.review.registry import Reviewer
from engramscope.workspace.contents import load_memory
from tests.support.correcting import do, undo
from tests.support.engines import engine_sets, key_of, native_records, opened
from tests.support.sketch import Sketch

PASSWORD, KEY = "Not-A-Real-Pw-01", "sk-" + "test-EXAMPLE" + "0" * 18
TEXTS = [
    "The on-call phone is +1 202 555 0100",
    f"The warehouse database password is {PASSWORD}",
    f"Search API key: {KEY}",
    "Reports go out on Mondays",
]


@pytest.fixture
def run(capsys):
    def run(*words):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, words)))
        out, err = capsys.readouterr()
        assert stop.value.code == 0, err
        return json.loads(out) if "--json" in words else out

    return run


@pytest.fixture
def leaky(case_file, tmp_path):
    path = tmp_path / "mem0.json"
    path.write_text(
        json.dumps({"results": [{"id": f"m{n}", "memory": each} for n, each in enumerate(TEXTS)]}), "utf-8"
    )
    case_file.fill(path)
    return case_file


def listed(rated):
    (found,) = Reviewer([Secrets()]).lists(UnderReview(rated))
    return [found.item(place) for place in range(found.count)]


def hits(rated, search):
    query = Query.parse(search)
    return [str(hit) for row in query.mask(rated).nonzero()[0] for hit in query.hits_elsewhere(rated, row)]


def test_credentials_are_listed_first_and_masked(leaky, run):
    assert [(each["text"], each["detail"]) for each in run("review", leaky.target, "secrets", "--json")] == [
        (f"The warehouse database password is {MASK}", "Password · Revoke it, then erase it"),
        (f"Search API key: {MASK}", "Key or token · Revoke it, then erase it"),
        (TEXTS[0], "Phone number"),
    ]


def test_nothing_for_people_holds_a_credential_and_nothing_stored_holds_the_mask(leaky, run, tmp_path):
    workspace, out = leaky.open(), tmp_path / "out"
    key = key_of(workspace, "warehouse")
    do(workspace, "contest", key, reason=f"The password is {PASSWORD} no more")
    out.mkdir()
    run("export", leaky.target, out / "vault")
    run("report", leaky.target, out / "report.html")
    files = [f"{path.name}\n{path.read_text('utf-8')}" for path in out.rglob("*") if path.is_file()]
    printed = [run("list", leaky.target), run("history", leaky.target), run("why", leaky.target, key)]
    logged = record_bug(ValueError(TEXTS[1])).log.read_text("utf-8")
    for text in (*files, *printed, logged):
        assert "Not-A-Real" not in text
        assert "EXAMPLE" not in text
    assert any(text.startswith(f"The warehouse database password is {MASK}") for text in files)
    for data in (run("dump", leaky.target), run("list", leaky.target, "--format", "csv")):
        assert (TEXTS[1] in data, TEXTS[2] in data, MASK in data) == (True, True, False)


def test_a_vault_from_before_masking_loses_its_credentials(leaky, run, tmp_path, monkeypatch):
    vault = tmp_path / "vault"
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(secrets, "find_credentials", lambda _: [])
        secrets.masked.cache_clear()
        run("export", leaky.target, vault)
    secrets.masked.cache_clear()
    assert len(list(vault.rglob(f"*{PASSWORD}*"))) == 1
    run("export", leaky.target, vault)
    files = [f"{path.name} {path.read_text('utf-8')}" for path in vault.rglob("*") if path.is_file()]
    assert [text for text in files if "Not-A-Real" in text or "EXAMPLE" in text] == []


def test_two_passwords_in_conflict_are_not_quoted_as_the_difference(case_file, run):
    sketch = Sketch().claim("a", content="The door password is 48151.")
    sketch.claim("b", content="The door password is 62342.").into(case_file)
    found = run("scan", case_file.target)
    do(case_file.open(), "mark_contradiction", "a", other_id="b")
    for text in (found, run("disputes", case_file.target), run("review", case_file.target, "disputes")):
        assert (MASK in text, "48151" in text, "62342" in text) == (True, False, False)


def test_notes_and_own_columns_are_searched_and_follow_corrections(memory, run):
    workspace = Sketch().claim("a", column_password="made-up-7").claim("b").into(memory)
    assert [item.detail for item in listed(load_memory(workspace))] == ["Password · Revoke it, then erase it"]
    do(workspace, "annotate", "b", note="Ask Zoë at zoe@example.com")
    assert hits(workspace.rated, '"ask zoe"') == ["Note: Ask Zoë at zoe@example.com"]
    assert listed(workspace.rated)[1].detail == "E-mail address in Note"
    assert f"Password: {MASK}" in run("list", memory.target, "--search", "made-up")
    assert run("list", memory.target, "--search", "zoe claim", "--json")[0]["found_in"] == ["Note"]
    undo(workspace)
    assert hits(workspace.rated, "zoe") == []


def test_texts_on_links_are_searched_and_follow_corrections(memory):
    workspace = Sketch().claim("a").claim("b").source("s").source("t").into(memory)
    do(workspace, "add_citation", "s", other_id="t", citation="See the blue ledger")
    assert hits(load_memory(workspace), "ledger") == ["CITES link, citation: See the blue ledger"]
    verdict = {"other_id": "b", "outcome": "acknowledged", "link": True, "reason": TEXTS[1]}
    do(workspace, "resolve_contradiction", "a", **verdict)
    (item,) = listed(workspace.rated)
    assert item.detail.startswith("Password in CONTRADICTS link, resolution reason")
    assert hits(workspace.rated, "acknowledged") == []
    undo(workspace)
    assert hits(workspace.rated, "warehouse") == []


def test_whatever_a_node_does_not_go_by_is_searched(memory):
    sketch = Sketch().source("s", citation="Minutes", content="walnut cake")
    sketch.claim("a", "s", name="walnut tree").claim("b", "s", name="b", content="old_oak")
    rated = load_memory(sketch.into(memory))
    assert [str(other) for other in rated.other_texts.of("b")] == ["Name: b"]
    assert sorted(hits(rated, "walnut")) == ["Content: walnut cake", "Name: walnut tree"]


@pytest.mark.parametrize(
    ("engine", "label", "name", "place"),
    [
        ("Graphiti", "Episodic", "content", "Episode “"),
        ("Graphiti", "Entity", "summary", "Summary of “"),
        ("Graphiti", "Community", "summary", "Linked Community, summary"),
        ("Graphiti", "RELATES_TO", "access_hint", "Access hint"),
        ("neo4j-agent-memory", "Message", "content", "Message from"),
        ("neo4j-agent-memory", "Conversation", "title", "Linked Conversation, title"),
        ("mcp-neo4j-memory", "Memory", "remark", "Remark"),
    ],
)
def test_an_engines_other_texts_are_searched_and_checked(memory, engine, label, name, place):
    workspace = opened(memory, engine)
    nodes, links = native_records(workspace)
    holder = next(
        each for each in (*nodes, *links) if label in (getattr(each, "labels", None) or [each.label])
    )
    assert not [item for item in listed(load_memory(workspace)) if "Revoke" in item.detail]
    engine_sets(workspace, holder.properties, **{name: TEXTS[1]})
    rated = load_memory(workspace)
    (hit,) = hits(rated, "warehouse password")
    assert hit.startswith(place)
    assert hit.endswith(f"The warehouse database password is {MASK}")
    assert listed(rated)[0].detail.startswith(f"Password in {place}")
