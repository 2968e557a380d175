import json

from tests.support.sketch import Sketch


def test_a_recalled_memory_is_retracted_on_the_spot_and_leaves_the_answer(analyst, memory):
    sketch = Sketch().source("log", "A").source("blog", "E")
    sketch.claim("nightly", "log", content="Backups run nightly")
    sketch.claim("never", "blog", content="Backups <b>never</b> run").contradiction("never", "nightly")
    memory.fill(sketch.write(memory.folder))
    analyst.open(memory)
    view = analyst.bench.recall

    analyst.press("A")
    analyst.type("When do backups run?")
    analyst.press("Return")
    assert [card.key for card in view.cards] == ["nightly", "never"]
    assert "Contradicted by E5 Backups <b>never</b> run" in analyst.read(view.cards[0])
    assert "Sources: Source log (A)" in analyst.read(view.cards[0])

    analyst.click(view.cards[1])
    analyst.press("R")
    analyst.confirm("The log shows otherwise")
    assert [card.key for card in view.cards] == ["nightly"]
    assert "never" not in analyst.read(view.page)
    assert "engramscope mcp returns\n1 claim" in analyst.read(view.page)
    assert "It leaves out 1 forgotten claim." in analyst.read(view.page)
    analyst.click(view.as_json)
    assert [found["id"] for found in json.loads(view.json.toPlainText())["memories"]] == ["nightly"]

    analyst.fill(view.question, "unicorns")
    analyst.press("Return")
    analyst.click(view.as_json)
    assert "engramscope mcp returns\nNothing" in analyst.read(view)
    assert "leaves out" not in analyst.read(view)
