"""How a test speaks to an engine that runs in an environment of its own: one JSON object on each line."""

import asyncio
import hashlib
import json
import math
import os
import re
import sys

URI, USER, PASSWORD = (os.environ[f"NEO4J_{name}"] for name in ("URI", "USERNAME", "PASSWORD"))
DIMENSIONS = 64


def embed(text):
    """Texts that share words lie close together."""
    vector = [0.01] * DIMENSIONS
    for word in re.findall(r"\w+", text.lower()):
        vector[hashlib.sha256(word.encode()).digest()[0] % DIMENSIONS] += 1
    length = math.hypot(*vector)
    return [value / length for value in vector]


async def serve(agent):
    while line := await asyncio.to_thread(sys.stdin.readline):
        request = json.loads(line)
        answer = await getattr(agent, request.pop("do"))(**request)
        print(json.dumps(answer, default=str), flush=True)
