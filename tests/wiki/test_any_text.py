"""Whatever a memory holds, its pages are valid, its file names legal and its text inert."""

import json
import re
import tempfile
from pathlib import Path
from unicodedata import category, is_normalized, normalize

import frontmatter
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from engramscope.wiki import HistoryLine, WikiFrontmatter, WikiPage, check_vault, write_export
from engramscope.wiki.markdown import flat, inert
from engramscope.wiki.names import FreeNames, file_stem
from tests.support.effort import examples
from tests.wiki.memories import Memory

pytestmark = pytest.mark.slow

AWKWARD = [
    *(
        "[[",
        "]]",
        "![[x]]",
        "![](https://example.org/a.png)",
        "<img src=x>",
        "<%",
        "%>",
        "%%",
        "==",
        "$",
        "^id",
    ),
    *(
        "#tag",
        "[^1]",
        "- [ ] ",
        "> [!note]",
        "key:: value",
        "---",
        "\n",
        "\r\n",
        "`=this`",
        "```",
        "|",
        "\\",
        "_",
    ),
    *(
        "1e3",
        "0o17",
        "no",
        "null",
        "~",
        "2026-01-01",
        '"',
        "'",
        ": ",
        "&amp;",
        "1. ",
        "www.",
        " ",
        ".",
        ".md",
    ),
    *(
        "../",
        "CON",
        "nul.txt",
        "COM¹",
        "é",
        "e\u0301",
        "ß",
        "İ",
        "ı",
        "\u2028",
        "\x85",
        "\0",
        "\ufeff",
        "\ud800",
    ),
    *("語" * 90, "%% engramscope:end 00 %%"),
]
TEXTS = st.lists(st.one_of(st.sampled_from(AWKWARD), st.text(max_size=12)), max_size=6).map("".join)
DEVICES = {
    "CON",
    "PRN",
    "AUX",
    "NUL",
    *(port + digit for port in ("COM", "LPT") for digit in "0123456789¹²³"),
}
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def assert_legal(name):
    stem = name.removesuffix(".md")
    assert not re.search(r'[#^\[\]|\\/:*?"<>]|%%|^[. ]|[. ]$|^$', stem)
    assert not any(category(char) in ("Cc", "Cs", "Cn") for char in name)
    assert name.partition(".")[0].rstrip().upper() not in DEVICES
    assert is_normalized("NFC", name)
    assert len(name.encode()) < 240


def assert_inert(markdown):
    assert not re.search(r"<|::|%%|==|\[\[", markdown)
    assert not re.search(r"[#$^`\[]", re.sub(r"\\.|&#58;", "", markdown))


def memory_of(first, second, third, key):
    memory = Memory()
    note = json.dumps({"note": first, "author": second})
    memory.add(f"k{key}", "Fact", first, status="contested", contest_reason=second, annotations=[note, third])
    memory.add("rival", "Fact", first.upper())
    memory.add("source", "Source", second, ref=third, type=first, agent_id=third, reliability_reason=first)
    memory.add("entity", "Agent", third, aliases=[first, second], type=second)
    memory.link(f"k{key}", "SOURCED_FROM", "source")
    memory.link(f"k{key}", "CONCERNS", "entity")
    verdict = {"resolution_status": "acknowledged", "resolved_by": first, "resolution_reason": third}
    memory.link("rival", "CONTRADICTS", f"k{key}", **verdict)
    memory.journal["rival"] = [HistoryLine(0, first, second, third)]
    return memory


@settings(max_examples=examples(8, 120))
@given(TEXTS, TEXTS, TEXTS, st.text(max_size=8))
def test_pages_read_back_as_planned_and_no_link_dangles(first, second, third, key):
    memory, name = memory_of(first, second, third, key), flat(third) or "Memory"
    with tempfile.TemporaryDirectory() as folder:
        vault = Path(folder)
        plan = memory.plan(vault, name=name)
        write_export(plan)
        names = {file.name.removesuffix(".md") for file in vault.glob("*/*")}
        assert (
            len({normalize("NFD", item.path.name).casefold() for item in plan.pages}) == len(plan.pages) == 6
        )
        for item in plan.pages:
            assert_legal(item.path.name)
            text = (vault / item.path).read_text("utf-8")
            post = frontmatter.loads(text)
            read = WikiPage(
                title=post["title"], type=post["type"], content=post.content, frontmatter=post.metadata
            )
            assert read == item.page
            assert (
                WikiFrontmatter(**YAML(typ="safe", pure=True).load(text.split("\n---\n")[0]))
                == read.frontmatter
            )
            assert "<%" not in text
            assert not re.search(r"\[\[|\]\(", " ".join([post["title"], *post.get("aliases", [])]))
            links = "\n".join(
                [post.content, *(source for source in post["sources"] if source.startswith("[["))]
            )
            assert set(re.findall(r"\[\[([^\]|]*)", links)) <= names
            assert_inert(re.sub(r"\[\[[^\]<$`#]*\]\]|(?m:^#+ |^> \[!\w+\])", "", item.preview))
        assert check_vault(vault) == []
        assert {item.state for item in memory.plan(vault, name=name).pages} == {"unchanged"}


@settings(max_examples=examples(50, 1000))
@given(TEXTS)
@example("1) one")
@example("a_b_ _c_ **d** ~~e~~")
def test_text_renders_as_itself(text):
    markdown = inert(text)
    assert_inert(markdown)
    tokens = MARKDOWN.parse(markdown)
    assert [token.type for token in tokens] in ([], ["paragraph_open", "inline", "paragraph_close"])
    parts = tokens[1].children if tokens else []
    assert all(part.type == "text" for part in parts)
    assert "".join(part.content for part in parts) == flat(text).replace("<%", "<\u200b%")


@settings(max_examples=examples(50, 1000))
@given(TEXTS)
def test_names_are_legal_everywhere(title):
    assert_legal(f"{file_stem(title)}.md")


@pytest.mark.parametrize(
    ("title", "stem"),
    [
        ("C#", "C♯"),
        ("東京の倉庫", "東京の倉庫"),
        ("Note: at 02:00.", "Note - at 02.00"),
        ("CON", "CON_"),
        ("?", "Untitled"),
    ],
)
def test_names_stay_readable(title, stem):
    assert file_stem(title) == stem


@pytest.mark.parametrize(
    ("taken", "wanted"), [("Log", "LOG"), ("Cafe\u0301", "Café"), ("ı", "I"), ("ß", "ss")]
)
def test_names_that_a_file_system_would_confuse_are_numbered(taken, wanted):
    assert FreeNames([f"notes/{taken}.md"]).take(wanted, ".md") == f"{wanted} (2).md"
