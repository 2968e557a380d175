"""Each provider, through its vendor's own SDK, against a server that speaks its wire format."""

import json
import sys

import pytest
from pydantic import BaseModel, SecretStr

from engramscope.llm.asker import Asker, UnusableReply
from engramscope.llm.providers.contract import Usage
from engramscope.llm.setup import endpoint_of, key_account, provider_for
from engramscope.memory.errors import Cancelled, UserError
from engramscope.profile import passwords
from engramscope.profile.settings import ModelChoice
from tests.support.model_server import SILENCE, Raw, Says

both = pytest.mark.parametrize("provider", ["openai", "anthropic"])
KEY = SecretStr("sk-secret")


class Colour(BaseModel):
    colour: str


def ask(asker, waiting=lambda: None):
    return asker.ask("Reply in JSON.", "The sky", Colour, waiting).colour


def test_the_bytes_sent_to_an_openai_server(model_server):
    model_server.will_say({"colour": "blue"})
    asker = model_server.asker("openai", key=KEY)
    assert (ask(asker), asker.usage) == ("blue", Usage(100, 20, None))
    (heard,) = model_server.heard
    assert (heard.path, heard.headers["authorization"]) == ("/v1/chat/completions", "Bearer sk-secret")
    assert heard.body == {
        "model": "tiny",
        "messages": [{"role": "system", "content": "Reply in JSON."}, {"role": "user", "content": "The sky"}],
        "max_tokens": 2048,
        "temperature": 0,
    }
    ask(model_server.asker("openai", is_vendors_own=True))
    assert model_server.heard[1].body.keys() == {"model", "messages", "max_completion_tokens"}


def test_the_bytes_sent_to_an_anthropic_server(model_server):
    model_server.will_say({"colour": "blue"})
    asker = model_server.asker("anthropic", max_context=200_000, key=KEY)
    assert (ask(asker), asker.usage) == ("blue", Usage(100, 20, None))
    (heard,) = model_server.heard
    assert (heard.path, heard.headers["authorization"]) == ("/v1/messages", "Bearer sk-secret")
    assert heard.body == {
        "model": "tiny",
        "system": "Reply in JSON.",
        "messages": [{"role": "user", "content": "The sky"}],
        "max_tokens": 16_000,
    }


@pytest.mark.parametrize(
    "reply",
    [
        '```json\n{"colour": "blue"}\n```',
        'Sure! {"colour": "blue"} {bye}',
        '<think>{?}</think>{"colour":"blue"}',
        'Is it {"colour": "red"}? No.</think>{"colour":"blue"}',
        'Hm, {?}</think>{"colour":"blue"}',
        '{"note": "It says </think>{}", "colour": "blue"}',
    ],
)
def test_wrapping_around_the_json_is_ignored(model_server, reply):
    model_server.will_say(reply)
    assert (ask(model_server.asker()), len(model_server.heard)) == ("blue", 1)


@both
def test_invalid_output_is_tried_once_more_with_the_fault(model_server, provider):
    model_server.will_say({"color": "blue"}, {"colour": "blue"})
    asker = model_server.asker(provider)
    assert (ask(asker), asker.usage) == ("blue", Usage(200, 40, None))
    assert "colour: Field required" in model_server.heard[1].material


@both
@pytest.mark.parametrize(
    ("reply", "sentence", "calls"),
    [
        (Says('{"shades": [{"colour": "blue"}, {"col', "cut short"), r"two tries \(it was too long", 2),
        (Says("Blue, I think."), r"two tries \(it was not valid JSON", 2),
        (Says('{"colour": "\\ud800"}'), "two tries", 2),
        (Says("I cannot help with that.", "refused"), r"declined to answer \(I cannot help with that\)", 1),
    ],
)
def test_a_poor_reply_ends_in_one_sentence(model_server, provider, reply, sentence, calls):
    model_server.will_say(reply)
    with pytest.raises(UnusableReply, match=sentence):
        ask(model_server.asker(provider))
    assert len(model_server.heard) == calls


@both
@pytest.mark.parametrize(
    ("reply", "sentence", "calls"),
    [
        (Raw(429), "rate limit or quota", 3),
        (Raw(503), "answered 503; try again later", 3),
        (Raw(401, json.dumps({"error": {"message": "Bad key sk-secret"}})), "did not accept the API key", 1),
        (Raw(404), "has no model tiny", 1),
        (
            Raw(400, json.dumps({"error": {"message": "Too long for sk-secret."}})),
            r"400 \(Too long for …\)",
            1,
        ),
        (Raw(307, headers={"location": "/elsewhere"}), "answered 307", 1),
        (Raw(200, "<html>", {"content-type": "text/html"}), "did not answer as", 1),
        (Raw(200, "{broken"), "did not answer as", 1),
        (Raw(200, '{"choices": []}'), "did not answer as", 1),
    ],
)
def test_a_failing_server_ends_in_one_sentence(model_server, provider, reply, sentence, calls):
    model_server.will_say(reply)
    with pytest.raises(UserError, match=sentence) as failure:
        ask(model_server.asker(provider, key=KEY))
    assert "sk-secret" not in str(failure.value)
    assert len(model_server.heard) == calls


@both
def test_a_passing_rate_limit_is_waited_out(model_server, provider):
    model_server.will_say(Raw(429), {"colour": "blue"})
    assert ask(model_server.asker(provider)) == "blue"


@both
def test_a_silent_server_times_out_or_is_cancelled(model_server, provider):
    def cancel_once_asked():
        if model_server.heard:
            raise Cancelled

    model_server.will_say(SILENCE)
    with pytest.raises(Cancelled):
        ask(model_server.asker(provider), cancel_once_asked)
    with pytest.raises(UserError, match=r"did not answer within 0\.1 seconds"):
        ask(model_server.asker(provider, timeout=0.1, retries=0))


def test_a_key_goes_only_to_its_own_server(model_server, monkeypatch, keyring):
    def key_sent(choice):
        ask(Asker(provider_for(choice)))
        return model_server.heard[-1].headers["authorization"]

    model_server.will_say({"colour": "blue"})
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai")
    choice = ModelChoice(provider="openai", name="tiny", address=model_server.address())
    assert key_sent(choice) == "Bearer none"
    passwords.keep(key_account(endpoint_of(choice)), KEY)
    assert key_sent(choice) == "Bearer sk-secret"
    monkeypatch.setenv("OPENAI_BASE_URL", model_server.address())
    assert key_sent(ModelChoice(provider="openai", name="tiny")) == "Bearer sk-for-openai"


@both
def test_the_environments_headers_go_only_to_its_own_server(model_server, monkeypatch, keyring, provider):
    def headers_sent(address):
        ask(Asker(provider_for(ModelChoice(provider=provider, name="tiny", address=address))))
        return model_server.heard[-1].headers

    model_server.will_say({"colour": "blue"})
    address, vendor = model_server.address(provider), provider.upper()
    passwords.keep(f"model {address}", KEY)
    monkeypatch.setenv(f"{vendor}_CUSTOM_HEADERS", "X-Gateway: private-1\nAuthorization: Bearer private-2")
    for name in ("ORG_ID", "PROJECT_ID", "ADMIN_KEY", "AUTH_TOKEN"):
        monkeypatch.setenv(f"{vendor}_{name}", f"private-{name}")
    elsewhere = headers_sent(address)
    assert "private" not in str(elsewhere)
    assert elsewhere["authorization"] == "Bearer sk-secret"

    monkeypatch.setenv(f"{vendor}_BASE_URL", address)
    own = headers_sent("")
    assert own["x-gateway"] == "private-1"
    assert own.get("openai-project") == ("private-PROJECT_ID" if provider == "openai" else None)


def refusal_of(setting):
    return Raw(
        400, json.dumps({"error": {"message": f"Unsupported parameter: '{setting}'", "param": setting}})
    )


@pytest.mark.parametrize(
    ("refused", "settings"),
    [
        (["max_tokens", "temperature"], {"max_completion_tokens": 2048}),
        (["temperature"], {"max_tokens": 2048}),
    ],
)
def test_a_reasoning_model_at_any_address_is_asked_without_what_it_refuses(model_server, refused, settings):
    model_server.will_say(*map(refusal_of, refused), {"colour": "blue"})
    asker = model_server.asker()
    assert [ask(asker), ask(asker)] == ["blue", "blue"]
    accepted = [heard.body | {"messages": None} for heard in model_server.heard[len(refused) :]]
    assert accepted == [{"model": "tiny", "messages": None, **settings}] * 2


def test_a_refusal_that_no_setting_cures_is_reported(model_server):
    model_server.will_say(refusal_of("max_tokens"))
    with pytest.raises(UserError, match="answered 400"):
        ask(model_server.asker())
    assert len(model_server.heard) == 2


@pytest.mark.parametrize(
    ("choice", "sentence"),
    [
        ({}, "No model is set up"),
        ({"provider": "anthropic", "name": "any"}, "set ANTHROPIC_API_KEY"),
        ({"provider": "openai", "name": "any", "address": "localhost:11434"}, "address is not valid"),
        ({"provider": "openai", "name": "any", "address": "http://me:pw@localhost"}, "address is not valid"),
        ({"provider": "openai", "name": "any", "max_context": 100}, "at least 2,048"),
    ],
)
def test_an_incomplete_set_up_gives_no_provider(choice, sentence):
    with pytest.raises(UserError, match=sentence):
        provider_for(ModelChoice(**choice))


def test_a_missing_sdk_names_the_extra(model_server, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    monkeypatch.delitem(sys.modules, "engramscope.llm.providers.openai_provider", raising=False)
    with pytest.raises(UserError, match=r"engramscope\[models\]"):
        model_server.asker()


@both
def test_a_model_on_this_computer_is_not_reached_through_a_proxy(model_server, proxy, provider):
    model_server.will_say({"colour": "blue"})
    assert (ask(model_server.asker(provider)), proxy.requests) == ("blue", [])


@pytest.mark.parametrize(
    ("host", "model", "whereabouts"),
    [
        *((host, "llama3.2", "on this computer") for host in ("LOCALHOST", "127.0.1.1", "[::1]", "0.0.0.0")),
        ("localhost", "cloud-atlas:7b", "on this computer"),
        ("localhost.example", "llama3.2", "over the network"),
        ("localhost", "gpt-oss:120b-cloud", "Ollama's cloud"),
        ("localhost", "glm-4.6:Cloud", "Ollama's cloud"),
    ],
)
def test_where_a_model_runs(host, model, whereabouts):
    endpoint = endpoint_of(ModelChoice(provider="openai", name=model, address=f"http://{host}:11434/v1"))
    assert endpoint.whereabouts.endswith(whereabouts)
