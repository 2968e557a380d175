"""Failures, retries, paging, cognify and verification."""

import asyncio
import time
from email.utils import formatdate

import pytest
from pydantic import SecretStr

from engramscope.agents.cognee.client import is_among, with_client
from engramscope.agents.cognee.replies import (
    CogneeError,
    NotProcessed,
)
from engramscope.agents.cognee.server import Server
from engramscope.agents.cognee.transport import RetryPolicy, Transport
from engramscope.memory.errors import Cancelled, UserError
from tests.support.correcting import is_one_sentence
from tests.support.fake_cognee import KEY, FakeCognee, id_of, in_both_dialects, in_json_dialect
from tests.support.loopback import HANG_UP, Reply


def listing(client):
    return client.list_datasets()


def adding(client):
    return client.add_content("Text", "notes")


def verifying(client):
    return client.add_content("Backups run\r\nnightly", "notes", verify=True)


def cognifying(client):
    return client.cognify("notes")


@pytest.mark.parametrize(("key", "words"), [("wrong", "refused the key"), (None, "wants a key")])
def test_401_is_not_retried_and_no_text_follows_it(cognee, ask, key, words):
    with pytest.raises(CogneeError, match=words):
        ask(adding, key)
    assert [request.method for request in cognee.requests] == ["GET"]


@in_json_dialect
def test_429_is_retried_after_the_time_that_the_server_names(cognee, ask, waits):
    later = formatdate(time.time() + 50, usegmt=True)
    cognee.scripted["POST /add"] = [Reply(429, {}, [("Retry-After", wait)]) for wait in (7, later, "soon")]
    ask(adding)
    assert waits[0] == 7
    assert 10 < waits[1] <= 50
    assert 2 <= waits[2] <= 2.5
    assert cognee.texts() == ["Text"]


def test_a_very_long_retry_after_is_reported_instead(cognee, ask, waits):
    cognee.scripted["GET /datasets"] = [Reply(429, {}, [("Retry-After", 3600)])]
    with pytest.raises(CogneeError, match="in 3,600 seconds"):
        ask(listing)
    assert waits == []


@pytest.mark.parametrize("failure", [Reply(500), Reply(502, b"<html>"), Reply(503), Reply(504), HANG_UP])
def test_a_read_is_retried_with_backoff_but_not_for_ever(cognee, ask, waits, failure):
    cognee.scripted["GET /datasets"] = [failure] * 7
    with pytest.raises(CogneeError) as caught:
        ask(listing)
    assert is_one_sentence(str(caught.value))
    assert len(cognee.requests) == 4
    assert waits[0] < waits[1] < waits[2]
    assert ask(listing) == []


@pytest.mark.parametrize("status", [400, 403, 409, 422, 500])
def test_a_lasting_failure_is_not_retried_and_never_shows_the_key(cognee, ask, waits, status):
    cognee.scripted["POST /search"] = [Reply(status, {"error": "No.", "detail": f"Bad. Key {KEY}.\nStop."})]
    with pytest.raises(CogneeError, match=f"answered {status} .No") as caught:
        ask(lambda client: client.search("Who?", "notes"))
    assert is_one_sentence(str(caught.value))
    assert KEY not in str(caught.value)
    assert waits == []


@in_json_dialect
@pytest.mark.parametrize("failure", [HANG_UP, Reply(502), Reply(503), Reply(504)])
def test_a_json_add_that_may_have_arrived_is_not_repeated(cognee, ask, failure):
    cognee.scripted["POST /add"] = [lambda _: failure]
    with pytest.raises(CogneeError, match="may or may not have acted"):
        ask(adding)
    assert cognee.texts() == ["Text"]


def test_a_multipart_add_is_repeated_since_it_cannot_duplicate(cognee, ask):
    cognee.scripted["POST /add"] = [lambda refusal: refusal, lambda _: HANG_UP]
    ask(adding)
    assert (len(cognee.sent("POST /add")), cognee.texts()) == (3, ["Text"])


def test_a_silent_server_times_out(cognee, ask):
    cognee.scripted["GET /datasets"] = [lambda reply: cognee.closing.wait() and reply]
    with pytest.raises(CogneeError, match="did not answer in time"):
        ask(listing, retries=RetryPolicy(attempts=1, reply_seconds=0.05))


def test_a_wait_for_a_silent_server_can_be_cancelled(cognee):
    cognee.scripted["GET /datasets"] = [lambda reply: cognee.closing.wait() and reply]

    def progress(stage, fraction):
        if cognee.requests:
            raise Cancelled

    with pytest.raises(Cancelled):
        with_client(Server.at(cognee.url), lambda client, _: listing(client), progress)


def test_a_redirect_is_followed_only_within_the_server(cognee, ask):
    with FakeCognee("multipart") as other:
        targets = ("/api/v1/datasets/", f"{other.url}/api/v1/datasets")
        cognee.scripted["GET /datasets"] = [Reply(307, None, [("Location", target)]) for target in targets]
        assert ask(listing) == []
        with pytest.raises(CogneeError, match="redirects elsewhere"):
            ask(listing)
        assert other.requests == []


@pytest.mark.parametrize("reply", [Reply(200, b"<html>"), Reply(200, {"hello": 1}), Reply(404)])
def test_another_kind_of_server_is_recognised(cognee, ask, reply):
    cognee.scripted["GET /datasets"] = [reply]
    with pytest.raises(CogneeError, match="not Cognee's"):
        ask(adding)


@in_both_dialects
def test_a_listing_is_read_to_its_end_whether_or_not_the_server_pages(cognee, ask):
    for number in range(250):
        cognee.put("notes", str(number), f"Text {number}")

    async def items(client):
        return await client.list_items(await client.find_dataset("notes"))

    assert [item.name for item in ask(items)] == [str(number) for number in range(250)]


def test_cognify_reports_errored_and_then_waits_out_that_stale_status(cognee, ask):
    ask(adding)
    cognee.run = ["INITIATED", "STARTED", "ERRORED"]
    with pytest.raises(NotProcessed, match="failed to process"):
        ask(cognifying)
    cognee.run = ["ERRORED", "STARTED", "COMPLETED"]
    assert ask(cognifying).of(id_of("notes")).name == "COMPLETED"
    cognee.run = ["COMPLETED", "STARTED", "ERRORED"]
    with pytest.raises(NotProcessed, match="failed to process"):
        ask(cognifying)


def test_cognify_times_out_or_does_not_wait(cognee, ask):
    ask(adding)
    cognee.run = ["STARTED"]
    with pytest.raises(NotProcessed, match="still processing"):
        ask(lambda client: client.cognify("notes", timeout_seconds=0.05))
    assert ask(lambda c: c.cognify("notes", wait_for_completion=False)).of(id_of("notes")).name == "STARTED"


def test_mistyped_and_unusable_dataset_names_create_nothing(cognee, ask):
    with pytest.raises(CogneeError, match="has no dataset"):
        ask(cognifying)
    for name in ("my notes", "my.notes", ""):
        with pytest.raises(UserError, match="without spaces or dots"):
            ask(lambda client, name=name: client.add_content("Text", name))
    assert {request.method for request in cognee.requests} == {"GET"}


def test_search_before_cognify_and_deleting_twice(cognee, ask):
    ask(adding)
    with pytest.raises(CogneeError, match="has not processed"):
        ask(lambda client: client.search("Text", "notes"))
    assert [ask(lambda client: client.delete_dataset("notes")) for _ in range(2)] == [True, False]


@in_both_dialects
@pytest.mark.parametrize("can_list", [True, False])
def test_verification_needs_the_text_itself(cognee, ask, can_list):
    cognee.can_list, cognee.stores = can_list, lambda text: "The default text"
    failed = ask(verifying).verification
    assert (failed.verified, failed.dataset_exists, failed.content_searchable) == (False, True, False)
    assert is_one_sentence(failed.error_message)
    cognee.datasets.clear()
    cognee.stores = lambda text: text
    passed = ask(verifying).verification
    assert (passed.verified, passed.content_searchable, passed.error_message) == (True, True, None)


def test_an_add_that_stores_nothing_fails_verification(cognee, ask):
    cognee.scripted["POST /add"] = [Reply(200, {})]
    result = ask(verifying).verification
    assert (result.verified, result.dataset_exists) == (False, False)


def test_a_long_text_is_found_only_when_all_its_chunks_are():
    assert is_among("One two. Three.", ["Three.", "Noise", "One two."])
    assert not is_among("One two. Three.", ["One two.", ""])


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "localhost:8000",
        "ftp://localhost",
        "http://localhost:x",
        "http://me:secret@localhost",
        "http://localhost?key=secret",
    ],
)
def test_a_bad_address_is_refused_without_being_quoted(typed):
    with pytest.raises(UserError) as caught:
        Server.at(typed)
    assert "secret" not in str(caught.value)


def test_a_saved_key_belongs_to_one_server(cognee, keyring, monkeypatch):
    monkeypatch.delenv("COGNEE_API_KEY")
    Server.at("https://Cognee.example:443/api/v1/").keep_key(SecretStr(KEY), in_keyring=True)
    monkeypatch.setattr("engramscope.agents.cognee.server._keys_until_exit", {})
    assert Server.at("https://cognee.example").key().get_secret_value() == KEY
    assert Server.at("http://cognee.example").key() is None
    assert "unencrypted" in Server.at("http://cognee.example").caution


def test_a_server_on_this_computer_is_not_reached_through_a_proxy(cognee, ask, proxy):
    ask(listing)
    assert (len(cognee.requests), proxy.requests) == (1, [])


def test_nor_is_one_that_is_asked_over_https(cognee, proxy):
    server = Server.at(cognee.url.replace("http:", "https:"))

    async def listed():
        transport = Transport(server, None, RetryPolicy(attempts=1, reply_seconds=1))
        try:
            await transport.send("GET", "/")
        finally:
            await transport.close()

    with pytest.raises(CogneeError):
        asyncio.run(listed())
    assert proxy.requests == []
