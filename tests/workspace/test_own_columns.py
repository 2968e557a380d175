from engramscope.workspace.contents import read_own_columns
from tests.support.sketch import Sketch


def test_own_columns_are_read_by_heading_and_key(memory):
    sketch = Sketch().claim("a", column_turn="D1:3").claim("b", column_turn=["4", "5"]).claim("plain")
    workspace = sketch.into(memory)
    assert read_own_columns(workspace, ["a", "b", "plain"]) == {"turn": {"a": "D1:3", "b": "4; 5"}}
    with workspace.store.reading() as reader:
        assert not reader.may_have_property("never_written_")
