import asyncio

import pytest
from pydantic import SecretStr

from engramscope.agents.cognee.client import CogneeClient
from tests.support.fake_cognee import KEY


@pytest.fixture
def ask(cognee):
    """Runs some work with a new client."""

    def ask(work, key=KEY, retries=None):
        async def connected():
            async with CogneeClient(cognee.url, key and SecretStr(key), retries) as client:
                return await work(client)

        return asyncio.run(connected())

    return ask
