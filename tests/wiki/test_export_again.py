import shutil
from pathlib import Path

import frontmatter
import pytest
import yaml

from engramscope.wiki import Successor, check_vault
from tests.wiki.memories import Memory, edit, files_by_id, page, snapshot

BEGIN = "%% engramscope:begin"
NIGHTLY = "concepts/Backups run nightly.md"


def append(file, text):
    file.write_bytes(file.read_bytes() + text)


def contest(memory):
    memory.set("nightly", status="contested", contest_reason="No log")


def reformat(file):
    """As Obsidian does when a property is edited: no needless quotes. Here the order changes too."""
    post = frontmatter.load(file)
    file.write_text(f"---\n{yaml.safe_dump(post.metadata, allow_unicode=True)}---\n{post.content}", "utf-8")


def use_crlf(file):
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))


def add_byte_order_mark(file):
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes())


def test_unchanged_pages_are_not_rewritten(memory, exported):
    before = snapshot(exported)
    result = memory.export(exported)
    assert (result.written, result.unchanged, result.kept) == (0, 10, 0)
    assert snapshot(exported) == before


@pytest.mark.parametrize("disturb", [reformat, use_crlf, add_byte_order_mark])
def test_formatting_is_neither_an_edit_nor_a_change(memory, exported, disturb):
    for file in exported.rglob("*.md"):
        disturb(file)
    before = snapshot(exported)
    assert memory.export(exported).unchanged == 10
    assert snapshot(exported) == before
    contest(memory)
    assert memory.export(exported).kept == 0
    assert "[!warning] Contested" in (exported / NIGHTLY).read_text("utf-8")
    assert check_vault(exported) == []


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_the_users_paragraphs_and_properties_survive_to_the_byte(memory, exported, newline):
    file = exported / NIGHTLY
    mine = "# my comment\nreviewed: no\ncode: 012\nZoë: |\n  two\n  lines\n"
    edit(file, "lang:", f"{mine}lang:")
    edit(file, '"active"', '"active" # watch this')
    edit(file, "tags:\n", "aliases: [Nightly]\ntags:\n  - todo\n")
    edit(file, BEGIN, f"Above.\n\n{BEGIN}")
    append(file, b"\nBelow.  \n\n---\n")
    file.write_bytes(file.read_bytes().replace(b"\n", newline))
    contest(memory)
    assert memory.export(exported).kept == 0
    text = file.read_bytes()
    for part in (mine, "# watch this\n", f"Above.\n\n{BEGIN}", "\nBelow.  \n\n---\n", "aliases: [Nightly]\n"):
        assert part.encode().replace(b"\n", newline) in text
    assert text.count(b"\n") == text.count(newline)
    claim = page(exported, "nightly")
    assert claim["status"] == "contested"
    assert {"todo", "engramscope/contested"} <= set(claim["tags"])
    assert "engramscope/active" not in claim["tags"]
    assert memory.export(exported).written == 0


def test_bytes_that_are_not_utf8_survive(memory, exported):
    append(exported / NIGHTLY, b"caf\xe9")
    contest(memory)
    assert memory.export(exported).kept == 0
    assert (exported / NIGHTLY).read_bytes().endswith(b"caf\xe9")


def test_the_users_aliases_stay_while_generated_ones_follow_the_memory(memory, exported):
    edit(files_by_id(exported)["depot"], "aliases:\n", "status: visited\naliases:\n  - HQ\n")
    memory.set("depot", aliases=["North depot"])
    assert memory.export(exported).kept == 0
    assert page(exported, "depot")["aliases"] == ["North depot", "HQ"]
    assert page(exported, "depot")["status"] == "visited"


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("## Evidence", "I doubt it.\n\n## Evidence", "You edited"),
        ("**B** [[Backup log]]", "**B** [[Forum post]]", "You edited"),
        ("%% engramscope:end", "", "missing or repeated"),
        ('lang: "en"', 'lang: "en', "properties are not valid"),
        ('type: "concept"', "type: mine", "properties are not valid"),
        ("engramscope_format: 2", "engramscope_format: 3", "later release"),
    ],
)
def test_an_edited_page_is_kept_and_reported(memory, exported, old, new, reason):
    edit(exported / NIGHTLY, old, new)
    before = snapshot(exported)
    contest(memory)
    for _ in range(2):
        result = memory.export(exported)
        (kept,) = result.kept_files
        assert (result.kept, kept.file) == (1, NIGHTLY)
        assert reason in kept.reason
    assert snapshot(exported).keys() == before.keys()
    assert snapshot(exported)[exported / NIGHTLY] == before[exported / NIGHTLY]


def test_emptying_the_generated_part_has_it_refreshed(memory, exported):
    file = exported / NIGHTLY
    text = file.read_text("utf-8")
    edit(file, text[text.index("> Backups") : text.index("%% engramscope:end")], "")
    assert memory.export(exported).written == 1
    assert file.read_text("utf-8") == text


def test_an_edited_property_is_kept_and_reported_while_the_rest_is_refreshed(memory, exported):
    edit(exported / NIGHTLY, 'rating: "B4"', "rating: A1")
    contest(memory)
    for _ in range(2):
        assert "Your own value for rating" in memory.export(exported).kept_files[0].reason
    assert (page(exported, "nightly")["rating"], page(exported, "nightly")["status"]) == ("A1", "contested")
    edit(exported / NIGHTLY, "rating: A1\n", "")
    assert memory.export(exported).kept == 0
    assert page(exported, "nightly")["rating"] == "B5"


@pytest.mark.parametrize("links_follow", [True, False])
def test_a_renamed_and_moved_page_keeps_its_file(memory, exported, links_follow):
    moved = exported / "mine" / "The log.md"
    moved.parent.mkdir()
    files_by_id(exported)["log"].rename(moved)
    for file in [*exported.rglob("*.md"), *exported.rglob("*.canvas")] if links_follow else ():
        text = file.read_text("utf-8").replace("[[Backup log]]", "[[The log]]")
        file.write_text(text.replace("sources/Backup log.md", "mine/The log.md"), "utf-8")
    memory.set("log", reliability="A")
    assert memory.export(exported).kept_files == []
    assert frontmatter.load(moved)["rating"] == "A"
    assert not (exported / "sources" / "Backup log.md").exists()
    assert page(exported, "nightly")["sources"] == ["[[The log]]"]
    assert "mine/The log.md" in (exported / "synthesis" / "Memory.canvas").read_text("utf-8")
    assert check_vault(exported) == []


def test_a_page_keeps_its_file_when_its_text_changes(memory, exported):
    memory.set("nightly", content="Backups run at 02:00.")
    memory.export(exported)
    assert frontmatter.load(exported / NIGHTLY)["title"] == "Backups run at 02:00."
    assert "[[Backups run nightly|Backups run at 02:00]]" in page(exported, "log").content


def test_a_later_note_of_the_same_name_does_not_capture_links(memory, exported):
    (exported / "backup log.md").write_text("Mine")
    assert memory.export(exported).kept == 0
    assert page(exported, "nightly")["sources"] == ["[[sources/Backup log]]"]


def test_a_deleted_page_comes_back_and_a_copy_is_left_alone(memory, exported):
    files_by_id(exported)["log"].unlink()
    copy = Path(shutil.copy(exported / NIGHTLY, exported / "Copy.md"))
    contest(memory)
    assert memory.export(exported).kept == 0
    assert (frontmatter.load(copy)["status"], frontmatter.load(exported / NIGHTLY)["status"]) == (
        "active",
        "contested",
    )
    assert "log" in files_by_id(exported)


@pytest.mark.parametrize("selected", ["nightly", "outage"])
def test_a_page_says_that_its_claim_has_since_been_retracted(memory, exported, selected):
    memory.set("nightly", status="retracted", retract_reason="Wrong")
    memory.export(exported, selected)
    assert page(exported, "nightly")["status"] == "retracted"
    assert "[!danger] Retracted" in page(exported, "nightly").content


def test_an_edited_page_is_marked_as_retracted_until_reinstated(memory, exported):
    edit(exported / NIGHTLY, "## Evidence", "I doubt it.\n\n## Evidence")
    edited = (exported / NIGHTLY).read_bytes()
    memory.set("nightly", status="retracted")
    for _ in range(2):
        assert "since been retracted" in memory.export(exported).kept_files[0].reason
    claim = page(exported, "nightly")
    assert (claim["status"], claim.content.count("[!danger]")) == ("retracted", 1)
    assert "I doubt it." in claim.content
    memory.set("nightly", status="active")
    memory.export(exported)
    assert (exported / NIGHTLY).read_bytes() == edited


@pytest.mark.parametrize("how", ["merged", "split"])
def test_a_replaced_entity_points_to_its_successors(memory, exported, how):
    append(files_by_id(exported)["depot"], b"\nMy visit.\n")
    memory.remove("depot")
    memory.add("north", "Agent", "North depot")
    memory.replaced = {"depot": Successor(how, ("interim",)), "interim": Successor("merged", ("north",))}
    memory.export(exported, "outage")
    dossier = page(exported, "depot")
    assert (dossier["status"], dossier["title"]) == (how, "Skerrow depot")
    assert "[[North depot]]" in dossier.content
    assert dossier.content.endswith("My visit.")
    assert check_vault(exported) == []
    assert memory.export(exported, "outage").written == 0


def test_a_dispute_that_gained_a_side_points_to_its_new_page(memory, exported):
    (old,) = (exported / "comparisons").iterdir()
    memory.add("never", "Fact", "Backups never run.")
    memory.link("never", "CONTRADICTS", "weekly")
    memory.export(exported)
    (new,) = set((exported / "comparisons").iterdir()) - {old}
    assert frontmatter.load(old)["status"] == "superseded"
    assert f"[[{new.stem}]]" in frontmatter.load(old).content


def test_a_second_export_neither_replaces_the_first_nor_shrinks_its_dossiers(memory, vault):
    memory.export(vault, "depot", "nightly", name="Backups", lang="fr")
    before = snapshot(vault)
    memory.export(vault, "depot", "outage", name="Power")
    for name in ("Backups.md", "Backups.canvas"):
        assert snapshot(vault)[vault / "synthesis" / name] == before[vault / "synthesis" / name]
    assert "[[Backups run nightly]]" in page(vault, "depot").content
    assert "[[The power failed]]" in page(vault, "depot").content
    assert "nightly" not in page(vault, "engramscope:export:Power").content
    assert page(vault, "nightly")["lang"] == "fr"


def test_pages_of_another_memory_are_left_alone(exported):
    before, other = snapshot(exported), Memory()
    other.add("else", "Fact", "Backups run nightly.")
    other.export(exported, name="Other")
    assert before.items() <= snapshot(exported).items()


def test_a_vault_in_format_1_is_still_refreshed(memory, vault):
    """The fixture stands for users' vaults, so it must never be regenerated."""
    shutil.copytree(Path(__file__).with_name("format-1"), vault)
    contest(memory)
    assert memory.export(vault).kept_files == []
    assert page(vault, "nightly")["status"] == "contested"
    assert page(vault, "nightly").content.endswith("My own note.")
    assert not list(vault.rglob("*(2)*"))
