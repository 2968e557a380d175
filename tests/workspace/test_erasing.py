"""Erasing a secret and a person, in what each of the four engines wrote."""

import io
import json
import os
import re
from pathlib import Path

import numpy as np
import pytest

from engramscope.cli.main import main
from engramscope.engines.protocol import Stale
from engramscope.findings.finding import FindingKind
from engramscope.memory.erased import Digests, WordFinder
from engramscope.memory.errors import UserError
from engramscope.memory.progress import silent
from engramscope.memory.values import encode
from engramscope.memory.vocabulary import Family
from engramscope.operations.erase import PASSAGE_TO_CHECK, ErasureRequest, commit_erasure, plan_erasure
from engramscope.profile.bug_log import record_bug
from engramscope.profile.layouts import Layout, load_layout, save_layout
from engramscope.profile.settings import View, editing_settings
from engramscope.wiki import Citation, CitedParagraph, WriteUp, check_vault
from engramscope.workspace.erasing import erase, write_receipt
from engramscope.workspace.mirror import Mirror
from engramscope.workspace.model_scan.answers import Answer, Answers, mark_of
from engramscope.workspace.scanning import Scanner
from tests.engines.test_users import TALKS, engine_adds, preference, preferences_of
from tests.support.correcting import commit, do, redo, request, statuses, undo
from tests.support.engines import ENGINES, engine_sets, key_of, keys_of, native, native_records, opened
from tests.support.memories import DATA
from tests.wiki.memories import export, files_by_id

SECRET = 'zq7Kx"9wVt3mPb5Rr8Yd2Lc6Hn4Gf1Js0Ae'
PERSON = "Zoë Qarsten"
TRACES = re.compile("zq7kx|9wvt3|qarsten", re.IGNORECASE)
STORIES = {
    **{name: (file, "platinum", "Pelagar Oil", "PostRelay") for name, file in ENGINES.items()},
    "EngraMCP": (DATA / "engram-written.jsonl", "doubles", "Harbor Payments", "Les sauvegardes"),
}
"""The recording, the words that become the secret and the person, and those of an unrelated claim."""


def planted(memory, engine):
    file, secret, person, _ = STORIES[engine]
    lines = [json.loads(line) for line in file.read_text("utf-8").splitlines()]

    def plant(found):
        if isinstance(found, dict):
            return {name: plant(value) for name, value in found.items()}
        if isinstance(found, list):
            return list(map(plant, found))
        if not isinstance(found, str):
            return found
        if found.startswith("{"):
            return json.dumps(plant(json.loads(found)))
        return found.replace(secret, SECRET).replace(person, PERSON).replace(person.lower(), PERSON.lower())

    path = memory.folder / "planted.jsonl"
    path.write_text("\n".join(json.dumps(plant(line)) for line in lines), "utf-8")
    memory.fill(path)
    path.unlink()
    return memory.open()


def erased(workspace, *, ids=(), texts=(), edits=None):
    preview = plan_erasure(workspace.store, ErasureRequest(ids, texts, edits or {}), silent)
    receipt = erase(workspace.store, preview, "tester", f"Asked by {PERSON}")
    assert receipt.left == {}
    return receipt


def stored_text(memory):
    """Every byte of a case file, or every property on a server, the journal's included."""
    if hasattr(memory, "path"):
        return "".join(file.read_bytes().decode(errors="replace") for file in memory.folder.glob("case.*"))
    every = "MATCH (n) RETURN properties(n) AS p UNION ALL MATCH ()-[r]->() RETURN properties(r) AS p"
    return repr(memory.server.run(every))


def own_files():
    files = (file for file in Path(os.environ["ENGRAMSCOPE_HOME"]).rglob("*") if file.is_file())
    return "".join(file.name + file.read_bytes().decode(errors="replace") for file in files)


@pytest.mark.parametrize(
    ("memory", "engine"),
    [
        # On Neo4j the short run takes Graphiti, which keeps words in nodes, in links and in passages.
        pytest.param(
            store, engine, marks=[pytest.mark.long] if store == "neo4j" and engine != "Graphiti" else []
        )
        for store in ("case_file", "neo4j")
        for engine in STORIES
    ],
    indirect=["memory"],
)
def test_a_secret_and_a_person_leave_no_trace(memory, engine):
    workspace = planted(memory, engine)
    unrelated = keys_of(workspace, STORIES[engine][3])[0]
    earlier = do(workspace, "retract", unrelated)
    leaks, about_her = keys_of(workspace, SECRET), keys_of(workspace, PERSON)
    do(workspace, "annotate", leaks[0], note=f"The key {SECRET} of {PERSON}")
    undo(workspace, do(workspace, "contest", leaks[0]).sequence)
    contest = workspace.journal().entries[-2]
    hiding = do(workspace, "retract", leaks[-1], reason=f"It leaks {SECRET}", withhold=True)
    hers = do(workspace, "retract", about_her[0])
    Scanner(workspace.store.address).scan(workspace.load())
    record_bug(ValueError(SECRET))
    with editing_settings() as settings:
        view = View.model_validate({"filters": {"search": PERSON}})
        settings.of(workspace.store.address).saved_views[f"About {PERSON}"] = view
    assert TRACES.search(stored_text(memory))
    assert TRACES.search(own_files())

    receipt = erased(workspace, ids=keys_of(workspace, PERSON, Family.ENTITY), texts=[SECRET])
    write_receipt(workspace.store, receipt)

    assert not TRACES.search(stored_text(memory) + own_files())
    assert receipt.erased["entity"]
    assert receipt.erased["journal entry"]
    assert about_her[0] not in workspace.load().graph.rows
    for step in (receipt.entry, hers):
        with pytest.raises(UserError, match="eras"):
            workspace.preview_undo(step.sequence)
    assert workspace.journal().next_to_undo().id == hiding.id
    undo(workspace, earlier.sequence)
    assert unrelated not in statuses(workspace)
    undo(workspace, hiding.sequence)
    redo(workspace, contest.sequence)
    assert "contested" in {statuses(workspace).get(key) for key in keys_of(workspace, "(erased)")}
    assert not TRACES.search(stored_text(memory))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_name_is_erased_from_merged_and_corrected_records_which_then_undo(case_file, engine):
    workspace = opened(case_file, engine)
    survivor, duplicate = (key_of(workspace, name, Family.ENTITY) for name in ("Quillon Freight", "QF Ltd"))
    steps = [
        do(workspace, "contest", keys_of(workspace, "QF Ltd")[0]),
        do(workspace, "merge_entities", survivor, merge_with=duplicate),
        do(workspace, "retract", keys_of(workspace, "Tarn")[0]),
    ]
    size = len(workspace.load().graph)
    erased(workspace, texts=["QF Ltd", "Quillon Freight", "Tarn", "Marrow"])
    assert len(workspace.load().graph) == size
    for step in reversed(steps):
        undo(workspace, step.sequence)
    assert statuses(workspace) == {}
    assert not re.search("qf ltd|quillon freight|tarn", stored_text(case_file), re.IGNORECASE)


def test_only_the_embeddings_of_changed_text_go(case_file):
    workspace = planted(case_file, "Graphiti")
    erased(workspace, texts=[SECRET])
    nodes, links = native_records(workspace)
    facts = [link.properties for link in links if "fact" in link.properties]
    assert [fact["fact"] for fact in facts if "fact_embedding" not in fact] == [
        "LedgerOne holds a (erased) certificate from Vexmoor Audit."
    ]
    assert all("name_embedding" in node.properties for node in nodes if "Entity" in node.labels)


def test_a_namesake_in_another_tenant_stays_as_it_is(case_file):
    workspace = planted(case_file, "Graphiti")
    key = keys_of(workspace, PERSON, Family.ENTITY)[0]
    tenant = workspace.nodes([key])[key].tenant

    def others():
        found = (each.properties for records in native_records(workspace) for each in records)
        return sorted(encode(each) for each in found if each["group_id"] != tenant)

    before = others()
    erased(workspace, ids=[key])
    assert others() == before
    assert PERSON in "".join(before)
    assert not keys_of(case_file.open(tenant=tenant), PERSON)


def test_another_entity_keeps_the_same_observation(case_file, tmp_path):
    people = [("Mara", ["Vegan", "Lives in a small flat"]), ("Mara Lind", ["Vegan", "Lives in a small flat"])]
    rows = [
        {"type": "entity", "name": name, "entityType": "person", "observations": said}
        for name, said in people
    ]
    (tmp_path / "memory.jsonl").write_text("\n".join(map(json.dumps, rows)), "utf-8")
    case_file.fill(tmp_path / "memory.jsonl")
    workspace = case_file.open()
    graph = workspace.load().graph
    erased(workspace, ids=[key for key, row in graph.rows.items() if graph.text(row) == "Mara"])
    graph = workspace.load().graph
    left = [graph.text(row) for row in range(len(graph)) if graph.family(row) is not Family.SOURCE]
    assert sorted(left) == ["Mara Lind", "Mara Lind: Lives in a small flat", "Mara Lind: Vegan"]
    assert Digests(graph.records.values()).scrub("Mara met Mara Lind") == "(erased) met Mara Lind"


def test_a_passage_in_other_words_is_offered_and_edited(case_file):
    workspace = opened(case_file, "Graphiti")
    key = key_of(workspace, "platinum")
    episode = native(workspace, uuid=key)["episodes"][0]
    engine_sets(workspace, {"uuid": episode}, content="Good morning. The auditors gave it their top medal.")
    (place,) = plan_erasure(workspace.store, ErasureRequest([key]), silent).to_check
    assert place.kind == PASSAGE_TO_CHECK
    erased(workspace, ids=[key], edits={place.text: "Good morning."})
    assert native(workspace, uuid=episode)["content"].strip() == "Good morning."
    assert not re.search("medal|platinum certificate", stored_text(case_file))


def test_text_that_only_the_journal_holds_is_erased_and_an_open_preview_is_refused(case_file):
    workspace = planted(case_file, "EngraMCP")
    source = keys_of(workspace, "", Family.SOURCE)[0]
    undo(workspace, do(workspace, "annotate", source, note="The PIN is 80417733.").sequence)
    mirror, open_preview = Mirror(workspace.store), workspace.preview_redo()
    mirror.current()
    erased(case_file.open(), texts=["80417733", SECRET])
    with pytest.raises(Stale):
        workspace.commit(open_preview)
    assert not TRACES.search(" ".join(mirror.current().graph.nodes.text).replace(PERSON, ""))
    redo(workspace)
    assert "The PIN is (erased)." in case_file.stored(source)["annotations"][0]
    assert "80417733" not in stored_text(case_file)


def test_a_place_that_the_preview_did_not_show_stops_the_erasure(case_file):
    workspace = planted(case_file, "EngraMCP")
    preview = plan_erasure(workspace.store, ErasureRequest(texts=[SECRET]), silent)
    commit(workspace, workspace.preview([request("annotate", key_of(workspace, "Checkout"), note=SECRET)]))
    before = case_file.dump()
    with pytest.raises(Stale):
        erase(workspace.store, preview, "tester", "")
    assert case_file.dump() == before


def test_the_next_opening_finishes_a_run_that_was_killed(case_file):
    workspace = planted(case_file, "EngraMCP")
    case_file.sql("PRAGMA journal_mode = WAL")
    record_bug(ValueError(SECRET))
    preview = plan_erasure(workspace.store, ErasureRequest(texts=[SECRET]), silent)
    commit_erasure(workspace.store, preview, "tester", "", silent)
    assert "zq7Kx" in own_files()
    case_file.open()
    assert "zq7Kx" not in stored_text(case_file) + own_files()


def test_digests_find_what_was_erased(case_file):
    workspace = planted(case_file, "EngraMCP")
    key = keys_of(workspace, PERSON, Family.ENTITY)[0]
    erased(workspace, ids=[key], texts=[SECRET])
    digests = Digests(workspace.load().graph.records.values())
    assert digests.is_gone(key)
    assert not digests.is_gone("another")
    assert digests.scrub(f"x{SECRET}y, says {PERSON}") == "x(erased)y, says (erased)"
    assert digests.scrub("Zoë Lind") == "Zoë Lind"


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Retract “The key is zq7Kx…”", "Retract “The key is (erased)”"),
        ("ask ZOE_QARSTEN, or Will, who will come", "ask (erased), or (erased), who will come"),
        (f"see {json.dumps(json.dumps(SECRET))}", 'see "\\"(erased)\\""'),
        ("Willow and Zoë", "Willow and Zoë"),
    ],
)
def test_other_spellings_are_found(text, left):
    assert WordFinder([SECRET], [PERSON, "Will"]).scrub(text) == left


def test_the_command_asks_first_reads_standard_input_and_prints_no_secret(case_file, capsys, monkeypatch):
    planted(case_file, "Graphiti")

    def run(*words):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"{SECRET}\r\n".encode())))
        with pytest.raises(SystemExit) as ending:
            main(["erase", case_file.target, "--text", "-", *words])
        out = capsys.readouterr().out
        assert "zq7Kx" not in out
        return ending.value.code, out

    before = case_file.dump()
    assert run()[0] == 1
    assert run("--json") == (1, "")  # The places to confirm must not vanish into a pipe.
    assert json.loads(run("--dry-run", "--json")[1])["counts"]["embedding"] == 1
    assert case_file.dump() == before
    code, out = run("--yes", "--json", "--reason", "Ticket <7>")
    page = Path(json.loads(out)["receipt"]).read_text("utf-8")
    assert code == 0
    assert "Ticket &lt;7&gt;" in page
    assert "Backups" in page
    assert "does not hold" in run("--yes")[1]


@pytest.mark.parametrize("engine", ["EngraMCP", "mcp-neo4j-memory"])
def test_the_next_export_takes_it_out_of_a_vault_and_keeps_the_users_notes(case_file, engine, tmp_path):
    workspace, vault = planted(case_file, engine), tmp_path / "vault"
    people, leak = keys_of(workspace, PERSON, Family.ENTITY), keys_of(workspace, SECRET)[0]
    cited = (
        CitedParagraph("It begins with zq7kx.", (Citation.of(leak, workspace.nodes([leak])[leak].text),)),
    )
    export(workspace, vault, name="Other", write_up=WriteUp("tiny", ("Keys",), cited, cited, 1, 1))
    export(workspace, vault)
    for key in (people[0], leak):
        with files_by_id(vault)[key].open("a", encoding="utf-8") as page:
            page.write(f"My own note on {PERSON}.\n")
    erased(workspace, ids=people, texts=[SECRET])
    export(workspace, vault)
    files = {file.name: file.read_text("utf-8") for file in vault.rglob("*") if file.is_file()}
    assert [name for name, text in files.items() if TRACES.search(name + text)] == []
    assert "".join(files.values()).count("My own note on (erased).") == 2
    assert [each.problem for each in check_vault(vault)] == []
    assert export(workspace, vault).written == 0


def test_the_next_sync_takes_it_out_of_cognee_from_any_computer(case_file, cognee, monkeypatch, tmp_path):
    workspace = planted(case_file, "EngraMCP")

    def sync():
        with pytest.raises(SystemExit, match="0"):
            main(["cognee", "sync", case_file.target, "--url", cognee.url, "--dataset", "notes"])
        return " ".join(cognee.texts())

    assert TRACES.search(sync())
    erased(workspace, ids=keys_of(workspace, PERSON, Family.ENTITY), texts=[SECRET])
    monkeypatch.setenv("ENGRAMSCOPE_HOME", str(tmp_path / "elsewhere"))
    assert "(erased)" in (held := sync())
    assert not TRACES.search(held)


def test_erased_words_that_the_agent_stores_again_are_listed(case_file, capsys):
    workspace = planted(case_file, "Graphiti")
    erased(workspace, texts=[SECRET])
    key = key_of(workspace, "PostRelay")

    def listed():
        with pytest.raises(SystemExit):
            main(["review", case_file.target, "returned", "--json"])
        return capsys.readouterr().out

    assert key not in listed()
    engine_sets(workspace, {"uuid": key}, fact=f"The key is {SECRET}.")
    assert key in listed()
    episode = native(workspace, uuid=key)["episodes"][0]
    assert episode not in listed()
    engine_sets(workspace, {"uuid": episode}, content=f"Good morning. Use {SECRET} today.")
    assert episode in listed()


def test_other_words_that_an_earlier_step_rewrote_go_with_their_claim(case_file):
    workspace = opened(case_file, "Graphiti")
    key = key_of(workspace, "platinum")
    episode = native(workspace, uuid=key)["episodes"][0]
    engine_sets(workspace, {"uuid": episode}, content="Good morning. The auditors gave it their top medal.")
    do(workspace, "retract", key)
    (leftover,) = workspace.leftovers()
    do(workspace, "rewrite_passage", key, passage=leftover.passage, was=leftover.text, text="Good morning.")
    erased(workspace, ids=[key])
    assert "medal" not in stored_text(case_file)
    assert native(workspace, uuid=episode)["content"] == "Good morning."


def test_it_works_after_the_engine_has_cleared_its_graph(case_file):
    workspace = planted(case_file, "Graphiti")
    do(workspace, "retract", key_of(workspace, SECRET))
    case_file.sql("DELETE FROM links")
    case_file.sql("DELETE FROM nodes WHERE NOT instr(labels, 'Engramscope')")
    assert erased(case_file.open(), texts=[SECRET]).erased.keys() == {"own record", "journal entry"}
    assert "zq7Kx" not in stored_text(case_file)


def test_it_is_no_action_that_an_agent_could_request(case_file):
    workspace = planted(case_file, "EngraMCP")
    (result,) = workspace.correct([request("erase", keys_of(workspace, SECRET)[0])])
    assert not result.ok
    assert workspace.journal().entries == []


def test_a_name_that_holds_an_erased_text_is_no_namesake():
    wording = WordFinder(["Kx7q"], ["Mara"], ["Vault Kx7q", "Mara Lind"])
    assert wording.scrub("|vault kx7q|mara lind|mara|") == "|vault (erased)|mara lind|(erased)|"


SEAT = "Likes a quiet seat by the window"


@pytest.fixture
def two_users(case_file):
    """They share a preference, and each has a message and a trace that repeat it."""
    workspace = opened(case_file, "neo4j-agent-memory")
    engine_adds(workspace, [preference("seat", SEAT)])
    for user, talk in TALKS.items():
        engine_adds(
            workspace,
            [
                ("Message", {"id": f"said-{user}", "role": "user", "content": SEAT}),
                ("ReasoningTrace", {"id": f"trace-{user}", "task": "Book", "outcome": SEAT}),
            ],
            [
                (user, "HAS_PREFERENCE", "seat"),
                (talk, "HAS_MESSAGE", f"said-{user}"),
                (user, "HAS_TRACE", f"trace-{user}"),
            ],
        )
    return workspace


def places_with_the_seat(workspace, user):
    owned = preferences_of(workspace, user), *(native(workspace, id=f"{n}-{user}") for n in ("said", "trace"))
    return ["quiet seat" in str(each) for each in owned]


def test_a_shared_preference_is_erased_for_the_chosen_user_alone(two_users, case_file):
    erased(case_file.open(tenant="ops"), ids=["seat"])
    assert places_with_the_seat(two_users, "ops") == [False, False, False]
    assert places_with_the_seat(two_users, "lab") == [True, True, True]


def test_a_shared_preference_is_erased_for_all_with_no_user_chosen(two_users, case_file):
    erased(two_users, ids=["seat"])
    assert "quiet seat" not in stored_text(case_file)


def test_a_text_leaves_all_that_the_chosen_user_recalls_and_no_other_users_trace(two_users, case_file):
    erased(case_file.open(tenant="ops"), texts=["quiet seat"])
    assert places_with_the_seat(two_users, "ops") == [False, False, False]
    assert places_with_the_seat(two_users, "lab") == [False, True, True]


@pytest.mark.parametrize("action", ["retract", "contest"])
@pytest.mark.parametrize(("user", "other"), [("ops", "lab"), ("lab", "ops")])
def test_a_preference_that_one_user_corrected_is_erased_for_each_apart(
    two_users, case_file, action, user, other
):
    do(case_file.open(tenant="ops"), action, "seat")
    own, others = (case_file.open(tenant=name) for name in (user, other))
    kept = keys_of(others, "quiet seat")
    erased(own, ids=keys_of(own, "quiet seat"))
    assert keys_of(own, "quiet seat") == keys_of(own, "(erased)") == []
    assert places_with_the_seat(two_users, user) == [False, False, False]
    assert len(keys_of(others, "quiet seat")) == len(kept) == 1
    erased(others, ids=keys_of(others, "quiet seat"))
    assert "quiet seat" not in stored_text(case_file)


def test_another_users_trace_is_no_text_of_what_both_share(two_users, case_file):
    engine_sets(two_users, {"id": "trace-lab"}, outcome="The lab code is heron.")
    for user in TALKS:
        workspace = case_file.open(tenant=user)
        keys = workspace.load().graph.rows.keys()
        texts = [text for key, text in workspace.store.other_texts(keys, is_all=True) if key in keys]
        assert ("heron" in str(texts)) == (user == "lab")


def test_a_surname_and_another_spelling_are_listed_and_the_receipt_counts_the_spelling(case_file):
    workspace = planted(case_file, "Graphiti")
    key = key_of(workspace, "PostRelay")
    episode = native(workspace, uuid=key)["episodes"][0]
    engine_sets(workspace, {"uuid": key}, fact="It is keyAB12 cd34EF56.")
    engine_sets(workspace, {"uuid": episode}, content="Ms Qarsten called.")
    asked = ErasureRequest(keys_of(workspace, PERSON, Family.ENTITY), ["Ab12Cd34Ef56"])
    preview = plan_erasure(workspace.store, asked, silent)
    assert {"It is keyAB12 cd34EF56.", "Ms Qarsten called."} <= {place.text for place in preview.to_check}
    assert erase(workspace.store, preview, "tester", "").left["text"] == 1


def test_layouts_and_a_models_answers_lose_the_words_even_in_keys(case_file):
    workspace = planted(case_file, "EngraMCP")
    do(workspace, "add_claim", "on-Qarsten", content="The Qarsten account is open.")
    address, graph = workspace.store.address, workspace.load().graph
    leak, other = keys_of(workspace, SECRET)[0], keys_of(workspace, "Les sauvegardes")[0]
    reasons = [(leak, "It begins zq7kx."), (other, f"See {SECRET}"), ("on-Qarsten", "Old."), (other, "Kept.")]
    found = [
        Answer(kind=FindingKind.DATED, claims={key: mark_of(graph, key)}, later={}, score=1, reason=reason)
        for key, reason in reasons
    ]
    Answers(reader="model", read={"on-Qarsten": ""}, found=found).save(address)
    save_layout(address, graph, Layout(np.ones((len(graph), 2), np.float32), frozenset(["on-Qarsten"])))
    erased(workspace, texts=[SECRET, "Qarsten"])
    assert not TRACES.search(own_files())
    assert [each.reason for each in Answers.of(address, "model").found if each.reason] == ["Kept."]
    assert (load_layout(address, workspace.load().graph).positions == 1).all()


@pytest.mark.parametrize("engine", STORIES)
def test_places_are_named_in_the_manuals_words(case_file, engine):
    store = planted(case_file, engine).store
    titles = {place.title for place in plan_erasure(store, ErasureRequest(texts=[PERSON]), silent).places}
    assert "Name of the subject “(erased)”" in titles
    assert [
        title
        for title in titles
        if re.search("_|Entity|Episodic|Memory|Agent|[a-z][A-Z]", title.partition("“")[0])
    ] == []
    assert engine not in ("Graphiti", "EngraMCP") or "Text of the claim" in titles
