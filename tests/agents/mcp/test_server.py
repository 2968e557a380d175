"""The official client talks to the installed command over a pipe."""

import json
import os
import sys
from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, types

from engramscope.corrections.requests import CorrectionRequest
from engramscope.profile.folders import log_folder
from tests.support.sketch import small_memory


class Connected:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def call(self, tool, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        assert not result.is_error
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def correct(self, key, action):
        return self.call("correct_memory", target_id=key, action=action, payload={"reason": "Doubtful"})


@contextmanager
def served(memory, *flags, mode="auto"):
    command = ["-m", "engramscope", "mcp", memory.target, *flags]
    server = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))
    client = Client(server, client_info=types.Implementation(name="scout", version="1"), mode=mode)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Connected(portal, client)


def test_an_agent_sends_recalls_and_contests_while_an_analyst_corrects(memory):
    analyst = small_memory().into(memory)
    with served(memory) as agent:
        source = {"type": "wiki", "ref": "https://wiki.example/ops", "citation": "Ops, §2"}
        sent = agent.call(
            "send_memory", content="Déploiements happen on Friday", source=source, confidence_hint="b"
        )
        key = sent["memory_id"]
        assert sent == {"memory_id": key, "status": "accepted", "error_code": None, "message": None}
        (found,) = agent.call("get_memory", query="When are deploiements?")["memories"]
        assert (found["id"], found["confidence"]) == (key, "B3")
        assert source.items() <= found["sources"][0].items()
        source_key = found["sources"][0]["id"]
        assert memory.stored(source_key)["agent_id"] == "scout"
        assert memory.stored_links(key, "SOURCED_FROM", source_key)[0]["extraction_method"] == "direct_input"

        contested = agent.correct("b", "contest")
        assert (contested["status"], contested["details"]["verified"]) == ("applied", True)
        assert agent.correct("a", "retract")["error_code"] == "forbidden"
        assert agent.call("get_memory", query="x", limit=-1)["error_code"] == "validation_error"

        analyst.correct([CorrectionRequest(target_id=key, action="retract", payload={"reason": "Wrong"})])
        assert agent.call("get_memory", query="Friday")["memories"] == []
    assert [(entry.author, entry.action) for entry in analyst.journal().entries] == [
        ("scout", "add_claim"),
        ("scout", "contest"),
        ("tester", "retract"),
    ]


def test_the_tools_take_engramcps_arguments_and_flags_widen_what_is_allowed(case_file):
    analyst = small_memory().into(case_file)
    with served(case_file, "--allow", "retract", "--author", "night shift", mode="legacy") as agent:
        tools = agent.portal.call(agent.client.list_tools).tools
        assert {tool.name: " ".join(tool.input_schema["properties"]) for tool in tools} == {
            "send_memory": "content source confidence_hint agent_id",
            "get_memory": "query max_depth min_confidence include_contradictions include_sources "
            "limit compact",
            "correct_memory": "target_id action payload",
        }
        assert [tool.name for tool in tools if tool.annotations.destructive_hint is not False] == [
            "correct_memory"
        ]
        assert agent.correct("a", "retract")["status"] == "applied"
        assert agent.correct("a", "reinstate")["error_code"] == "forbidden"
        with pytest.raises(Exception, match="no such tool"):
            agent.call("forget_everything")
    assert [entry.author for entry in analyst.journal().entries] == ["night shift"]


def test_read_only_recalls_and_writes_nothing(case_file):
    small_memory().into(case_file)
    before = case_file.path.read_bytes()
    with served(case_file, "--read-only", "--allow", "all") as agent:
        assert agent.call("get_memory", query="rival")["memories"][0]["id"] == "rival"
        assert agent.call("send_memory", content="New")["error_code"] == "read_only"
        assert agent.correct("a", "retract")["error_code"] == "read_only"
    assert case_file.path.read_bytes() == before


def test_a_bug_goes_to_the_log_and_the_server_goes_on(case_file):
    small_memory().into(case_file)
    with served(case_file) as agent:
        case_file.sql("UPDATE nodes SET labels = '7' WHERE id = 'b'")
        result = agent.portal.call(agent.client.call_tool, "get_memory", {"query": "rival"})
        assert result.is_error
        assert "engramscope.log" in result.content[0].text
        assert agent.call("send_memory", content="Still here")["message"] is None
    assert "in get_memory" in (log_folder() / "engramscope.log").read_text("utf-8")
