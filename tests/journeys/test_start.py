"""The first screen of a memory that nobody has graded: who says it, and what it is about."""

import pytest

from tests.support.sketch import Sketch


def harbour():
    sketch = Sketch().entity("ferry", name="Ferry").entity("quay", name="Quay")
    said = {
        "scout": ["The ferry is blue.", "The ferry carries mail.", "Gulls nest on the quay."],
        "gossip": ["A ghost rides the ferry at night.", "Smugglers built the tower."],
        "clerk": ["Tickets cost four coins."],
    }
    for agent, texts in said.items():
        for number, text in enumerate(texts):
            key = f"{agent}{number}"
            sketch.source(f"of-{key}", "C", agent_id=agent).claim(key, f"of-{key}", content=text)
            for subject in ("ferry", "quay"):
                if subject in text:
                    sketch.link(key, "CONCERNS", subject)
    return sketch


@pytest.fixture
def at_harbour(case_file, analyst):
    harbour().into(case_file)
    analyst.open(case_file)
    return analyst


def test_one_key_grades_each_origin_and_the_ratings_follow(memory, analyst):
    harbour().into(memory)
    analyst.open(memory)
    origins, untouched = analyst.bench.inspector.overview.origins, memory.dump()
    assert analyst.lines(origins)[0] == "scout | sources rated C | 3"
    analyst.state.select(["clerk0"])
    analyst.press("Shift+G", "A", "E")
    assert [analyst.grade(key)[0] for key in ("scout0", "gossip1", "clerk0")] == ["A", "E", "C"]
    assert analyst.lines(origins)[:2] == ["scout | completely reliable | 3", "gossip | unreliable | 2"]
    assert analyst.bench.canvas.isVisible(), "A is a grade here, and elsewhere it opens Recall"

    analyst.press("Esc", "Shift+G", "F")
    assert analyst.grade("clerk0")[0] == "F"
    for _ in range(3):
        analyst.press("Ctrl+Z")
        analyst.confirm()
    assert memory.dump() == untouched


def test_a_click_on_a_letter_grades_and_one_beside_it_does_not(at_harbour, case_file):
    origins = at_harbour.bench.inspector.overview.origins
    at_harbour.click_line(origins, "gossip")
    assert case_file.journal_actions() == []
    letters = origins.letter_boxes(origins.visualRect(origins.currentIndex()))
    at_harbour.click(origins.viewport(), letters["D"].center())
    assert at_harbour.grade("gossip0")[0] == "D"
    at_harbour.press("Return")
    assert at_harbour.shown() == {"gossip0", "gossip1", "of-gossip0", "of-gossip1"}


def test_a_memory_that_is_read_only_is_not_graded(case_file, analyst):
    harbour().into(case_file)
    analyst.open(case_file, read_only=True)
    analyst.press("Shift+G", "A")
    assert "read-only" in analyst.read(analyst.bench.toast)
    assert case_file.journal_actions() == []


def test_with_nothing_to_review_j_leads_to_the_origins(at_harbour):
    assert at_harbour.lines(at_harbour.bench.review.titles) == []
    at_harbour.press("J")
    assert at_harbour.bench.inspector.overview.origins.hasFocus()


def test_a_subject_opens_its_dossier(at_harbour):
    subjects = at_harbour.bench.inspector.overview.subjects
    assert at_harbour.lines(subjects) == ["Ferry | 3", "Quay | 1"]
    at_harbour.click_line(subjects, "Quay")
    views = at_harbour.bench.views
    assert views.tabText(views.currentIndex()) == "Subjects"
    assert "Quay" in at_harbour.read(views.currentWidget())
