import json

import pytest

from engramscope.importers.files import read_graph_file
from engramscope.memory.errors import UserError
from tests.support.correcting import is_one_sentence
from tests.support.sketch import Sketch, small_memory

NODE = '{"type": "node", "id": "0", "labels": ["Memory", "Fact"], "properties": {"content": "Café\u2028"}}'
LINK = '{"type": "relationship", "id": "0", "label": "SUPPORTS", "start": {"id": "0"}, "end": {"id": 0}}'


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "graph").write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_graph_file(tmp_path / "graph"))

    return read


def with_properties(text):
    return f'{{"type": "node", "id": "1", "properties": {{{text}}}}}'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\n \n"])
def test_however_it_was_saved(read, encoding, newline):
    node, link = read(f"{NODE}{newline}{LINK}".encode(encoding))
    assert (node.properties["content"], link.route) == ("Café\u2028", ("0", "SUPPORTS", "0"))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        ('{"name": "package"}', "is not a graph"),
        (f'{NODE}\n{{"name": "package"}}', "Line 2 .* no `type` of node or relationship"),
        ('{"x":' * 100_000, "nested more deeply"),
        (f"{NODE}\n{NODE}", "already given on line 1"),
        (f"{NODE}\n{LINK[:-5]}", "Line 2"),
        (f"{NODE}\n" + LINK.replace("SUPPORTS", ""), "`label` is empty"),
        (with_properties('"x": {"y": 1}'), "`x` is an object"),
        (with_properties('"x": [1, "a"]'), "mixed or nested"),
        (with_properties('"x": [null]'), "a null in it"),
        (with_properties('"x": 99999999999999999999'), "too large"),
        (with_properties('"x": "\\ud83d"'), "surrogate"),
        (with_properties('"x": 1, "x": 2'), "`x` is given twice"),
        (with_properties('"x": {"crs": "wgs-84", "latitude": 91, "longitude": 0}'), "latitude"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_what_cannot_be_read_is_named(read, content, words):
    with pytest.raises(UserError, match=words) as failure:
        read(content)
    assert is_one_sentence(str(failure.value))


def test_only_time_properties_become_times(read):
    (node,) = read(with_properties('"content": "2026-04-13", "created_at": "2026-04-13", "gone": null'))
    assert [type(value).__name__ for value in node.properties.values()] == ["str", "Typed"]


def test_links_may_come_first_and_a_dangling_one_is_reported(case_file):
    sketch = small_memory().link("a", "SUPPORTS", "nobody")
    sketch.records.reverse()
    report = case_file.fill(sketch.write(case_file.folder))
    assert (report.links, len(report.skipped)) == (12, 1)
    assert "“nobody”, which is not in the file" in report.skipped[0]


def test_another_databases_journal_is_left_out(memory):
    sketch = Sketch().claim("a").node("e", {"EngramscopeEntry"}, sequence=1)
    report = memory.fill(sketch.node("j", {"EngramscopeJournal"}, name="journal").write(memory.folder))
    assert "history (2 records), which was left out" in report.warnings[0]
    assert [json.loads(line)["properties"]["id"] for line in memory.dump()] == ["a"]
    assert memory.open().journal().entries == []
