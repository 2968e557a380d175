"""A loopback server that speaks OpenAI's and Anthropic's wire formats, and says what it is told to."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from engramscope.llm.asker import Asker
from engramscope.llm.providers.contract import Endpoint
from engramscope.llm.setup import provider_at
from engramscope.profile.settings import ModelChoice, editing_settings

_OPENAI_ENDINGS = {"complete": "stop", "cut short": "length", "refused": "stop"}
_ANTHROPIC_ENDINGS = {"complete": "end_turn", "cut short": "max_tokens", "refused": "refusal"}


@dataclass
class Says:
    text: str
    ending: str = "complete"


@dataclass
class Raw:
    status: int
    body: str = "{}"
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "1"})


SILENCE = object()


@dataclass
class Heard:
    path: str
    headers: dict
    body: dict

    @property
    def material(self):
        return self.body["messages"][-1]["content"]


class ModelServer(ThreadingHTTPServer):
    """Replies are text, a dict to send as JSON, Says, Raw or SILENCE. The last one repeats."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies, self.heard, self.closing = [], [], threading.Event()

    def will_say(self, *replies):
        self.replies = list(replies)

    def address(self, provider="openai"):
        return f"http://127.0.0.1:{self.server_port}" + "/v1" * (provider == "openai")

    def asker(self, provider="openai", max_context=4096, **more):
        return Asker(provider_at(Endpoint(provider, "tiny", self.address(provider), max_context, **more)))

    def set_up(self):
        """As if the analyst had named it in the window."""
        with editing_settings() as settings:
            settings.model = ModelChoice(provider="openai", name="tiny", address=self.address())


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        server.heard.append(Heard(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        reply = server.replies.pop(0) if len(server.replies) > 1 else server.replies[0]
        if reply is SILENCE:
            server.closing.wait()
            return
        if not isinstance(reply, Says | Raw):
            reply = Says(reply if isinstance(reply, str) else json.dumps(reply))
        if isinstance(reply, Says):
            reply = Raw(200, json.dumps((_anthropic if self.path.endswith("messages") else _openai)(reply)))
        self.send_response(reply.status)
        content = reply.body.encode()
        for name, value in {"content-type": "application/json", "content-length": len(content)}.items():
            self.send_header(name, reply.headers.get(name, value))
        for name in reply.headers.keys() - {"content-type"}:
            self.send_header(name, reply.headers[name])
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *parts):
        pass


def _openai(says):
    message = {
        "role": "assistant",
        "content": None,
        "refusal" if says.ending == "refused" else "content": says.text,
    }
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": "tiny",
        "choices": [{"index": 0, "message": message, "finish_reason": _OPENAI_ENDINGS[says.ending]}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
    }


def _anthropic(says):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "tiny",
        "content": [{"type": "text", "text": says.text}],
        "stop_reason": _ANTHROPIC_ENDINGS[says.ending],
        "usage": {"input_tokens": 100, "output_tokens": 20},
    }


@pytest.fixture
def model_server():
    with ModelServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()
