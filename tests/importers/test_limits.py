"""Beyond a limit a file is refused, within a cap on memory and processor time."""

import os
import subprocess
import sys

import pytest

from engramscope.importers import limits
from engramscope.memory.errors import UserError
from tests.support.reading import Read

CAPPED = """
import resource, sys
from pathlib import Path
from engramscope.importers.files import read_graph_file
from engramscope.memory.errors import UserError

resource.setrlimit(resource.RLIMIT_DATA, (500 << 20, 500 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
for name in sys.argv[1:]:
    try:
        print(len(list(read_graph_file(Path(name)))))
    except UserError as error:
        print(error)
"""
NODE = '{"type": "node", "id": "0", "properties": {"%s": "%s"}}'


@pytest.mark.skipif(sys.platform != "linux", reason="The caps and sparse files are Linux's")
def test_files_beyond_the_limits(tmp_path):
    record, text = limits.RECORD_CHARACTERS, limits.TEXT_CHARACTERS
    cases = [
        ("", "limit of 32 GB"),
        ("[" * 1_000_000, "limit of 100 levels"),
        ('{"a":' * 150 + "1" + "}" * 150, "limit of 100 levels"),
        ('{"a": "' + "x" * 2 * record, "limit of 16,000,000 characters"),
        (NODE % ("content", "x" * (text + 1)), "limit of 4,000,000 characters"),
        (NODE % ("x" * 1001, ""), "limit of 1,000 characters"),
        ('{"a": ' + "9" * 100_000 + "}", "thousands of digits"),
        ("x" * 2 * record, "limit of 16,000,000 characters"),
        ('claim,source\n"' + "x\n" * 50 + ("x" * 999 + "\n") * 5000, "limit of 4,000,000 characters"),
        ("claim,source\n" + "," * (record - 1), "limit of 16,384 columns"),
        ("claim,source\n" + '"" ,' * 1_000_000, "limit of 16,384 columns"),
        ("claim,source\n" + f'"{"x" * 999}\n",' * 20_000, "row is longer than the limit"),
    ]
    paths = [tmp_path / str(place) for place in range(len(cases))]
    for path, (content, _) in zip(paths, cases, strict=True):
        path.write_text(content, "utf-8")
    os.truncate(paths[0], limits.FILE_BYTES + 1)
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *paths], capture_output=True, encoding="utf-8", check=False
    )
    for path in paths:
        path.unlink()
    assert (done.returncode, done.stderr) == (0, "")
    for answer, (_, words) in zip(done.stdout.splitlines(), cases, strict=True):
        assert words in answer


@pytest.mark.parametrize(
    ("limit", "words"), [("TABLE_ROWS", "limit of 2 rows"), ("TABLE_BYTES", "for a table")]
)
def test_a_table_has_lower_limits(tmp_path, monkeypatch, limit, words):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(UserError, match=words):
        Read(tmp_path, "claim\na\nb\nc")


def test_text_at_the_limit_is_read_whole(tmp_path):
    text = "x" * limits.TEXT_CHARACTERS
    for content in (NODE % ("content", text), f"claim,source\n{text},"):
        assert Read(tmp_path, content).records[0].properties["content"] == text
