"""Failures that are expected. Any other exception is a bug."""


class UserError(Exception):
    """An expected failure. It carries one sentence for the user, naming the cause and the remedy."""


class Cancelled(UserError):
    def __init__(self, message: str = "Cancelled; nothing was changed.") -> None:
        super().__init__(message)
