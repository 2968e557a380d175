"""The ways in which a Cognee server is expected to fail."""

from engramscope.memory.errors import UserError


class CogneeError(UserError):
    def __init__(self, message: str, status: int | None = None, said: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.said = said
        """The complaint in the server's own words."""

    @property
    def is_unsupported(self) -> bool:
        return self.status in (404, 405, 501)


class KeyRefused(CogneeError):
    """The server wants a key, or another one."""


class ReplyMissing(CogneeError):
    """A request that is unsafe to repeat may or may not have taken effect."""


class CognifyFailed(CogneeError):
    """The server gave up on processing a dataset."""


class CognifyTimedOut(CogneeError):
    """The server is still processing a dataset."""
