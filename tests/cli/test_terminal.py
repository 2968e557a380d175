"""Remembered text cannot drive a terminal, and reaches a pipe exactly as it is."""

import json
import os
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support.correcting import do
from tests.support.sketch import Sketch

pty = pytest.importorskip("pty", reason="Windows has no pseudo-terminals of this kind.")

ESCAPES = "Clear\x1b[2J \x9b31m \x7f \x07 back\rspace"


def on_a_terminal(command):
    screen, line = pty.openpty()
    shown = b""
    with subprocess.Popen(command, stdout=line), os.fdopen(screen, "rb", buffering=0) as reading:
        os.close(line)
        # Linux ends a terminal's output with an error.
        with suppress(OSError):
            while more := reading.read(65536):
                shown += more
    return shown.decode()


@pytest.fixture
def outputs(case_file):
    workspace = Sketch().source("s").claim("a", "s", content=ESCAPES).into(case_file)
    do(workspace, "retract", "a", reason=ESCAPES)

    def outputs(name, *flags):
        command = [sys.executable, "-m", "engramscope", name, case_file.target, *flags]
        return on_a_terminal(command), subprocess.check_output(command).decode()

    return outputs


def test_the_history_as_csv(outputs):
    shown, piped = outputs("history", "--format", "csv")
    assert ESCAPES in piped
    assert r"Clear\u001b[2J \u009b31m \u007f \u0007 back\u000dspace" in shown
    assert not set("\x1b\x9b\x7f\x07") & set(shown)


def test_a_dump_is_still_the_same_json(outputs):
    shown, piped = outputs("dump")
    assert "\x9b" in piped
    assert not set("\x1b\x9b\x7f\x07") & set(shown)
    assert list(map(json.loads, shown.splitlines())) == list(map(json.loads, piped.splitlines()))
