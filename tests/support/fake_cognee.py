"""A Cognee for the quick tests. "multipart" behaves as 1.6.6 does, and "json" as the Cloud is specified."""

import hashlib
import re
from collections import defaultdict
from email import policy
from email.parser import BytesParser
from uuid import NAMESPACE_URL, uuid5

import pytest

from engramscope.agents.cognee import client
from engramscope.agents.cognee.transport import RetryPolicy
from tests.support.loopback import Loopback, Reply

KEY = "key-0123456789"
NOT_FOUND = Reply(404, {"detail": "Not Found"})


def id_of(text):
    return str(uuid5(NAMESPACE_URL, text))


def chunks_of(request):
    """A multipart body's fields, as (name, file name, text)."""
    head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
    parts = BytesParser(policy=policy.HTTP).parsebytes(head + request.body).iter_parts()
    return [
        (
            part.get_param("name", header="content-disposition"),
            part.get_filename(),
            part.get_payload(decode=True).decode(),
        )
        for part in parts
    ]


class FakeCognee(Loopback):
    def __init__(self, dialect):
        super().__init__()
        self.dialect, self.prefix = dialect, "/api" if dialect == "json" else "/api/v1"
        self.datasets = {}
        """By name: (name, text) by item id."""
        self.stores = lambda text: text
        self.can_list = self.can_read = self.can_remove = self.does_remove = True
        self.run = ["STARTED", "COMPLETED"]
        """What the polls after a cognify show. The last stays."""
        self.scripted = defaultdict(list)
        """By "METHOD /last-segment": replies to give first, or functions that make them from the true one."""
        self._statuses, self._searchable = {}, set()

    def texts(self, dataset="notes"):
        return sorted(text for _, text in self.datasets.get(dataset, {}).values())

    def claims(self, dataset="notes"):
        return [text.partition("\n")[0] for text in self.texts(dataset)]

    def sent(self, route):
        return [request for request in self.requests if _route(request) == route]

    def put(self, dataset, name, text):
        text = self.stores(text).replace("\r\n", "\n")
        # Only the real server is known to give identical texts one id.
        seed = dataset + text + ("" if self.dialect == "multipart" else str(len(self.requests)))
        self.datasets.setdefault(dataset, {}).setdefault(id_of(seed), (name, text))

    def answer(self, request):
        if request.headers.get("X-Api-Key") != KEY:
            return Reply(401, {"detail": "Authentication required."})
        if not re.match(rf"{self.prefix}/(?!v1)", request.path):
            return NOT_FOUND
        if script := self.scripted[_route(request)]:
            reply = script.pop(0)
            return reply(self._true_answer(request)) if callable(reply) else reply
        return self._true_answer(request)

    def _true_answer(self, request):
        match request.path.removeprefix(self.prefix).strip("/").split("/"):
            case ["datasets"]:
                return Reply(
                    200, [{"id": id_of(name), "name": name, "ownerId": "us"} for name in self.datasets]
                )
            case ["datasets", "status"]:
                return self._status(request.query["dataset"])
            case ["datasets", dataset_id, *rest]:
                (name,) = [name for name in self.datasets if id_of(name) == dataset_id]
                return self._about_items(request, name, rest)
            case [action]:
                return getattr(self, f"_{action}")(request)

    def _add(self, request):
        is_json = request.headers["Content-Type"] == "application/json"
        if self.dialect == "json":
            for text in request.json.get("textData", ["The default text"]):
                self.put(request.json["datasetName"], f"text_{hashlib.md5(text.encode()).hexdigest()}", text)
        elif is_json:
            return Reply(400, {"error": "Either datasetId or datasetName must be provided.", "detail": None})
        else:
            parts = chunks_of(request)
            (dataset,) = [text for field, _, text in parts if field == "datasetName"]
            for name, text in [
                (name.removesuffix(".txt"), text) for field, name, text in parts if field == "data"
            ]:
                if dict(self.datasets.get(dataset, {}).values()).get(name, text) != text:
                    return Reply(409, {"error": "Document already exists; use the update endpoint"})
                self.put(dataset, name, text)
        return Reply(200, {"status": "PipelineRunCompleted"})

    def _cognify(self, request):
        for name in request.json["datasets"]:
            self._searchable.update(self.datasets.setdefault(name, {}))
            self._statuses[id_of(name)] = list(self.run)
        return Reply(200, {})

    def _status(self, ids):
        runs = {each: self._statuses[each] for each in ids if each in self._statuses}
        now = {each: f"DATASET_PROCESSING_{run.pop(0) if run[1:] else run[0]}" for each, run in runs.items()}
        return Reply(200, now)

    def _search(self, request):
        (name,), words = request.json["datasets"], set(request.json["query"].lower().split())
        texts = [text for each, (_, text) in self.datasets.get(name, {}).items() if each in self._searchable]
        if not texts:
            return Reply(404, {"detail": "No searchable memory. [NoDataError]"})
        # Any query finds something, as on the real server.
        texts = sorted(texts, key=lambda text: -len(words & set(text.lower().split())))[
            : request.json["topK"]
        ]
        if request.json["searchType"] != "CHUNKS":
            return Reply(200, [{"dataset_id": id_of(name), "search_result": ["An <b>answer</b>"]}])
        if self.dialect == "json":
            return Reply(200, {"results": [{"content": text, "score": 0.9} for text in texts]})
        hits = [{"text": text, "score": 0.1} for text in texts]
        return Reply(200, [{"dataset_id": id_of(name), "search_result": hits}])

    def _about_items(self, request, dataset, rest):
        items = self.datasets[dataset]
        match request.method, rest:
            case "DELETE", []:
                del self.datasets[dataset]
                return Reply(200)
            case "GET", ["data"] if self.can_list:
                offset, limit = int(request.query["offset"][0]), min(100, int(request.query["limit"][0]))
                listing = [
                    {"id": each, "name": name, "extension": "txt"} for each, (name, _) in items.items()
                ]
                return Reply(200, listing if self.dialect == "json" else listing[offset : offset + limit])
            case "GET", ["data", item_id, "raw"] if self.can_read:
                return Reply(200, items[item_id][1].encode())
            case "DELETE", ["data", item_id] if self.can_remove:
                if self.does_remove:
                    items.pop(item_id, None)
                return Reply(200, {"status": "success"})
        return NOT_FOUND


def _route(request):
    return f"{request.method} /{request.path.rpartition('/')[2]}"


@pytest.fixture
def waits(monkeypatch):
    """The seconds that clients would have slept for."""
    asked = []

    async def sleep(seconds):
        asked.append(seconds)

    monkeypatch.setattr(client, "RETRY_POLICY", RetryPolicy(sleep=sleep))
    return asked


@pytest.fixture
def cognee(request, monkeypatch, waits):
    """Speaks multipart, unless a test is marked `in_both_dialects`."""
    monkeypatch.setenv("COGNEE_API_KEY", KEY)
    monkeypatch.setattr("engramscope.agents.cognee.server._keys_until_exit", {})
    with FakeCognee(getattr(request, "param", "multipart")) as server:
        yield server


in_both_dialects = pytest.mark.parametrize("cognee", ["json", "multipart"], indirect=True)
in_json_dialect = pytest.mark.parametrize("cognee", ["json"], indirect=True)
