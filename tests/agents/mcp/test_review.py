"""The user's own agent reviews a memory, through the official client."""

from engramscope.workspace.scanning import Scanner
from tests.agents.mcp.test_server import served
from tests.support.correcting import do
from tests.support.projects import PLAN_IS_DONE, finding, project


def test_an_agents_findings_reach_the_analyst_under_its_name(case_file):
    workspace = project().into(case_file)
    with served(case_file, "--review") as agent:
        tools = agent.portal.call(agent.client.list_tools).tools
        assert [tool.name for tool in tools] == ["get_review_batch", "send_findings"]
        assert "toll" in agent.call("get_review_batch")["memory"]
        do(workspace, "retract", "toll")
        batch = agent.call("get_review_batch")
        assert agent.call("get_review_batch") == batch
        assert ("Dig the footings" in batch["memory"], "toll" in batch["memory"]) == (True, False)

        def send(*findings, key=batch["batch"]):
            return agent.call("send_findings", batch=key, findings=findings)

        assert "In finding 2, there is no line 5" in send(PLAN_IS_DONE, finding("junk", [5]))["message"]
        assert not send({"kind": "delete"})["accepted"]
        assert not send(PLAN_IS_DONE, key="other")["accepted"]
        assert send(PLAN_IS_DONE)["accepted"]
        assert agent.call("get_review_batch")["batch"] is None
    found = Scanner(workspace.store.address).scan(workspace.load())
    assert [(each.found_by, each.outdated, each.later) for each in found if each.found_by] == [
        ("scout", ("dig", "pour"), ("open",))
    ]
