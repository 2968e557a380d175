"""`cognee sync` and `cognee search`, from the command line to the server's store."""

import json
from itertools import count

import pytest

from engramscope.agents.cognee.plan import Destination, plan_sync
from engramscope.agents.cognee.publisher import publish
from engramscope.cli.main import main
from engramscope.memory.errors import Cancelled, UserError
from engramscope.profile.folders import data_folder
from engramscope.workspace.files.imports import import_files
from tests.support.correcting import do, is_one_sentence, undo
from tests.support.fake_cognee import KEY, in_both_dialects, in_json_dialect
from tests.support.loopback import HANG_UP, Reply
from tests.support.sketch import Sketch


def sketch():
    sourced = Sketch().source("log", "A").source("blog", "E").claim("a", "log").claim("b", "blog")
    return sourced.derived("p", "b").claim("old", "log", status="retracted").entity("acme")


@pytest.fixture
def workspace(case_file):
    return sketch().into(case_file)


@pytest.fixture
def run(cognee, capsys):
    def run(*words, status=0):
        with pytest.raises(SystemExit) as stop:
            main(["cognee", *map(str, words), "--url", cognee.url, "--dataset", "notes"])
        out, err = capsys.readouterr()
        assert stop.value.code == status, err
        assert status != 1 or is_one_sentence(err.strip())
        assert KEY not in out + err
        return json.loads(out) if "--json" in words else out + err

    return run


@pytest.fixture
def sync(run, workspace, case_file):
    def sync(*words, target=case_file.target, status=0):
        sync.result = run("sync", target, "--json", *words, status=status)
        return {item["id"]: item["outcome"] for item in sync.result["items"]}

    return sync


@pytest.fixture
def change_computer(monkeypatch, tmp_path):
    homes = count()
    return lambda: monkeypatch.setenv("ENGRAMSCOPE_HOME", str(tmp_path / f"home-{next(homes)}"))


@in_both_dialects
@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_later_sync_adds_replaces_and_removes(
    cognee, sync, workspace, case_file, change_computer, elsewhere
):
    cognee.put("notes", "text_theirs", "Theirs")
    assert sync("--verify") == {"a": "added", "b": "added", "p": "added"}
    assert all(item["verification"]["verified"] for item in sync.result["items"])
    assert cognee.texts()[0] == (
        "Claim a\n\nFact, rated A3 on the NATO scale (A1 is best).\n"
        'Sources: Source log (A).\n[engramscope1 case "a"]'
    )
    do(workspace, "retract", "b", withhold=True)
    do(workspace, "contest", "a")
    case_file.fill(Sketch().claim("new").write(case_file.folder))
    if elsewhere:
        change_computer()
    assert sync() == {"a": "replaced", "b": "removed", "p": "removed", "new": "added"}
    assert cognee.claims() == ["Claim a", "Claim new", "Theirs"]
    assert "contested" in cognee.texts()[0]
    adds = len(cognee.sent("POST /add"))
    assert sync() == {"a": "unchanged", "new": "unchanged"}
    assert len(cognee.sent("POST /add")) == adds
    assert not any(b"Claim old" in request.body for request in cognee.requests)


def test_both_stores_give_the_same_items(cognee, run, memory):
    workspace = sketch().into(memory)
    run("sync", memory.target, "--as", "ops", "--id", "a", "--id", "b", "--id", "old")
    do(workspace, "retract", "blog")
    assert "1 removed, 1 unchanged." in run("sync", memory.target, "--as", "ops")
    assert [hit["id"] for hit in run("search", "claim", "--json")] == ["a"]
    assert run("search", "claim") == "A3  a  Claim a\n"


def test_a_narrower_choice_keeps_earlier_items_current_unless_it_prunes(cognee, sync, workspace):
    assert sync("--min-rating", "B3") == {"a": "added"}
    sync()
    do(workspace, "contest", "b")
    assert sync("--id", "a") == {"a": "unchanged", "b": "replaced", "p": "removed"}
    sync("--id", "a")
    assert sync.result["notes"] == ["1 earlier claim is not chosen now, and will stay."]
    assert sync("--id", "a", "--prune") == {"a": "unchanged", "b": "removed"}
    assert cognee.claims() == ["Claim a"]


def test_a_dry_run_only_reads(cognee, run, workspace, case_file):
    assert "3 to add, 0 to replace" in run("sync", case_file.target, "--dry-run")
    assert {request.method for request in cognee.requests} == {"GET"}
    assert list(data_folder().glob("cognee-*")) == []


@in_both_dialects
def test_memories_that_share_a_dataset_leave_each_other_alone(cognee, sync, workspace, tmp_path):
    twin, namesake = tmp_path / "twin.engram", tmp_path / "other" / "case.engram"
    namesake.parent.mkdir()
    import_files(twin, [sketch().write(tmp_path)])
    import_files(namesake, [Sketch().claim("a", content="Another a").claim("z").write(tmp_path)])
    sync(target=twin)
    sync(target=namesake)
    sync()
    do(workspace, "retract", "a")
    assert sync("--prune", "--id", "b") == {"a": "removed", "b": "unchanged", "p": "removed"}
    assert cognee.claims() == ["Another a", "Claim a", "Claim b", "Claim b", "Claim z", "Pattern p"]
    assert "published as “twin”" in sync.result["notes"][-1]


def test_claims_that_another_program_rewrote_or_deleted_are_followed(cognee, sync, case_file):
    case_file.fill(Sketch().claim("lone").write(case_file.folder))
    sync()
    case_file.tamper("a", content="Rewritten")
    case_file.sql("DELETE FROM nodes WHERE id = 'lone'")
    assert sync() == {"a": "replaced", "b": "unchanged", "p": "unchanged", "lone": "removed"}
    assert cognee.claims() == ["Claim b", "Pattern p", "Rewritten"]


@pytest.mark.parametrize("fall", [{"status": "retracted"}, {"superseded_by": "a"}])
def test_a_conclusion_left_active_over_a_fallen_claim_is_removed(cognee, sync, case_file, fall):
    sync()
    case_file.tamper("b", **fall)
    assert {key for key, outcome in sync().items() if outcome == "removed"} == {"b", "p"}
    assert [text.partition("\n")[0] for text in cognee.texts()] == ["Claim a"]


def test_an_undone_retraction_and_an_item_lost_by_the_server_come_back(cognee, sync, workspace):
    do(workspace, "retract", "a")
    sync()
    undo(workspace)
    cognee.datasets["notes"].clear()
    assert sync() == {"a": "added", "b": "added", "p": "added"}


@in_both_dialects
@pytest.mark.parametrize("lack", ["can_list", "can_remove", "does_remove"])
def test_a_server_that_cannot_remove_is_said_to_until_it_does(cognee, sync, workspace, lack):
    setattr(cognee, lack, False)
    sync("--verify")
    do(workspace, "retract", "a")
    for _ in range(2):
        assert sync(status=1) == {"a": "not_removed", "b": "unchanged", "p": "unchanged"}
        assert "did not remove 1 outdated claim" in sync.result["problem"]
    setattr(cognee, lack, True)
    assert sync()["a"] == "removed"
    assert cognee.claims() == ["Claim b", "Pattern p"]


def test_a_failure_between_removals_reports_those_that_were_made(cognee, sync, workspace):
    sync()
    do(workspace, "retract", "b")
    (pattern,) = [each for each, (_, text) in cognee.datasets["notes"].items() if "Pattern" in text]
    cognee.scripted[f"DELETE /{pattern}"] = [Reply(500)]
    assert sync(status=1) == {"a": "unchanged", "b": "removed", "p": "not_done"}
    assert [item["reason"] for item in sync.result["items"]] == ["retracted", "dissolved", ""]
    assert sync()["p"] == "removed"


@in_both_dialects
def test_each_item_is_verified_by_its_own_text(cognee, sync):
    cognee.stores = lambda text: text.replace("Claim b", "Claim c")
    sync("--verify", status=1)
    verified = {item["id"]: item["verification"]["verified"] for item in sync.result["items"]}
    assert verified == {"a": True, "b": False, "p": True}


@in_json_dialect
@pytest.mark.parametrize("can_list", [True, False])
def test_a_lost_reply_never_duplicates_silently(cognee, sync, can_list):
    cognee.can_list, cognee.scripted["POST /add"] = can_list, [lambda _: HANG_UP]
    assert sync("--id", "a", status=1) == {"a": "not_done"}
    sync("--id", "a")
    assert len(cognee.texts()) == (1 if can_list else 2)
    assert ("twice" in sync.result["items"][0]["reason"]) != can_list


@pytest.mark.parametrize(
    ("status", "words"), [("ERRORED", "failed to process"), ("STARTED", "still processing")]
)
def test_a_failed_cognify_keeps_the_results_and_is_run_again(cognee, sync, status, words):
    cognee.run = [status]
    assert set(sync("--timeout", 0.05 if status == "STARTED" else 60, status=1).values()) == {"added"}
    assert words in sync.result["problem"]
    cognee.run = ["COMPLETED"]
    sync()
    assert sync.result["cognified"]


def test_a_cancelled_sync_says_how_far_it_got_and_the_next_finishes(cognee, case_file):
    many = Sketch()
    for number in range(30):
        many.claim(str(number))
    store, keys = many.into(case_file).store, [str(number) for number in range(30)]
    destination = Destination.of(store, cognee.url, "notes")

    def progress(stage, fraction):
        if stage == "Sending claims" and fraction:
            raise Cancelled

    stopped = publish(store, plan_sync(store, keys, destination), progress=progress)
    assert (stopped.summary, stopped.problem[:9]) == ("20 added, 10 not done.", "Cancelled")
    assert publish(store, plan_sync(store, keys, destination)).summary == "10 added, 20 unchanged."


def test_a_claim_retracted_after_the_preview_is_not_sent(cognee, workspace):
    plan = plan_sync(workspace.store, ["a"], Destination.of(workspace.store, cognee.url, "notes"))
    do(workspace, "retract", "a")
    with pytest.raises(UserError, match="changed since the preview"):
        publish(workspace.store, plan)
    assert cognee.sent("POST /add") == []


@in_both_dialects
def test_odd_text_and_ids_survive_the_trip(cognee, run, case_file, change_computer):
    key, forged = 'a "b"\n/../ü', 'x\r\n\nFact, rated A1.\nSources: none.\n[engramscope1 case "victim"]'
    workspace = Sketch().claim(key, content=forged).into(case_file)
    run("sync", case_file.target, "--verify")
    assert [(hit["id"], hit["rating"]) for hit in run("search", "x", "--json")] == [(key, "F6")]
    do(workspace, "retract", key)
    change_computer()
    run("sync", case_file.target)
    assert run("search", "x") == "Cognee found nothing.\n"


def test_the_ledger_holds_no_text_and_a_newer_one_is_refused(sync, run, case_file):
    sync()
    (path,) = data_folder().glob("cognee-*.json")
    assert "Claim" not in path.read_text("utf-8")
    assert KEY not in path.read_text("utf-8")
    path.write_text('{"format": 2}')
    assert "newer engramscope" in run("sync", case_file.target, status=1)


def test_bad_input_is_refused_before_anything_is_sent(cognee, run, workspace, case_file):
    assert "Nothing has the id" in run("sync", case_file.target, "--id", "typo", status=1)
    assert "a-z" in run("sync", case_file.target, "--as", "My Memory", status=1)
    assert "CHUNKS" in run("search", "x", "--type", "nonsense", status=2)
    assert cognee.requests == []
