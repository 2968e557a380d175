import pytest

from engramscope.importers.files import read_graph_file
from engramscope.memory.errors import UserError
from engramscope.memory.records import Node
from engramscope.memory.vocabulary import Family, LinkType


def claims(path):
    """Each claim's text, subject, day and sources. The day of one that has none is empty."""
    records = list(read_graph_file(path))
    nodes = {each.key: each for each in records if isinstance(each, Node)}
    links = [each for each in records if not isinstance(each, Node)]

    def ends(node, type_):
        return ", ".join(
            nodes[each.end].text for each in links if (each.start, each.type) == (node.key, type_)
        )

    def day(node):
        learned = node.properties["ingested_at"]
        return "" if learned is node.properties["created_at"] else learned.text[:10]

    return [
        (node.text, ends(node, LinkType.CONCERNS), day(node), ends(node, LinkType.SOURCED_FROM))
        for node in nodes.values()
        if node.family is Family.CLAIM
    ]


def read(tmp_path, text, name="MEMORY.md"):
    (tmp_path / name).write_text(text, "utf-8")
    return [each[:3] for each in claims(tmp_path / name)]


def test_items_and_paragraphs_are_claims_about_their_heading(tmp_path):
    text = (
        "---\nname: shop\n---\nKept by the agent.\n# Memory\n"
        "## Shop\n- Sells pens, ink, paper\n  - **Ink** is blue\n\n"
        "```\n- a command\n```\n\n    indented code\n\n<!-- a comment -->\n\n"
        "Team\n----\nMeets on\nMondays\n\n1. Ann leads\n"
    )
    assert read(tmp_path, text) == [
        ("Kept by the agent.", "", ""),
        ("Sells pens, ink, paper", "Shop", ""),
        ("**Ink** is blue", "Shop", ""),
        ("Meets on Mondays", "Team", ""),
        ("Ann leads", "Team", ""),
    ]


def test_no_break_spaces_do_not_hide_a_list(tmp_path):
    assert read(tmp_path, "#\xa0Shop\n-\xa0Sells ink\n-\xa0Is small") == [
        ("Sells ink", "Shop", ""),
        ("Is small", "Shop", ""),
    ]


def test_a_zero_byte_is_refused(tmp_path):
    with pytest.raises(UserError, match="zero byte"):
        read(tmp_path, "- Sells ink\0\n- Is small")


def test_a_section_sign_separates_entries(tmp_path):
    assert read(tmp_path, "Likes tea\n§\nLives in Oslo\n§\n") == [
        ("Likes tea", "", ""),
        ("Lives in Oslo", "", ""),
    ]


@pytest.mark.parametrize(
    ("heading", "subject", "day"),
    [
        ("2026-03-04", "Shop", "2026-03-04"),
        ("Release (4 March 2026)", "Release", "2026-03-04"),
        ("Wednesday, March 4th, 2026: Release", "Release", "2026-03-04"),
        ("[2026-03-04 10:15] Release", "Release", "2026-03-04"),
        ("03/04/2026", "03/04/2026", "2026-01-02"),
        ("Version 1.2.2026.5", "Version 1.2.2026.5", "2026-01-02"),
    ],
)
def test_a_clear_date_in_a_heading_overrules_the_files(tmp_path, heading, subject, day):
    assert read(tmp_path, f"# Shop\n## {heading}\n- Went out\n## Later\n- Came back\n", "2026-01-02.md") == [
        ("Went out", subject, day),
        ("Came back", "Later", "2026-01-02"),
    ]


def test_a_folder_is_one_memory_with_a_source_for_each_file(tmp_path):
    for name in ("MEMORY.md", "days/log.md", ".trash/old.md", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("## Shop\n- Sells ink\n")
    (tmp_path / "empty.md").touch()
    assert claims(tmp_path) == [("Sells ink", "Shop", "", "MEMORY.md, days/log.md")]


def test_a_file_without_claims_is_refused(tmp_path):
    with pytest.raises(UserError, match="no list item, paragraph or table row"):
        read(tmp_path, "# Memory\n```\ncode\n```\n")


def test_each_row_under_a_tables_header_is_a_claim(tmp_path):
    text = (
        "## Team\n| Name | Town |\n|---|---|\n| Ann    | Oslo |\n| | |\n| >5 guests | Rome |\n\n"
        "> Name | Town\n> --- | ---\n> Bob | Bern\n"
    )
    assert [each[:2] for each in read(tmp_path, text)] == [
        ("Ann | Oslo", "Team"),
        (">5 guests | Rome", "Team"),
        ("Bob | Bern", "Team"),
    ]
