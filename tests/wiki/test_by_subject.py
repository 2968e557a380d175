"""The vault with one page for each subject."""

import numpy as np
import pytest

from engramscope.memory.progress import silent
from engramscope.wiki import ExportOptions, check_vault
from engramscope.workspace.exports.vault import plan_from_part, plan_vault
from tests.support.correcting import do
from tests.support.sketch import Sketch
from tests.wiki.memories import edit, export, files_by_id, page
from tests.wiki.test_withheld import SECRET, leaks
from tests.workspace.test_erasing import erased

LONG = "The roof leaks " + "again and " * 40 + "[[again]]."
NIGHTLY = (
    "Backups run nightly. — [[Dispute over “Backups run nightly”|open dispute]] — from **B** [[Backup log]]"
)


def add_note(file):
    file.write_text(file.read_text("utf-8") + "My note.\n", "utf-8")


def test_a_subjects_page_holds_all_its_claims_in_full_with_ratings_and_sources(memory, vault):
    memory.add("roof", "Artifact", "Roof")
    memory.add("leak", "Fact", LONG)
    memory.link("leak", "CONCERNS", "roof")
    many = [f"n{number}" for number in range(40)]
    for key in many:
        memory.add(key, "Fact", f"Crate {key} is here.")
    for key in ("leak", *many):
        memory.link(key, "CONCERNS", "depot")
    memory.export(vault, by_subject=True)
    text = page(vault, "depot").content
    assert f"**B4** {NIGHTLY}" in text
    assert LONG.replace("[", "\\[").replace("]", "\\]") + " — see [[Roof]] — *unsourced*" in text
    assert all(f"Crate {key} is here." in text for key in many)
    assert {path.stem for path in (vault / "concepts").iterdir()} == {
        "Backups run weekly",
        "The depot is careful",
    }
    assert (
        "[[Backups run weekly]]"
        in page(vault, "engramscope:export:Memory").content.partition("about no subject")[2]
    )
    assert check_vault(vault) == []
    assert memory.export(vault, by_subject=True).written == 0


def test_a_claim_brings_its_subject_and_a_later_export_of_something_else_keeps_it_there(memory, vault):
    memory.export(vault, "nightly", by_subject=True)
    memory.export(vault, "forum", name="Other")
    assert NIGHTLY in page(vault, "depot").content


def test_a_retracted_claim_is_there_only_on_request(memory, vault):
    memory.set("outage", status="retracted")
    memory.export(vault, by_subject=True, retracted=True)
    assert "~~The power failed.~~ (**retracted**)" in page(vault, "depot").content
    memory.export(vault, by_subject=True)
    assert "The power failed" not in page(vault, "depot").content


def test_switching_layouts_keeps_every_page_and_note(memory, vault):
    memory.export(vault, by_subject=True)
    add_note(files_by_id(vault)["depot"])
    memory.export(vault)
    add_note(files_by_id(vault)["nightly"])
    files = files_by_id(vault)
    memory.set("nightly", status="contested")
    assert memory.export(vault, by_subject=True).kept_files == []
    assert (files_by_id(vault), check_vault(vault)) == (files, [])
    assert all(page(vault, key).content.endswith("My note.") for key in ("depot", "nightly"))
    assert page(vault, "nightly")["status"] == "contested"

    files["outage"].unlink()
    memory.export(vault, by_subject=True)
    assert "The power failed." in page(vault, "depot").content
    assert ("outage" in files_by_id(vault), check_vault(vault)) == (False, [])


@pytest.fixture
def workspace(case_file):
    sketch = Sketch().source("chat").source("log").entity("bank", name="Bank").entity("town", name="Town")
    sketch.claim("secret", "chat", content=SECRET).claim("hours", "log", content="It opens at nine.")
    sketch.claim("login", "log", content="The password is hunter2-Zq7kx!")
    for key in ("secret", "hours", "login"):
        sketch.link(key, "CONCERNS", "bank")
    return sketch.link("login", "MENTIONS", "town").into(case_file)


@pytest.mark.parametrize("is_edited", [False, True])
@pytest.mark.parametrize("how", ["withheld", "erased"])
def test_withheld_erased_and_secret_text_stays_out(workspace, vault, how, is_edited):
    export(workspace, vault, by_subject=True)
    assert ("Bank.md" in leaks(vault), leaks(vault, ["hunter2"])) == (True, [])
    add_note(files_by_id(vault)["bank"])
    if is_edited:
        edit(files_by_id(vault)["bank"], "## Current", "I doubt it.\n\n## Current")
        edit(files_by_id(vault)["chat"], "## What it asserts", "Gossip.\n\n## What it asserts")
    if how == "withheld":
        do(workspace, "retract", "secret", withhold=True)
    else:
        erased(workspace, ids=["secret"])
    export(workspace, vault, by_subject=True)
    assert (leaks(vault), check_vault(vault)) == ([], [])
    assert all(text in page(vault, "bank").content for text in ("It opens at nine.", "My note."))


def test_a_part_of_a_large_database_gives_the_same_pages(workspace, vault):
    options, rated = ExportOptions(by_subject=True), workspace.load()
    whole = plan_vault(workspace, rated, np.array([rated.graph.rows["hours"]]), vault, options)
    part = plan_from_part(workspace, ["hours"], 0, vault, options, silent)
    assert [each.text for each in part.pages] == [each.text for each in whole.pages]
