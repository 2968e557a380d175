"""Withheld text reaches a vault by no path, unless retracted claims are included."""

import frontmatter
import pytest

from engramscope import api
from engramscope.memory.secrets import masked
from engramscope.wiki import Citation, CitedParagraph, WriteUp
from tests.support.correcting import do, undo
from tests.support.sketch import Sketch
from tests.wiki.memories import edit, export, files_by_id, page

SECRET = "The door code of the Quillon vault is 4711, and it has not changed since the spring audit."
RIVAL = "The door code of the main vault is in the safe."


@pytest.fixture
def workspace(store):
    return (
        Sketch()
        .source("chat", citation=f"Chat: {SECRET[:50]}")
        .source("log")
        .entity("bank", name="Bank")
        .claim("secret", "chat", content=SECRET, column_quote="code is four-seven-one-one")
        .claim("copy", "log", content="Quillon opens with four-seven-one-one.")
        .claim("rival", "log", content=RIVAL, ingested_at="2026-05-01T00:00:00Z")
        .derived("habit", "secret", "rival", content=f"Staff share codes: {SECRET}")
        .contradiction("rival", "secret")
        .link("secret", "CONCERNS", "bank")
        .into(store)
    )


def withhold(workspace):
    do(workspace, "annotate", "rival", note=f"Compare: {SECRET.upper()}")
    do(workspace, "merge_claims", "secret", merge_with=["copy"])
    do(workspace, "retract", "secret", withhold=True, reason="Nobody should know 4711")


def leaks(vault, words=("quillon", "4711", "spring audit", "four-seven")):
    files = {
        file: f"{file.name} {file.read_text('utf-8')}".lower() for file in vault.rglob("*") if file.is_file()
    }
    return [file.name for file, text in files.items() if any(word in text for word in words)]


def test_a_first_export_holds_none_of_it(workspace, vault):
    withhold(workspace)
    export(workspace, vault)
    assert leaks(vault) == []
    assert page(vault, "rival")["title"] == RIVAL
    assert (
        "“(withheld)”, and withhold 1 text — “Nobody should know (withheld)”" in page(vault, "bank").content
    )
    export(workspace, vault, retracted=True)
    assert page(vault, "secret")["title"] == masked(SECRET)


def test_earlier_pages_lose_it_and_keep_the_users_notes(workspace, vault):
    cited = (CitedParagraph("It opens with four-seven-one-one.", (Citation.of("secret", SECRET),)),)
    export(workspace, vault, name="Other", write_up=WriteUp("tiny", ("Quillon",), cited, cited, 1, 1))
    export(workspace, vault)
    file = files_by_id(vault)["secret"]
    file.write_text(file.read_text("utf-8") + "My note.\n", "utf-8")
    count = len(list(vault.rglob("*")))
    withhold(workspace)
    assert export(workspace, vault).kept_files == []
    assert (leaks(vault), api.check_vault(vault), len(list(vault.rglob("*")))) == ([], [], count)
    hidden = frontmatter.load(vault / "concepts/Withheld fact.md")
    assert (hidden["status"], hidden.content.endswith("My note.")) == ("retracted", True)
    assert export(workspace, vault).written == 0
    assert export(workspace, vault, name="Other").kept_files == []

    undo(workspace)
    export(workspace, vault)
    assert file.read_text("utf-8").endswith("My note.\n")
    assert api.check_vault(vault) == []


def test_an_edited_page_loses_it_too_and_one_that_cannot_be_mended_is_reported(workspace, vault):
    export(workspace, vault)
    files = files_by_id(vault)
    edit(files["secret"], "## Evidence", "I doubt it.\n\n## Evidence")
    edit(files["bank"], "%% engramscope:end", "")
    withhold(workspace)
    reasons = {kept.file: kept.reason for kept in export(workspace, vault).kept_files}
    assert leaks(vault, ["4711", "spring audit"]) == ["Bank.md"]
    assert "still holds withheld or erased text" in reasons["entities/Bank.md"]
    assert "I doubt it." in page(vault, "secret").content


def test_a_superseded_claim_that_is_withheld_gets_no_page(workspace, vault):
    do(workspace, "supersede", "secret", other_id="rival", withhold=True)
    do(workspace, "retract", "copy", withhold=True)
    export(workspace, vault)
    assert (leaks(vault), "secret" in files_by_id(vault)) == ([], False)
