"""What holds for every file."""

import csv
import io
import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.effort import examples
from tests.support.memories import CaseFileMemory
from tests.support.reading import SAMPLES, Read, gives_a_graph_or_a_sentence

PIECES = st.binary(max_size=4) | st.sampled_from(
    [*(bytes([mark]) for mark in b'{}[]",;:\n\\09'), b"null", b"\\ud800", b"1e999"]
)
NAMES = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=6)
SCALARS = (st.text(max_size=12), st.integers(-(2**63), 2**63 - 1), st.floats(allow_nan=False), st.booleans())
PROPERTIES = st.dictionaries(
    NAMES | st.sampled_from(["id", "content", "created_at"]),
    st.one_of(*SCALARS, *(st.lists(each, max_size=3) for each in SCALARS)),
    max_size=3,
)
WORDS = st.text('aé字 ,;|"\t\n', max_size=8).map(lambda text: f"<{text}>")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("inputs")


@example(b'{"type": "entity", "name": "x", "\\ud800": 1}')
@given(st.binary() | st.text().map(str.encode))
def test_any_bytes(folder, content):
    gives_a_graph_or_a_sentence(folder, content)


@pytest.mark.parametrize("name", SAMPLES)
@given(st.lists(st.tuples(st.integers(0, 500), st.integers(0, 8), PIECES), min_size=1, max_size=3))
def test_any_damage_to_a_good_file(folder, name, edits):
    content = SAMPLES[name]
    for place, length, piece in edits:
        start = place % len(content)
        content = content[:start] + piece + content[start + length :]
    gives_a_graph_or_a_sentence(folder, content)


@settings(max_examples=examples(10, 25))
@given(
    st.lists(st.tuples(st.lists(NAMES | st.just("Memory"), max_size=2), PROPERTIES), min_size=1, max_size=4),
    st.lists(st.tuples(st.integers(0, 3), NAMES, st.integers(0, 3), PROPERTIES), max_size=4),
)
def test_apoc_and_browser_agree_and_survive_a_dump(folder, nodes, links):
    apoc, browser = [], []
    for number, (labels, properties) in enumerate(nodes):
        apoc.append({"type": "node", "id": str(number), "labels": labels, "properties": properties})
        browser.append({"n": {"identity": number, "labels": labels, "properties": properties}})
    for number, (start, label, end, properties) in enumerate(links):
        ends = {"start": start % len(nodes), "end": end % len(nodes)}
        browser.append({"r": {"identity": number, "type": label, "properties": properties, **ends}})
        ends = {side: {"id": str(node)} for side, node in ends.items()}
        apoc.append(
            {"type": "relationship", "id": str(number), "label": label, "properties": properties, **ends}
        )
    graph = Read(folder, json.dumps(browser)).graph
    assert Read(folder, json.dumps(apoc)).graph == graph
    assert Read(folder, dump_of_last_read(folder)).graph == graph


@settings(max_examples=examples(10, 25))
@given(
    st.tuples(WORDS, WORDS.filter(lambda text: not set(text) & set(";|,\n"))),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_a_tables_text_comes_through_and_survives_a_dump(folder, row, separator, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("claim", "source"), row])
    assert Read(folder, text.getvalue().encode(encoding)).routes("SOURCED_FROM") == [row]
    assert Read(folder, dump_of_last_read(folder)).routes("SOURCED_FROM") == [row]


@settings(max_examples=examples(10, 25))
@given(WORDS, WORDS)
def test_a_memory_servers_text_comes_through_and_survives_a_dump(folder, name, observation):
    entity = {"type": "entity", "name": name, "entityType": "person", "observations": [observation]}
    assert Read(folder, json.dumps(entity)).routes("CONCERNS") == [(f"{name}: {observation}", name)]
    assert Read(folder, dump_of_last_read(folder)).routes("CONCERNS") == [(f"{name}: {observation}", name)]


def dump_of_last_read(folder):
    """Also checks that importing the dump gives the same dump."""
    memory = CaseFileMemory(folder)
    memory.fill(folder / "input")
    lines = memory.dump()
    (folder / "dump").write_text("\n".join(lines), "utf-8")
    memory.clear()
    memory.fill(folder / "dump")
    assert memory.dump() == lines
    return "\n".join(lines)
