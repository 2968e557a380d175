"""Enough of OpenAI's API for Cognee to run: hashed words as embeddings, and the emptiest valid answers."""

import json
import math
import re
import zlib

from tests.support.loopback import Loopback, Reply

DIMENSIONS = 256


class StandInModel(Loopback):
    def answer(self, request):
        asked = request.json
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        common = {"id": "stand-in", "created": 0, "model": asked["model"], "usage": usage}
        if request.path.endswith("/embeddings"):
            texts = [asked["input"]] if isinstance(asked["input"], str) else asked["input"]
            data = [
                {"object": "embedding", "index": place, "embedding": embedding(text)}
                for place, text in enumerate(texts)
            ]
            return Reply(200, {**common, "object": "list", "data": data})
        schema = asked.get("response_format", {}).get("json_schema", {}).get("schema")
        content = json.dumps(least(schema, schema)) if schema else "An answer"
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": content}}
        return Reply(200, {**common, "object": "chat.completion", "choices": [choice]})


def embedding(text):
    vector = [1e-4] * DIMENSIONS
    for word in re.findall(r"\w+", str(text).lower()):
        vector[zlib.crc32(word.encode()) % DIMENSIONS] += 1
    length = math.hypot(*vector)
    return [value / length for value in vector]


def least(schema, root):
    if "$ref" in schema:
        return least(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if "anyOf" in schema:
        return least(schema["anyOf"][-1], root)
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("type") == "object":
        return {name: least(part, root) for name, part in schema.get("properties", {}).items()}
    values = {"string": "An answer", "array": [], "boolean": False, "integer": 0, "number": 0}
    return values.get(schema.get("type"))
