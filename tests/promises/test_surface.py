"""A program written against the first release keeps working."""

import json
from functools import partial
from pathlib import Path

import pytest

from engramscope import api
from tests.promises.command_surface import broken_facts, mcp_tools, outputs, usage
from tests.promises.python_surface import broken_calls, broken_in_python, python_surface

MOVED = ["api.Workspace.store.create is gone"]
"""No manual showed this way to a static method. The store now wraps the case file, which is its `native`."""


def recorded(name):
    return json.loads((Path(__file__).with_name("surface") / f"{name}.json").read_bytes())


def test_every_python_name_attribute_and_parameter_is_still_there(tmp_path):
    assert broken_in_python(recorded("python"), python_surface(tmp_path)) == MOVED


def test_every_command_argument_and_flag_is_still_there():
    assert broken_facts(recorded("usage"), usage()) == []


def test_every_json_key_and_exit_status_is_still_there(tmp_path):
    assert broken_facts(recorded("outputs"), outputs(tmp_path)) == []


def test_every_mcp_tool_argument_and_result_key_is_still_there():
    assert broken_facts(recorded("mcp"), mcp_tools()) == []


def test_a_removed_name_is_noticed_and_a_renamed_class_is_not(tmp_path, monkeypatch, request):
    with api.Workspace.open(api.demo_case_file()) as workspace:
        graph = type(workspace.load().graph)
    request.addfinalizer(partial(setattr, graph, "__name__", graph.__name__))
    graph.__name__ = "Renamed"
    monkeypatch.delattr(api, "snapshot")
    monkeypatch.delattr(api.Workspace, "preview_each")
    assert broken_in_python(recorded("python"), python_surface(tmp_path)) == [
        "api.snapshot is gone",
        "api.Workspace.preview_each is gone",
        *MOVED,
    ]


@pytest.mark.parametrize(
    ("owner", "name"),
    [("api.Workspace", "store"), ("api.Preview", "changeset"), ("api.Preview.changeset", "evidence")],
)
def test_a_removed_attribute_is_noticed(owner, name):
    now = recorded("python")
    del now[owner][name]
    assert broken_in_python(recorded("python"), now) == [f"{owner}.{name} is gone"]


@pytest.mark.parametrize(
    ("now", "faults"),
    [
        ("a= b= new= * c= newer=", []),
        ("a b= c=", []),
        ("a b=", ["lost the parameter c"]),
        ("a b * c=", ["now requires b"]),
        ("a b= * c= new", ["now requires new"]),
        ("a new= b= * c=", ["no longer starts with (a, b)"]),
        ("a * b= c=", ["no longer starts with (a, b)"]),
    ],
)
def test_only_a_change_that_breaks_a_call_is_a_fault(now, faults):
    assert list(broken_calls("a b= * c=", now)) == faults


def test_only_a_change_that_breaks_a_command_is_a_fault():
    then = {"list": ["--json is a switch", "requires argument 1"], "dump": []}
    assert broken_facts(then, then | {"list": ["--json is a switch", "accepts argument 1"], "new": []}) == []
    assert broken_facts(then, {"list": ["requires argument 1", "requires --url"]}) == [
        "dump is gone",
        "list: lost “--json is a switch”",
        "list: now requires --url",
    ]
