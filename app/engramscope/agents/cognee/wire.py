"""The released name of `engramscope.cognee.wire`."""

from engramscope.cognee.wire import *  # noqa: F403
