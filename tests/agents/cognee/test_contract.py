"""The bytes that are sent, and the shapes that are read."""

from typing import Any

import pytest
from pydantic import ValidationError

from engramscope.agents.cognee.replies import CogneeError
from engramscope.agents.cognee.wire import (
    AddContentPayload,
    CognifyPayload,
    DatasetStatusResponse,
    Frozen,
    SearchPayload,
    SearchType,
)
from tests.support.fake_cognee import KEY, chunks_of, id_of, in_json_dialect
from tests.support.loopback import Reply


class ContractTestResult(Frozen):
    test_name: str
    endpoint: str
    passed: bool
    expected_fields: list[str]
    actual_fields: list[str]
    missing_fields: list[str]
    extra_fields: list[str]
    violations: list[str]
    captured_payload: dict[str, Any]


def compared(test_name, endpoint, captured, expected):
    missing, extra = sorted(expected.keys() - captured.keys()), sorted(captured.keys() - expected.keys())
    violations = [
        f"{name} is {captured[name]!r}, not {value!r}"
        for name, value in expected.items()
        if captured.get(name, value) != value
    ]
    return ContractTestResult(
        test_name=test_name,
        endpoint=endpoint,
        passed=not (missing or extra or violations),
        expected_fields=sorted(expected),
        actual_fields=sorted(captured),
        missing_fields=missing,
        extra_fields=extra,
        violations=violations,
        captured_payload=captured,
    )


@pytest.fixture
def holds_to(request, record_property):
    """The result also goes into pytest's --junitxml report."""

    def holds_to(sent, endpoint, expected, captured=None):
        result = compared(request.node.name, sent.path, captured or sent.json, expected)
        record_property("ContractTestResult", result.model_dump_json())
        assert result.passed, result.model_dump_json(indent=2)
        assert (sent.method, sent.path, sent.headers["X-Api-Key"]) == ("POST", endpoint, KEY)

    return holds_to


def test_the_comparison_catches_data_in_place_of_text_data():
    result = compared(
        "", "/add", {"data": ["x"], "datasetName": "b"}, {"textData": ["x"], "datasetName": "a"}
    )
    assert (result.passed, result.missing_fields, result.extra_fields) == (False, ["textData"], ["data"])
    assert result.violations == ["datasetName is 'b', not 'a'"]


@in_json_dialect
def test_a_json_add_sends_text_data_and_never_data(cognee, ask, holds_to):
    ask(lambda client: client.add_content("Zürich", "notes", metadata={"by": "us"}))
    (sent,) = cognee.sent("POST /add")
    holds_to(sent, "/api/add", {"textData": ["Zürich"], "datasetName": "notes", "nodeSet": ["by:us"]})


def test_an_add_turns_to_multipart_once_and_names_files_by_their_content(cognee, ask, holds_to):
    async def add(client):
        await client.add_content("/etc/hosts", "notes", metadata={"by": "us"})
        await client.add_content("Other text", "notes")

    ask(add)
    refused, first, second = cognee.sent("POST /add")
    holds_to(
        refused, "/api/v1/add", {"textData": ["/etc/hosts"], "datasetName": "notes", "nodeSet": ["by:us"]}
    )
    fields = {name: text for name, _, text in chunks_of(first)}
    holds_to(
        first, "/api/v1/add", {"data": "/etc/hosts", "datasetName": "notes", "node_set": "by:us"}, fields
    )
    assert len({chunks_of(sent)[-1][1] for sent in (first, second)} - {None}) == 2
    assert cognee.texts() == ["/etc/hosts", "Other text"]


def test_another_refusal_of_an_add_does_not_change_the_dialect(cognee, ask):
    cognee.scripted["POST /add"] = [Reply(400, {"detail": [{"msg": "Field required", "input": "private"}]})]
    with pytest.raises(CogneeError, match=r"answered 400 \(Field required\)"):
        ask(lambda client: client.add_content("Text", "notes"))
    assert len(cognee.sent("POST /add")) == 1


def test_search_is_camel_case(cognee, ask, holds_to):
    cognee.scripted["POST /search"] = [Reply(200, [])]
    ask(lambda client: client.search("Who?", "notes", search_type=SearchType.CHUNKS, top_k=3))
    expected = {"query": "Who?", "searchType": "CHUNKS", "topK": 3, "datasets": ["notes"]}
    flags = {"onlyContext": False, "useCombinedContext": False}
    holds_to(cognee.sent("POST /search")[0], "/api/v1/search", expected | flags)


def test_cognify_is_snake_case_and_its_status_is_asked_by_id(cognee, ask, holds_to):
    cognee.put("notes", "a", "Text")
    ask(lambda client: client.cognify())
    holds_to(
        cognee.sent("POST /cognify")[0], "/api/v1/cognify", {"datasets": ["notes"], "run_in_background": True}
    )
    assert cognee.sent("GET /status")[-1].query == {"dataset": [id_of("notes")]}


def test_the_optional_fields_have_their_wire_names():
    search = SearchPayload(query="q", dataset_ids=["d"], system_prompt="p", node_name=["n"]).on_the_wire()
    assert {"datasetIds": ["d"], "systemPrompt": "p", "nodeName": ["n"]}.items() <= search.items()
    assert (search["searchType"], search["topK"]) == ("GRAPH_COMPLETION", 10)
    assert AddContentPayload(text_data=["t"], dataset_id="d").on_the_wire() == {
        "textData": ["t"],
        "datasetId": "d",
    }
    assert CognifyPayload(dataset_ids=["d"]).on_the_wire() == {"dataset_ids": ["d"]}
    assert DatasetStatusResponse({"d": "SOMETHING_NEW", "other": {}}).of("d") is None


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: AddContentPayload(data=["t"]),
        lambda: AddContentPayload(textData=["t"], data=["t"]),
        lambda: SearchPayload(query="q", topK=0),
        lambda: SearchPayload(query="q", topK=101),
        lambda: CognifyPayload(runInBackground=True),
        lambda: setattr(SearchPayload(query="q"), "query", "other"),
    ],
)
def test_the_models_are_strict_and_frozen(misuse):
    with pytest.raises(ValidationError):
        misuse()


HIT, READ = {"content": "Text", "score": 0.5}, [("Text", 0.5, None)]
SHAPES = {
    "a list": ([HIT], READ),
    "under results": ({"results": [HIT]}, READ),
    "under data": ({"data": [HIT]}, READ),
    "by dataset": ([{"search_result": [HIT], "dataset_id": "d"}], [("Text", 0.5, "d")]),
    "an empty list": ([], []),
    "an empty object": ({}, []),
    "empty results": ({"results": []}, []),
    "text for content": (
        [{"search_result": [{"text": "Text", "score": 0}], "dataset_id": "d"}],
        [("Text", 0, "d")],
    ),
    "strings": ([{"search_result": ["A", "B"], "dataset_id": "d"}], [("A", None, "d"), ("B", None, "d")]),
    "one string": ([{"search_result": "Text", "dataset_id": "d"}], [("Text", None, "d")]),
    "an empty dataset": ([{"search_result": [], "dataset_id": "d"}], []),
    "bare chunks": ([{"text": "Text", "id": "c", "score": None}], [("Text", None, None)]),
    "bare strings": (["Text"], [("Text", None, None)]),
    "rows": ([{"n": 1}], [('{"n": 1}', None, None)]),
}


@pytest.mark.parametrize(("reply", "expected"), SHAPES.values(), ids=SHAPES)
def test_a_search_reply_is_read(cognee, ask, reply, expected):
    cognee.scripted["POST /search"] = [Reply(200, reply)]
    hits = ask(lambda client: client.search("Who?", "notes"))
    assert [(hit.content, hit.score, hit.dataset_id) for hit in hits] == expected
