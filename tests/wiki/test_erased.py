"""Erased text leaves the pages that an export does not write afresh, however they quote it."""

import os
from pathlib import Path

import pytest

from engramscope.wiki import check_vault
from tests.support.correcting import do
from tests.support.sketch import Sketch
from tests.wiki.memories import edit, export, files_by_id
from tests.wiki.test_withheld import leaks
from tests.workspace.test_erasing import erased

SHORT, LONG = "Quillon", "The Quillon door sticks " + "again and " * 30 + "again."
OWN_WORDS = "I doubt it, as do the Aquillonians."


def bank(store, text="It shuts at five."):
    sketch = Sketch().source("chat").source("log", citation="Zarbo's log")
    sketch.entity("bank", name="Bank", aliases=["Vexmoor"]).claim("secret", "chat", content=text)
    sketch.claim("hours", "log", content="It opens at nine.", column_note="Ask at Vexmoor")
    return sketch.link("secret", "CONCERNS", "bank").link("hours", "CONCERNS", "bank").into(store)


def edit_pages(vault, *keys):
    for key in keys:
        edit(files_by_id(vault)[key], "\n## ", f"\n{OWN_WORDS}\n\n## ")


@pytest.mark.parametrize("text", [SHORT, LONG], ids=["too short to seek", "cut off"])
@pytest.mark.parametrize("chosen", [("bank", "hours"), ()], ids=["with no page", "with a page"])
def test_an_erased_claim_leaves_lists_reasons_and_histories_on_edited_pages(case_file, vault, chosen, text):
    workspace = bank(case_file, text)
    do(workspace, "resolve_contradiction", "secret", other_id="hours", outcome="acknowledged", link=True)
    do(workspace, "contest", "secret")
    export(workspace, vault, *chosen, contradictions=False)
    assert ("secret" in files_by_id(vault)) == (not chosen)
    edit_pages(vault, "bank", "hours")
    erased(workspace, ids=["secret"])
    export(workspace, vault, *chosen, contradictions=False)
    assert (leaks(vault, [" quillon", "“quillon"]), check_vault(vault)) == ([], [])
    assert sorted(leaks(vault, [OWN_WORDS.lower()])) == ["Bank.md", "It opens at nine.md"]


def test_an_erased_source_leaves_the_reasons_for_a_rating(case_file, vault):
    sketch = Sketch().source("chat", reliability="E").source("log", reliability="A", citation="Zarbo's log")
    workspace = sketch.claim("hours", "chat", "log").into(case_file)
    export(workspace, vault)
    edit_pages(vault, "hours")
    erased(workspace, ids=["log"])
    export(workspace, vault)
    assert leaks(vault, ["zarbo"]) == []


def test_erased_words_leave_the_properties_of_edited_pages(case_file, vault):
    workspace = bank(case_file)
    export(workspace, vault)
    edit_pages(vault, "bank", "hours")
    erased(workspace, texts=["Vexmoor"])
    export(workspace, vault)
    assert (leaks(vault, ["vexmoor"]), check_vault(vault)) == ([], [])


def test_the_users_notes_lose_erased_words_only_on_exported_pages(case_file, vault):
    workspace, note = bank(case_file), "I went to Vexmoor myself.\n"
    export(workspace, vault)
    exported, own = files_by_id(vault)["hours"], vault / "Diary.md"
    exported.write_bytes(exported.read_bytes() + note.encode())
    own.write_bytes(note.encode())
    erased(workspace, texts=["Vexmoor"])
    export(workspace, vault)
    assert leaks(vault, ["vexmoor"]) == ["Diary.md"]
    assert ("I went to " in exported.read_text("utf-8"), own.read_text("utf-8")) == (True, note)


def test_a_page_that_cannot_be_cleaned_is_reported(case_file, vault):
    workspace = bank(case_file)
    export(workspace, vault)
    edit(files_by_id(vault)["bank"], "engramscope:end", "the end")
    erased(workspace, texts=["Vexmoor"])
    (kept,) = export(workspace, vault).kept_files
    assert (kept.file, leaks(vault, ["vexmoor"])) == ("entities/Bank.md", ["Bank.md"])
    assert "still holds withheld or erased text" in kept.reason


def refuse_reading(monkeypatch, owner, method, refused):
    """Root reads a file whatever its mode."""
    read = getattr(owner, method)

    def unless_refused(path):
        if path == refused:
            raise PermissionError(13, "Permission denied")
        return read(path)

    monkeypatch.setattr(owner, method, unless_refused)


@pytest.mark.parametrize("how", ["withheld", "erased"])
@pytest.mark.parametrize("fault", ["file", "folder", "encoding"])
def test_a_page_that_cannot_be_read_is_named_with_the_cause(case_file, vault, monkeypatch, how, fault):
    workspace = bank(case_file, "The Quillon door shuts at five.")
    export(workspace, vault)
    (vault / "old").mkdir()
    file = files_by_id(vault)["secret"].rename(vault / "old" / "Door.md")
    text, expected = file.read_bytes(), ("old/Door.md", "Permission denied")
    with monkeypatch.context() as patch:
        if fault == "file":
            refuse_reading(patch, Path, "read_bytes", file)
        elif fault == "folder":
            refuse_reading(patch, os, "scandir", file.parent)
            expected = "old", "Permission denied"
        else:
            file.write_bytes(text.decode().encode("utf-16"))
            expected = "old/Door.md", "it is saved as UTF-16, not UTF-8"
        assert export(workspace, vault, "hours").kept_files == []
        if how == "withheld":
            do(workspace, "retract", "secret", withhold=True)
        else:
            erased(workspace, ids=["secret"])
        (kept,) = export(workspace, vault).kept_files
        assert kept.file == expected[0]
        assert f"cannot be read ({expected[1]}), so it may still hold withheld or erased text" in kept.reason
        assert [problem.file for problem in check_vault(vault)] == ([] if fault == "folder" else [kept.file])
    file.write_bytes(text)
    export(workspace, vault)
    assert leaks(vault, ["quillon"]) == []


def test_an_erased_source_leaves_every_chain_that_cites_it(case_file, vault):
    sketch = Sketch().source("chat").source("log", citation="Zarbo").link("chat", "CITES", "log")
    workspace = sketch.claim("one", "chat").claim("two", "chat").into(case_file)
    export(workspace, vault, "one", "two", provenance=False)
    edit_pages(vault, "one", "two")
    erased(workspace, ids=["log"])
    export(workspace, vault, "one", "two", provenance=False)
    assert leaks(vault, ["zarbo"]) == []
