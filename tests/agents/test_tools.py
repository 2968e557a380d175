import pytest

from engramscope.agents.tools import MemoryTools
from tests.support.sketch import small_memory


@pytest.fixture
def tools(case_file):
    return MemoryTools(small_memory().into(case_file).store)


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("get_memory", {}, "`query`"),
        ("get_memory", {"query": " "}, "`query`"),
        ("get_memory", {"query": "x" * 10_001}, "`query`"),
        ("get_memory", {"query": "\ud800"}, "`query`"),
        ("get_memory", {"query": "a", "max_depth": 11}, "`max_depth`"),
        ("get_memory", {"query": "a", "limit": 0}, "`limit`"),
        ("get_memory", {"query": "a", "min_confidence": "G7"}, "such as B2"),
        ("send_memory", {"content": ""}, "`content`"),
        ("send_memory", {"content": "x" * 65_537}, "`content`"),
        ("send_memory", {"content": "x", "confidence_hint": "B2"}, "A to F"),
        ("send_memory", {"content": "x", "source": "a blog"}, "`source`"),
        ("correct_memory", {"action": "contest"}, "`target_id`"),
        ("correct_memory", {"target_id": "a", "action": "contest"}, "`reason`"),
        ("correct_memory", {"target_id": "a", "action": "contest", "payload": []}, "`payload`"),
    ],
)
def test_bad_arguments_come_back_in_the_result(tools, case_file, tool, arguments, named):
    result = getattr(tools, tool)(arguments, "agent")
    assert (result.status, result.error_code) == (
        "error" if tool == "get_memory" else "rejected",
        "validation_error",
    )
    assert named in result.message
    assert "validation_error" in result.model_dump_json()
    assert case_file.journal_actions() == []


@pytest.mark.parametrize(
    ("key", "action", "status", "code"),
    [
        ("a", "retract", "rejected", "forbidden"),
        ("a", "forget", "rejected", "invalid_action"),
        ("nobody", "contest", "not_found", "not_found"),
    ],
)
def test_refused_corrections_write_nothing(tools, case_file, key, action, status, code):
    result = tools.correct_memory({"target_id": key, "action": action, "payload": {"reason": "x"}}, "agent")
    assert (result.status, result.error_code, result.target_id) == (status, code, key)
    assert case_file.journal_actions() == []


def test_a_correction_does_not_remind_the_agent_of_retracted_text(tools, case_file):
    case_file.tamper("b", status="retracted")
    result = tools.correct_memory(
        {"target_id": "b", "action": "annotate", "payload": {"note": "Hm"}}, "agent"
    )
    assert result.error_code == "invalid_status"
    assert "Claim b" not in result.model_dump_json()


def test_a_memory_without_a_source_is_unjudged_and_belongs_to_its_sender(tools):
    sent = tools.send_memory({"content": "Zebras are striped", "source": {"type": None}}, "scout")
    (found,) = tools.get_memory({"query": "zebra"}, "scout").memories
    assert (found.id, found.confidence, found.sources[0].type) == (sent.memory_id, "F3", "unknown")
