"""The commands, JSON keys and MCP tools of release 0.1.0 are all still there."""

import json
from pathlib import Path

from tests.promises.command_surface import broken_facts, mcp_tools, outputs, usage


def recorded(name):
    return json.loads((Path(__file__).with_name("surface") / f"{name}.json").read_bytes())


def test_every_command_argument_and_flag_is_still_there():
    assert broken_facts(recorded("usage"), usage()) == []


def test_every_json_key_and_exit_status_is_still_there(tmp_path):
    assert broken_facts(recorded("outputs"), outputs(tmp_path)) == []


def test_every_mcp_tool_argument_and_result_key_is_still_there():
    assert broken_facts(recorded("mcp"), mcp_tools()) == []


def test_only_a_change_that_breaks_a_command_is_a_fault():
    then = {"list": ["--json is a switch", "requires argument 1"], "dump": []}
    assert broken_facts(then, then | {"list": ["--json is a switch", "accepts argument 1"], "new": []}) == []
    assert broken_facts(then, {"list": ["requires argument 1", "requires --url"]}) == [
        "dump is gone",
        "list: lost “--json is a switch”",
        "list: now requires --url",
    ]
