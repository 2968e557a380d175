"""Against the real Cognee. Only `make test-cognee` runs this: by its name, pytest does not collect it."""

import asyncio
import json
from uuid import uuid4

import pytest
from pydantic import SecretStr

from engramscope.agents.cognee import client as client_module
from engramscope.agents.cognee.client import CogneeClient
from engramscope.agents.cognee.replies import CogneeError
from engramscope.agents.cognee.wire import Frozen
from engramscope.cli.main import main
from tests.support.cognee_server import real_cognee
from tests.support.correcting import do
from tests.support.sketch import Sketch

pytestmark = pytest.mark.timeout(900)


class TestDatasetFixture(Frozen):
    __test__ = False
    dataset_name: str
    unique_content: str
    test_id: str


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with real_cognee(tmp_path_factory.mktemp("cognee")) as found:
        yield found


@pytest.fixture
def ask(server):
    def ask(work, key=server[1]):
        async def session():
            async with CogneeClient(server[0], SecretStr(key)) as client:
                return await work(client)

        return asyncio.run(session())

    return ask


@pytest.fixture
def dataset(ask):
    test_id = uuid4().hex
    made = TestDatasetFixture(
        dataset_name=f"test_{test_id}", unique_content=f"UNIQUE_MARKER_{test_id}", test_id=test_id
    )
    yield made
    ask(lambda client: client.delete_dataset(made.dataset_name))
    assert ask(lambda client: client.find_dataset(made.dataset_name)) is None


@pytest.fixture
def cognee(server, dataset, capsys, monkeypatch):
    monkeypatch.setenv("COGNEE_API_KEY", server[1])

    def cognee(*words):
        with pytest.raises(SystemExit) as stop:
            main(["cognee", *words, "--url", server[0], "--dataset", dataset.dataset_name, "--json"])
        out, err = capsys.readouterr()
        assert stop.value.code == 0, err + out
        return json.loads(out)

    return cognee


def outcomes(result):
    return {item["id"]: item["outcome"] for item in result["items"]}


def test_publish_verify_search_retract_sync_gone(cognee, ask, dataset, case_file, monkeypatch, tmp_path):
    marker, name = dataset.unique_content, dataset.dataset_name
    sketch = Sketch().source("log", "A").source("blog", "E")
    sketch.claim("nightly", "log", content="Backups run nightly in Zürich, 東京 too.\r\n\r\nSee /etc/hosts")
    sketch.claim("never", "blog", content=f"Backups never run {marker}")
    workspace = sketch.into(case_file)
    ask(lambda client: client.add_content("Somebody else's note", name))

    first = cognee("sync", case_file.target, "--verify")
    assert outcomes(first) == {"never": "added", "nightly": "added"}
    assert all(
        i["verification"]["verified"] and i["verification"]["content_searchable"] for i in first["items"]
    )
    assert cognee("search", marker)[0]["id"] == "never"
    assert marker in ask(lambda client: client.search("Backups", name, only_context=True))[0].content

    do(workspace, "retract", "never")
    do(workspace, "contest", "nightly")
    # Another computer has nothing to go by but the server's listing.
    monkeypatch.setenv("ENGRAMSCOPE_HOME", str(tmp_path / "elsewhere"))
    second = cognee("sync", case_file.target, "--verify")
    assert outcomes(second) == {"never": "removed", "nightly": "replaced"}

    for search_type in ("CHUNKS", "CHUNKS_LEXICAL"):
        texts = [hit["content"] for hit in cognee("search", f"Backups note {marker}", "--type", search_type)]
        assert len(texts) == 2
        assert marker not in str(texts)
        assert "Somebody else's note" in texts
        assert "contested" in str(texts)
    assert marker not in str(ask(lambda client: client.search("Backups", name, only_context=True)))
    assert outcomes(cognee("sync", case_file.target)) == {"nightly": "unchanged"}


def test_retracting_the_last_claim_leaves_nothing_to_find(cognee, dataset, case_file):
    workspace = Sketch().claim("only", content=dataset.unique_content).into(case_file)
    cognee("sync", case_file.target)
    do(workspace, "retract", "only")
    assert outcomes(cognee("sync", case_file.target)) == {"only": "removed"}
    assert cognee("search", dataset.unique_content) == []


def test_the_client_finds_the_dialect_and_verifies(ask, dataset):
    async def add(client):
        added = await client.add_content(
            dataset.unique_content,
            dataset.dataset_name,
            verify=True,
            verify_timeout=120,
            metadata={"by": "us"},
        )
        return client.dialect, added.verification.verified, added.verification.content_searchable

    assert ask(add) == ("multipart", True, True)
    assert ask(lambda client: client.search("What?", dataset.dataset_name))[0].content


def test_listings_are_paged_and_a_repeated_add_does_not_duplicate(ask, dataset, monkeypatch):
    monkeypatch.setattr(client_module, "PAGE_SIZE", 2)
    texts = [f"{dataset.unique_content} {number}" for number in range(5)]

    async def add_twice(client):
        for _ in range(2):
            await client.add_content(texts, dataset.dataset_name)
        found = await client.find_dataset(dataset.dataset_name)
        return [await client.read_item(found, item.id) for item in await client.list_items(found)]

    assert sorted(ask(add_twice)) == texts
    with pytest.raises(CogneeError, match="has not processed"):
        ask(lambda client: client.search("What?", dataset.dataset_name))


def test_a_wrong_key_and_a_mistyped_dataset_create_nothing(ask, dataset):
    with pytest.raises(CogneeError, match="refused the key"):
        ask(lambda client: client.add_content(dataset.unique_content, dataset.dataset_name), key="wrong")
    with pytest.raises(CogneeError, match="has no dataset"):
        ask(lambda client: client.cognify(dataset.dataset_name))
    assert ask(lambda client: client.find_dataset(dataset.dataset_name)) is None
