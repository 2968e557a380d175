"""Files that people really have, which give their claims or are named for what they are."""

import gzip
import io
import json
import tracemalloc
import zipfile

import pytest

from engramscope.importers.reading import UnknownFormat
from engramscope.importers.text import decode_text
from engramscope.memory.errors import UserError
from engramscope.memory.times import epoch
from engramscope.memory.vocabulary import Family
from tests.support.memories import DATA
from tests.support.reading import Read
from tests.support.workbooks import xlsx

FAULTS = DATA / "faults"


def claims(read):
    return [node for node in read.nodes.values() if node.family is Family.CLAIM]


@pytest.mark.parametrize("encoding", [None, "cp1251"])
def test_a_compressed_file_is_named_whatever_the_encoding(tmp_path, encoding):
    with pytest.raises(UserError, match="is compressed; unpack it first"):
        Read(tmp_path, gzip.compress(b"claim\nThe kiln is off\n", mtime=0), encoding=encoding)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (gzip.compress(b"[]", mtime=0), "compressed"),
        (b"PK\x03\x04\x14\0\0\0", "a workbook, a document or a ZIP archive"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0", "an Office document"),
        (b"SQLite format 3\0\x10\0", "a case file"),
    ],
    ids=["gzip", "zip", "office", "case file"],
)
def test_a_packed_file_is_not_taken_for_text(content, name):
    with pytest.raises(UserError, match=f"input is {name}"):
        decode_text(content, "input")


def test_two_users_share_no_claim(tmp_path):
    found = claims(Read(tmp_path, (FAULTS / "09-two-users.json").read_bytes()))
    assert sorted(claim.tenant for claim in found) == ["user-a", "user-a", "user-b", "user-b"]


@pytest.mark.parametrize("time", ["1772000000000.0", "1772000000.0", "1.772e12", "1772000000000000.0"])
def test_a_unix_time_may_be_a_float(tmp_path, time):
    content = (FAULTS / "10-float-timestamp.json").read_text("utf-8").replace("1772000000000.0", time)
    assert [claim.learned for claim in claims(Read(tmp_path, content))] == [1772000000]


def test_ts_is_the_date_and_entity_name_the_subject(tmp_path):
    read = Read(tmp_path, (FAULTS / "11-unmatched-keys.jsonl").read_bytes())
    assert read.routes("CONCERNS") == [("The kiln is currently switched off", "Kiln")]
    assert claims(read)[0].learned == epoch("2026-01-12T08:00:00Z")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a log of operations on a graph", (FAULTS / "13-other-graph-lines.jsonl").read_text("utf-8")),
        (
            "another program's graph",
            '{"nodes":[{"id":"a"}],"links":[{"source":"a","target":"a","weight":1}]}',
        ),
        ("GraphML", '<?xml version="1.0"?>\n<graphml>\n<node id="a,b"/>\n<node id="c,d"/>\n</graphml>'),
        ("RDF", "@prefix e: <urn:e> .\ne:a e:likes e:b ;\n e:has e:c ;\n e:is e:d ;\n"),
        ("a Cypher script", "CREATE (:Fact {id: 1, text: 'a'});\nCREATE (:Fact {id: 2, text: 'b'});\n"),
        ("YAML", "facts:\n  - text: Sells paper, ink\n    by: Bob, Al\n  - text: Likes tea, milk\n"),
        ("Markdown", "# Notes\n- Sells paper, text, pens\n- Buys pens, ink, nibs\n- Has cats, dogs, fish\n"),
    ],
)
def test_a_format_that_is_not_read_is_named_and_gives_no_scraps(tmp_path, name, content):
    for options in ({}, {"skip_bad_records": True}):
        with pytest.raises(UnknownFormat, match=f"input is {name}") as refusal:
            Read(tmp_path, content, **options)
        assert "--" not in str(refusal.value)


def test_a_table_may_quote_another_format(tmp_path):
    read = Read(tmp_path, 'claim\n"It runs\nCREATE TABLE a (b)"\n- one\n- two\n- three\n')
    assert len(claims(read)) == 4


def traced(work):
    """The most memory that Python held meanwhile."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("far", ["Z1048576", "XFD1048576"])
def test_a_stray_cell_costs_nothing_and_is_named_by_its_row(tmp_path, far):
    rows = [[""], ["claim", "", "source"], ["a", "", "Log"], ["b"], ["c"], ["", "", "", "oops"]]
    near = zipfile.ZipFile(io.BytesIO(xlsx({"Claims": rows}, merged=["C3:C4"])))
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in near.namelist():
            archive.writestr(name, near.read(name).replace(b'"D6"', f'"{far}"'.encode()))

    def work():
        read = Read(tmp_path, content.getvalue())
        assert read.routes("SOURCED_FROM") == [("a", "Log"), ("b", "Log")]
        assert "1,048,576" in " ".join(read.skipped)

    assert traced(work) < 20e6


@pytest.mark.parametrize(("count", "limit"), [(17_000, "16,384 columns"), (11_000, "100,000,000 cells")])
@pytest.mark.long
def test_too_many_keys_are_refused_before_a_table_is_made_of_them(tmp_path, count, limit):
    content = json.dumps([{"text": "a", f"key{number}": "b"} for number in range(count)])

    def work():
        with pytest.raises(UserError, match=limit):
            Read(tmp_path, content)

    assert traced(work) < 40e6
