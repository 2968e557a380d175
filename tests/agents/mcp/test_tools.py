from concurrent.futures import ThreadPoolExecutor

import pytest

from engramscope.agents.mcp.tools import MemoryTools
from tests.support.correcting import do
from tests.support.sketch import small_memory


@pytest.fixture
def tools(case_file):
    return MemoryTools(small_memory().into(case_file).store)


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("get_memory", {}, "`query`"),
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


@pytest.mark.parametrize(
    ("key", "action", "payload", "status"),
    [
        ("b", "retract", {}, "rejected"),
        ("b", "replace", {"content": "New"}, "rejected"),
        ("b", "rate_source", {"reliability": "A"}, "rejected"),
        ("b", "reclassify", {"new_type": "Observation"}, "applied"),
        ("a", "mark_contradiction", {"other_id": "b"}, "rejected"),
        ("a", "add_link", {"other_id": "b", "type": "SUPPORTS"}, "applied"),
        ("acme", "merge_entities", {"merge_with": "b"}, "rejected"),
        ("a", "merge_claims", {"merge_with": ["rival", "b"]}, "rejected"),
        ("a", "supersede", {"other_id": "b"}, "rejected"),
        ("b", "dismiss_finding", {"kind": "repeat", "other_ids": ["a"]}, "applied"),
        ("a", "resolve_contradiction", {"other_id": "b", "outcome": "neither", "link": True}, "rejected"),
    ],
)
def test_no_allowed_action_quotes_withheld_text(case_file, key, action, payload, status):
    workspace = small_memory().into(case_file)
    do(workspace, "retract", "b", withhold=True)
    arguments = {"target_id": key, "action": action, "payload": {"reason": "x", **payload}}
    result = MemoryTools(workspace.store, [action]).correct_memory(arguments, "agent")
    assert result.status == status
    assert "Claim b" not in result.model_dump_json()
    assert "memory b" in result.message.lower()


@pytest.mark.parametrize(
    ("key", "action", "payload", "recalled"),
    [
        ("a", "supersede", {"other_id": "rival"}, {"b", "rival"}),
        ("a", "resolve_contradiction", {"other_id": "rival", "outcome": "neither"}, {"b"}),
        ("b", "merge_claims", {"merge_with": ["a"]}, {"b", "rival"}),
    ],
)
def test_a_claim_that_an_agent_retires_is_neither_quoted_nor_recalled(memory, key, action, payload, recalled):
    tools = MemoryTools(small_memory().into(memory).store, [action])
    arguments = {"target_id": key, "action": action, "payload": {"reason": "x", **payload}}
    result = tools.correct_memory(arguments, "agent")
    answer = tools.get_memory({"query": "claim"}, "agent")
    assert (result.status, result.details["verified"]) == ("applied", True)
    assert {found.id for found in answer.memories} == recalled
    assert "Claim a" not in result.model_dump_json() + answer.model_dump_json()


def test_an_agent_that_may_grades_an_origin(case_file):
    tools = MemoryTools(small_memory().into(case_file).store, ["rate_origin"])
    tools.send_memory({"content": "Zebras are striped"}, "scout")
    payload = {"reliability": "B", "reason": "Careful"}
    result = tools.correct_memory(
        {"target_id": "agent:scout", "action": "rate_origin", "payload": payload}, "x"
    )
    assert result.status == "applied"
    assert tools.get_memory({"query": "zebra"}, "scout").memories[0].confidence == "B3"


@pytest.mark.parametrize("query", ["", " "])
def test_an_empty_question_is_answered_with_nothing(tools, query):
    answer = tools.get_memory({"query": query}, "agent")
    assert (answer.status, answer.memories) == ("ok", [])


def test_text_withheld_from_an_active_claim_is_not_quoted(tools, case_file):
    case_file.tamper("b", content="", withheld_content="Claim b")
    result = tools.correct_memory(
        {"target_id": "b", "action": "contest", "payload": {"reason": "x"}}, "agent"
    )
    assert "Claim b" not in result.model_dump_json()


def test_calls_made_at_once_do_not_outdate_each_other(tools, case_file):
    def annotate(number):
        arguments = {"target_id": "a", "action": "annotate", "payload": {"note": str(number)}}
        return tools.correct_memory(arguments, "agent").status

    with ThreadPoolExecutor(12) as threads:
        assert set(threads.map(annotate, range(24))) == {"applied"}
    assert len(case_file.stored("a")["annotations"]) == 24
