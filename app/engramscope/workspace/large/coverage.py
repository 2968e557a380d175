"""When a database is too large to load whole, and how to say what was loaded."""

import os
from dataclasses import dataclass

from engramscope.memory.errors import UserError
from engramscope.memory.wording import quoted

DEFAULT_LOAD_LIMIT = 300_000
LIMIT_VARIABLE = "ENGRAMSCOPE_LOAD_LIMIT"


def load_limit() -> int:
    """The most nodes that the window loads whole."""
    text = os.environ.get(LIMIT_VARIABLE, "").strip()
    digits = text.replace(",", "").replace("_", "")
    if text and not digits.isdecimal():
        raise UserError(f"{LIMIT_VARIABLE} is {quoted(text)}; set it to a number of records, such as 500000.")
    return int(digits) if text else DEFAULT_LOAD_LIMIT


@dataclass(frozen=True)
class Coverage:
    """Says how much of its database a partial graph covers."""

    total: int
    """The nodes in the database when it was last counted."""
    shortfall: str = ""
    """A sentence, if even some disputes or verdicts were left out."""

    @property
    def caveat(self) -> str:
        return f"These lists cover only the loaded part of the database. {self.shortfall}".strip()

    def of(self, loaded: int) -> str:
        return f"{loaded:,} of {max(loaded, self.total):,} records"
