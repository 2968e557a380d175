"""Reading a dossier, splitting namesakes, and the table, on a made-up memory of two people called Sam."""

import csv

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QStyleOptionViewItem

from tests.support.correcting import do
from tests.support.sketch import Sketch

ROWS = [
    ("Sam adopted a greyhound named Biscuit.", "Call with Ida, spring", "2025-03-02", "Sam", "7"),
    ("Sam lives in Tromsø.", "Call with Ida, spring", "2025-03-02", "Sam", "12"),
    ("Ida repairs violins.", "Call with Ida, spring", "2025-03-02", "Ida", "3"),
    ("Sam lives in Bergen.", "Call with Ida, autumn", "2025-10-09", "Sam", "2"),
    ("Sam walks the greyhound by the harbour.", "Call with Ida, autumn", "2025-10-09", "Sam", "9"),
    ("Ida is opening a shop.", "Call with Ida, autumn", "2025-10-09", "Ida", "4"),
    ("Sam coaches a rowing club.", "Letter from Max", "2025-06-20", "Sam", "1"),
    ("Sam is allergic to cats.", "Letter from Max", "2025-06-20", "Sam", "5"),
    ("Max breeds pigeons.", "Letter from Max", "2025-06-20", "Max", "6"),
]


@pytest.fixture
def reader(analyst, tmp_path):
    with (tmp_path / "sams.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["claim", "source", "date", "entities", "turn", "reliability", "kind", "batch"])
        table.writerows([*row, "C", "observation", "first"] for row in ROWS)
    analyst.window.open(tmp_path / "sams.csv")
    analyst.settle()
    return analyst


def key_of(analyst, words):
    graph = analyst.state.graph
    (key,) = (key for key, row in graph.rows.items() if graph.text(row).startswith(words))
    return key


def claims_by_subject(analyst):
    analyst.press("U")
    return analyst.lines(analyst.bench.subjects.list)


def tabs(bar):
    return [" ".join(bar.tabText(place).split()) for place in range(bar.count())]


def click_tab(analyst, bar, title):
    place = next(place for place, text in enumerate(tabs(bar)) if text.startswith(title))
    analyst.click(bar, bar.tabRect(place).center())


def test_a_name_leads_to_a_dossier_that_sets_the_past_apart(reader):
    page = reader.bench.subjects.page
    reader.press("/")
    reader.type("sam")
    reader.press("Return", "Return")
    assert page.summary.text() == "6 claims from 3 sources, 2 Mar 2025 to 9 Oct 2025."
    days = [line.split(" | ")[-1] for line in reader.lines(page.claims)]
    assert days == ["9 Oct 2025"] * 2 + ["20 Jun 2025"] * 2 + ["2 Mar 2025"] * 2
    reader.click(page.order_button)
    reader.click(page.search)

    reader.type("greyhound OR cats -harbour")
    assert [line.split(" | ")[0] for line in reader.lines(page.claims)] == [ROWS[0][0], ROWS[7][0]]
    reader.press("Return", "Down", "R")
    reader.confirm("Another Sam")
    reader.click(page.search)
    reader.press("Esc")
    assert tabs(page.sections)[:2] == ["Current 5", "Retracted 1"]
    assert not any("cats" in line for line in reader.lines(page.claims))
    click_tab(reader, page.sections, "Retracted")
    assert reader.lines(page.claims) == ["Sam is allergic to cats. | 20 Jun 2025"]
    assert "The agent has forgotten these." in reader.read(page)


def test_a_finding_is_read_in_the_dossier_and_settled_from_there(reader):
    page = reader.bench.subjects.page
    reader.click_line(reader.bench.inspector.overview.subjects, "Sam")
    assert f"{ROWS[1][0]} | Possible change | 2 Mar 2025" in reader.lines(page.claims)
    click_tab(reader, page.sections, "Findings")
    reader.click_line(page.claims, "Possible change: “Sam lives in Bergen.” (9 Oct 2025)")
    reader.press("Return")
    reader.decide("7")
    reader.press("U")
    assert tabs(page.sections) == ["Current 5", "Superseded 1", "Findings 0"]
    click_tab(reader, page.sections, "Superseded")
    assert reader.lines(page.claims) == [f"{ROWS[1][0]} | Superseded by “Sam lives in Bergen.” | 2 Mar 2025"]


def test_namesakes_are_split_by_the_groups_that_the_links_show(reader):
    assert claims_by_subject(reader) == ["Sam | 6", "Ida | 2", "Max | 1"]
    reader.click_button(reader.bench.subjects.page, "Split…")
    reader.confirm()
    assert claims_by_subject(reader) == ["Sam (Ida) | 4", "Ida | 2", "Sam (Max) | 2", "Max | 1"]
    assert reader.bench.subjects.page.name.text() == "Sam (Ida)"

    reader.click_line(reader.bench.subjects.list, "Sam (Max)")
    reader.press("F2")
    reader.type("Sam Oars")
    reader.confirm()
    assert "Also known as Sam (Max)" in reader.bench.subjects.page.summary.text()


def test_a_split_goes_by_source_and_by_search(reader):
    claims_by_subject(reader)
    reader.click_line(reader.bench.subjects.list, "Sam")
    reader.press("Shift+S")
    names, shares = (reader.dialog.form.fields[name] for name in ("split_into", "links"))
    reader.fill(names.boxes[2], "Sam of Bergen")
    click_tab(reader, shares.ways, "By source")
    reader.fill(shares.search, "autumn")
    reader.click_line(shares.list, "autumn")
    reader.press("3")
    assert reader.lines(shares.list) == ["Call with Ida, autumn | 2  → Sam of Bergen"]
    click_tab(reader, shares.ways, "One by one")
    reader.fill(shares.search, "tromso")
    reader.click(shares.give_buttons[2])
    reader.confirm()
    assert set(claims_by_subject(reader)) >= {"Sam (Ida) | 1", "Sam (Max) | 3", "Sam of Bergen | 2"}


def test_a_split_goes_by_the_selection_on_the_canvas(reader):
    reader.click_node(key_of(reader, "Sam coaches"))
    reader.click_node(key_of(reader, "Sam lives in T"), Qt.KeyboardModifier.ShiftModifier)
    reader.press("Shift+S")
    assert not reader.dialog.confirm_button.isEnabled()
    reader.type("Coach Sam")
    reader.confirm()
    assert claims_by_subject(reader)[:2] == ["Sam | 4", "Coach Sam | 2"]


def test_a_claim_is_reworded_and_given_a_source_a_subject_and_a_link(reader):
    def near(words):
        graph = reader.state.graph
        return {graph.text(row) for row in graph.touching()[graph.rows[key_of(reader, words)]]}

    reader.click_node(key_of(reader, "Sam adopted"))
    reader.press("W", "Ctrl+A")
    reader.type("Biscuit is Sam's greyhound.")
    reader.confirm("Shorter")
    assert reader.grade(key_of(reader, "Biscuit is")) == "C3"

    reader.click_node(key_of(reader, "Biscuit is"))
    reader.command("add a source")
    reader.type("from")
    reader.press("Esc")
    reader.type(" max")
    reader.press("Down", "Return")
    assert reader.dialog.form.fields["citation"].search.text() == "Letter from Max"
    reader.confirm()
    reader.command("add a subject")
    reader.type("Biscuit")
    reader.confirm()
    assert near("Biscuit is") == {"Call with Ida, spring", "Letter from Max", "Sam", "Biscuit"}


def test_the_table_shows_what_differs_and_marks_what_matches(reader):
    table = reader.bench.table
    model = table.listing

    def titles():
        return [column.title for column in model.columns]

    def cells(title):
        place = titles().index(title)
        return [
            model.index(row, place).data(Qt.ItemDataRole.AccessibleTextRole)
            for row in range(model.rowCount())
        ]

    reader.press("/")
    reader.type("GREYHOUND source:ida")
    reader.press("Return")
    assert titles() == ["Text", "Occurred", "Sources", "turn", "About"]
    reader.command("sort occurred")
    assert cells("Occurred") == ["2 Mar 2025", "9 Oct 2025"]
    assert cells("Sources") == ["Call with Ida, spring", "Call with Ida, autumn"]
    option = QStyleOptionViewItem()
    option.rect = table.visualRect(model.index(0, 0))
    text = model.wrapped(model.index(0, 0), option)
    assert [text.text[start:end] for start, end in text.marked] == ["greyhound"]

    reader.fill(reader.bench.search, "source:spring")
    table.sort_by("turn")
    reader.settle()
    assert cells("turn") == ["3", "7", "12"]
    reader.command("choose columns")
    menu = QApplication.activePopupWidget()
    reader.click(menu, menu.actionGeometry(next(a for a in menu.actions() if "batch" in a.text())).center())
    assert cells("batch") == ["first"] * 3
    assert reader.bench.session.settings.table_columns == {"batch": True}


def test_the_rest_of_a_long_list_is_one_click_away(in_demo):
    graph = in_demo.state.graph
    in_demo.state.select(graph.keys(graph.beliefs)[:30])
    in_demo.settle()
    in_demo.click_button(in_demo.bench.inspector, "and 5 more")
    assert len(in_demo.bench.table.listing.nodes) == 30
    in_demo.state.select(["agent-carrier"])
    in_demo.settle()
    in_demo.click_button(in_demo.bench.inspector, "Read them all")
    assert in_demo.bench.subjects.page.name.text() == graph.text(graph.rows["agent-carrier"])


def test_a_past_claim_is_withheld_and_stays_past_and_its_subject_has_the_history(reader):
    key, workspace = key_of(reader, "Sam lives in Tromsø"), reader.bench.session.workspace
    do(workspace, "supersede", key, other_id=key_of(reader, "Sam lives in Bergen"))
    reader.press("F5")
    reader.state.select([key])
    reader.command("withhold")
    reader.wait(lambda: reader.dialog.preview)
    assert "Only this copy changes, not sams.csv" in reader.dialog.warning.text()
    reader.confirm("It is private")
    graph = reader.state.graph
    row = graph.rows[key]
    assert (graph.nodes.withheld[row], graph.superseded[row], graph.withdrawn[row]) == (True, True, False)

    reader.state.select(graph.keys([list(graph.nodes.text).index("Sam")]))
    reader.settle()
    said = reader.read(reader.bench.inspector)
    assert said.startswith("SUBJECT\nSam")
    assert all(text in said for text in ("Supersede “Sam lives in Tromsø.”", "It is private"))


def test_junk_is_marked_on_its_subjects_page_and_settled_from_there(analyst, case_file):
    sketch = Sketch().entity("ferry").claim("stray", content="[object Object]")
    sketch.claim("junk", content="=== PLAN ===").link("junk", "CONCERNS", "ferry").into(case_file)
    analyst.open(case_file)
    analyst.press("U")
    page = analyst.bench.subjects.page
    assert tabs(page.sections) == ["Current 1", "Findings 1"]
    analyst.click_line(page.claims, "=== PLAN === | Junk")
    analyst.press("Return")
    analyst.decide("9")
    assert analyst.state.graph.keys(analyst.state.graph.retired.nonzero()[0]) == ["junk"]
