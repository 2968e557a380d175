import numpy as np
import pytest

from engramscope.agents.recall.contract import GetMemoryInput
from engramscope.agents.recall.recaller import Recaller
from engramscope.analysis.relevance import with_meaning
from engramscope.memory.vocabulary import Kind
from tests.support.memories import DATA
from tests.support.sketch import Sketch


def recalled(workspace, query):
    return Recaller(workspace.store).recall(GetMemoryInput(query=query)).memories


@pytest.mark.parametrize("load_limit", ["1000", "2"])
def test_c_and_its_relatives_are_told_apart(memory, monkeypatch, load_limit):
    monkeypatch.setenv("ENGRAMSCOPE_LOAD_LIMIT", load_limit)
    memory.fill(DATA / "symbols.csv")
    workspace = memory.open()
    for language in ("C", "C#", "C++"):
        assert [each.content.split()[-1] for each in recalled(workspace, language)] == [language]
        assert recalled(workspace, f"What is written in {language}?")[0].content.split()[-1] == language


def test_a_sign_is_part_of_a_grade_but_not_of_a_sum_or_a_hyphenated_word(case_file):
    texts = {"plus": "Ann got an A+.", "minus": "Bo got an A- in maths", "list": "The A-list guests add a+b"}
    sketch = Sketch().source("log")
    for key, text in texts.items():
        sketch.claim(key, "log", content=text)
    workspace = sketch.into(case_file)
    answers = {query: [each.id for each in recalled(workspace, query)] for query in ("A+", "a-", "list", "b")}
    assert answers == {"A+": ["plus"], "a-": ["minus"], "list": ["list"], "b": ["list"]}


def test_the_newer_of_equals_comes_first_unless_the_question_names_a_date(case_file):
    days = {"may": "2025-05-04T09:00:00Z", "july": "2025-07-20T09:00:00Z", "june": "2025-06-11T09:00:00Z"}
    sketch = Sketch().source("log").claim("other", "log", content="Bo went hiking", ingested_at=days["may"])
    for key, day in days.items():
        sketch.claim(key, "log", content="Ann went sailing", kind=Kind.OBSERVATION, observed_at=day)
    workspace = sketch.into(case_file)
    answer = [(each.id, each.date) for each in recalled(workspace, "sailing")]
    assert answer == [(key, days[key]) for key in ("july", "june", "may")]
    assert [each.id for each in recalled(workspace, "sailing in May 2025")] == ["may", "july", "june"]
    assert recalled(workspace, "sailing on 12 June")[0].id == "june"


def test_meaning_adds_what_shares_no_word_and_keeps_what_is_not_embedded_yet():
    words, likeness = np.array([0, 0, 2, 2, 2.0]), np.array([0.8, 0.1, 0.7, 0.2, np.nan])
    synonym, unrelated, both, words_only, not_embedded = with_meaning(words, likeness)
    assert both > words_only > 0
    assert synonym > unrelated == 0
    assert not_embedded == 1
