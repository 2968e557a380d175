"""Text is read and written in a named encoding, because the default on Windows is not UTF-8."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def takes_the_default(call):
    name, options = getattr(call.func, "attr", ""), {each.arg for each in call.keywords}
    if "encoding" in options:
        return False
    if name == "read_text":
        return not call.args
    if name == "write_text" and len(call.args) == 1:
        return not (isinstance(call.args[0], ast.Constant) and call.args[0].value.isascii())
    return name in ("run", "Popen", "check_output") and "text" in options


def test_every_call_names_its_encoding():
    assert [
        f"{source.relative_to(ROOT)}:{node.lineno}"
        for folder in ("app", "benchmarks", "packaging", "tests")
        for source in (ROOT / folder).rglob("*.py")
        if re.search(rb"(read|write)_text|\btext=", code := source.read_bytes())
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.Call) and takes_the_default(node)
    ] == []
