"""Opening a user's file as text."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress


def numbered_lines(path: Path, progress: Progress) -> Iterator[tuple[int, str]]:
    """The lines that are not blank."""
    with _explained(path), path.open("rb") as file:
        size = max(path.stat().st_size, 1)
        with io.TextIOWrapper(file, _encoding(file.peek(2))) as text:
            for number, line in enumerate(text, 1):
                if number % 2000 == 1:
                    progress(f"Importing {path.name}", file.tell() / size if file.seekable() else None)
                if line.strip():
                    yield number, line


def read_bytes(path: Path) -> bytes:
    with _explained(path):
        return path.read_bytes()


def decode_text(content: bytes, name: str) -> str:
    with _explained(Path(name)):
        return content.decode(_encoding(content))


def _encoding(start: bytes) -> str:
    return "utf-16" if start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig"


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise UserError(
            f"{path.name} is not UTF-8 or UTF-16 text; if it is the right file, save it as UTF-8."
        ) from None
    except FileNotFoundError:
        raise UserError(f"There is no file {path}; check the path.") from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
