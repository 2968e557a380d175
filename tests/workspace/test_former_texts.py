"""A withheld claim's earlier wordings and merged copies stay out of every export."""

import pytest

from engramscope.stores.casefile.transaction import CaseTransaction
from engramscope.workspace.exports.history import export_history
from tests.support.correcting import commit, do, request, undo
from tests.support.sketch import Sketch
from tests.wiki.memories import export
from tests.workspace.test_report import run


@pytest.fixture
def workspace(case_file):
    sketch = Sketch().source("chat").claim("other", "chat")
    for name in ("Al", "Bo", "Cy"):
        sketch.entity(name, name=name)
    for key, text in {"diet": "Al: vegan", "copy": "Bo: meatless", "last": "Bo: herbivore"}.items():
        sketch.claim(key, "chat", content=text, column_hint=f"{key} of tofu").link(key, "CONCERNS", text[:2])
    return sketch.into(case_file)


def move(workspace):
    do(workspace, "move_claim", "diet", other_id="Bo")
    return "diet"


def move_twice(workspace):
    move(workspace)
    do(workspace, "move_claim", "diet", other_id="Cy")
    return "diet"


def move_and_undo(workspace):
    step = do(workspace, "move_claim", "diet", other_id="Bo")
    do(workspace, "annotate", "last", note="Unlike “Bo: vegan”")
    undo(workspace, step.sequence)
    return "diet"


def split(workspace):
    do(workspace, "split_entity", "Al", split_into=["Al", "Bo"], links={"Bo": ["diet"]})
    return "diet"


def move_and_merge(workspace):
    move(workspace)
    do(workspace, "merge_claims", "copy", merge_with=["diet"])
    return "copy"


def exported(case_file, workspace):
    """Returns the history in both forms, the report and the vault, with the names of its files."""
    folder = case_file.folder / "out"
    (folder / "vault").mkdir(parents=True, exist_ok=True)
    assert run("report", case_file.target, folder / "audit.html") == 0
    export(workspace, folder / "vault")
    files = [f"{path.name}\n{path.read_text('utf-8')}" for path in folder.rglob("*") if path.is_file()]
    histories = [export_history(workspace, workspace.journal(), form) for form in ("jsonl", "csv")]
    return "\n".join([*files, *histories])


@pytest.mark.parametrize("reword", [move, move_twice, move_and_undo, split, move_and_merge])
def test_every_wording_of_a_withheld_claim_stays_out_of_exports(case_file, workspace, reword):
    do(workspace, "annotate", "diet", note="Ask whether “Al: vegan” holds")
    assert "Al: vegan" in exported(case_file, workspace)
    do(workspace, "retract", reword(workspace), withhold=True)
    assert [line for line in exported(case_file, workspace).splitlines() if "vegan" in line] == []


def test_a_claim_that_is_moved_and_withheld_in_one_step_stays_out_of_exports(case_file, workspace):
    do(workspace, "contest", "diet")
    requests = [request("move_claim", "diet", other_id="Bo"), request("retract", "diet", withhold=True)]
    commit(workspace, workspace.preview(requests))
    assert "vegan" not in exported(case_file, workspace)


def test_a_moved_claim_that_is_only_retracted_is_quoted_in_both_wordings(workspace):
    do(workspace, "retract", move(workspace))
    history = export_history(workspace, workspace.journal(), "jsonl")
    assert "Al: vegan" in history
    assert "Bo: vegan" in history


def test_the_former_subject_keeps_a_claim_of_its_own_in_the_same_words(case_file, workspace):
    do(workspace, "retract", move(workspace), withhold=True)
    Sketch().entity("Al", name="Al").claim("own", content="Al: vegan").link("own", "CONCERNS", "Al").into(
        case_file
    )
    do(workspace, "contest", "own")
    assert "Contest “Al: vegan”" in export_history(workspace, workspace.journal(), "csv")


def test_copies_stay_out_of_the_history_when_the_engine_overwrites_their_list(case_file, workspace):
    do(workspace, "merge_claims", "copy", merge_with=["diet"])
    do(workspace, "merge_claims", "last", merge_with=["copy"])
    case_file.tamper("last", merged_from_ids=["another"])
    do(workspace, "retract", "last", withhold=True)
    history = export_history(workspace, workspace.journal(), "jsonl")
    assert [words for words in ("vegan", "meatless", "herbivore", "tofu") if words in history] == []


@pytest.mark.parametrize("in_one_step", [False, True])
def test_a_preview_finds_the_first_wording_of_a_copy_of_a_copy(case_file, workspace, in_one_step):
    do(workspace, "annotate", "other", note="Compare “Al: vegan”", reason=None)
    move_and_merge(workspace)
    case_file.tamper("copy", merged_from_ids=["another"])
    requests = [request("merge_claims", "last", merge_with=["copy"]), request("retract", "last")]
    if not in_one_step:
        commit(workspace, workspace.preview([requests.pop(0)]))
    assert [each.id for each in workspace.preview(requests).restatements] == ["other"]


@pytest.mark.parametrize("in_one_step", [False, True])
def test_the_former_subjects_own_claim_is_no_restatement_but_a_quotation_is(
    case_file, workspace, in_one_step
):
    sketch = Sketch().entity("Al", name="Al").entity("Cy", name="Cy").claim("loose", content="Al: vegan")
    sketch.claim("own", content="Al: vegan").link("own", "CONCERNS", "Al")
    sketch.claim("quote", content="Cy read “Al: vegan”").link("quote", "CONCERNS", "Cy").into(case_file)
    requests = [request("move_claim", "diet", other_id="Bo"), request("retract", "diet")]
    if not in_one_step:
        commit(workspace, workspace.preview([requests.pop(0)]))
    assert {each.id for each in workspace.preview(requests).restatements} == {"loose", "quote"}


def test_previews_of_several_retractions_read_the_journal_once(workspace, monkeypatch):
    whole, entries = [], CaseTransaction.entries
    move(workspace)

    def noting(self, keys=None, after=0):
        whole.append(keys is None and not after)
        return entries(self, keys, after)

    workspace.load()
    monkeypatch.setattr(CaseTransaction, "entries", noting)
    workspace.preview_each([[request("retract", key)] for key in ("diet", "copy", "last")])
    assert sum(whole) == 1
