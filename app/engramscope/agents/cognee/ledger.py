"""What this computer has sent from one memory to one dataset. It holds ids and hashes, and no text."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, ValidationError

from engramscope.atomic_files import write_whole
from engramscope.memory.errors import UserError

LEDGER_FORMAT = 1


class Ledger(BaseModel, extra="allow"):
    format: int = LEDGER_FORMAT
    sent: dict[str, str] = Field(default_factory=dict)
    """Maps the name of each item that was sent to its claim's key."""
    unsure: set[str] = Field(default_factory=set)
    """These items were sent, but their arrival was never confirmed."""
    is_nameless: bool = False
    """Whether the server gave the items names of its own."""
    read: dict[str, tuple[str, str] | None] = Field(default_factory=dict)
    """Maps an id on the server to the name and key in that item's text, or to None if it is not ours."""

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            ledger = cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return cls()
        except (OSError, ValidationError):
            raise UserError(f"{path}, the record of earlier syncs, cannot be read; move it away.") from None
        if ledger.format > LEDGER_FORMAT:
            raise UserError(f"{path} was written by a newer engramscope; upgrade to sync this dataset.")
        return ledger

    def save(self, path: Path) -> None:
        write_whole(path, self.model_dump_json().encode())

    def forget(self, name: str) -> None:
        self.sent.pop(name, None)
        self.unsure.discard(name)
