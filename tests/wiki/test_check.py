import shutil

import pytest

from engramscope.memory.errors import UserError
from engramscope.wiki import check_vault
from tests.wiki.memories import edit

FILE = "concepts/Backups run nightly.md"


def findings(vault):
    return [(problem.file, problem.key) for problem in check_vault(vault)]


@pytest.mark.parametrize(
    ("old", "new", "key"),
    [
        ('type: "concept"', 'type: "note"', "type"),
        ('title: "Backups run nightly."', 'title: ""', "title"),
        ('lang: "en"\n', "", "lang"),
        ('lang: "en"', 'lang: "en', "frontmatter"),
        ('"[[Backup log]]"', '"[[Gone]]"', "sources"),
        ("**B** [[Backup log]]", "[[Gone]]", "body"),
        ("%% engramscope:end", "", "body"),
        ("engramscope/claim", "two words", "tags"),
        ("learned: 2026-03-02", "learned: yesterday", "learned"),
        ("lang:", "mine: {a: b}\nlang:", "mine"),
        ('memory_id: "nightly"\n', "", "memory_id"),
        ("engramscope_format: 2", "engramscope_format: 3", "engramscope_format"),
    ],
)
def test_a_problem_is_named_by_file_and_key(exported, old, new, key):
    edit(exported / FILE, old, new)
    assert findings(exported) == [(FILE, key)]


def test_a_page_that_lost_its_frontmatter_is_reported(exported):
    edit(exported / FILE, (exported / FILE).read_text("utf-8").partition("%%")[0], "")
    assert findings(exported) == [(FILE, "frontmatter")]


def test_a_copy_is_reported(exported):
    shutil.copy(exported / FILE, exported / "Copy.md")
    assert findings(exported) == [("Copy.md", "memory_id")]


def test_the_users_own_text_is_not_judged(exported):
    (exported / "Mine.md").write_text("---\ntype: [\n---\n[[Nowhere]] and engramscope")
    edit(exported / FILE, "%% engramscope:begin", "[[To write]]\n\n%% engramscope:begin")
    assert findings(exported) == []


@pytest.mark.parametrize(("name", "cause"), [("absent", "does not exist"), (".", "no exported page")])
def test_the_wrong_folder_is_not_called_valid(tmp_path, name, cause):
    with pytest.raises(UserError, match=cause):
        check_vault(tmp_path / name)
