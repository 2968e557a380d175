"""Opening a user's file as text."""

import codecs
import io
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from engramscope.importers import limits
from engramscope.importers.encodings import encoding_of
from engramscope.importers.reading import Reading
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress

_CHUNK = 1 << 18
# An editor can add a mark to a file that has one, and DOS tools end a file with Ctrl+Z.
_MARK, _END_OF_FILE = "\ufeff", "\x1a"


class TextFile:
    """Can be read more than once. Every line ends in \\n, however it was saved."""

    def __init__(self, file: IO[bytes], reading: Reading, progress: Progress) -> None:
        self._file, self.progress, self.name = file, progress, reading.name
        self.size = file.seek(0, io.SEEK_END)
        check_size(self.name, self.size)
        file.seek(0)
        self._encoding = encoding_of(file, reading, progress)

    def chunks(self, verb: str = "Importing") -> Iterator[str]:
        decoder = codecs.getincrementaldecoder(self._encoding)()
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        place, line, is_last = 0, 1, False
        while not is_last:
            self.progress(f"{verb} {self.name}", place / max(self.size, 1))
            self._file.seek(place)
            content = self._file.read(_CHUNK)
            is_last = len(content) < _CHUNK
            try:
                text = newlines.decode(decoder.decode(content, is_last), is_last)
            except UnicodeError as error:
                good = content[: getattr(error, "start", 0)].decode(self._encoding, "replace")
                raise self._not_text(line + good.count("\n")) from None
            if "\0" in text:
                raise self._not_text(line + text.count("\n", 0, text.index("\0")))
            text = text if place else text.lstrip(_MARK)
            yield text.removesuffix(_END_OF_FILE) if is_last else text
            place, line = place + len(content), line + text.count("\n")

    def lines(self, verb: str) -> Iterator[str]:
        """Each with its line break."""
        rest, number = "", 1
        for chunk in self.chunks(verb):
            *whole, rest = (rest + chunk).split("\n")
            if len(whole[0] if whole else rest) > limits.RECORD_CHARACTERS:
                raise UserError(
                    f"Line {number:,} of {self.name} is longer than the limit of "
                    f"{limits.RECORD_CHARACTERS:,} characters; check that it is the right file."
                )
            number += len(whole)
            yield from (line + "\n" for line in whole)
        if rest:
            yield rest

    def _not_text(self, line: int) -> UserError:
        encoding = self._encoding.removesuffix("-sig").upper()
        return UserError(
            f"Line {line:,} of {self.name} is not {encoding} text; if it is the right file, save it as UTF-8."
        )


@contextmanager
def open_text(path: Path, reading: Reading, progress: Progress) -> Iterator[TextFile]:
    with _explained(path), ExitStack() as files:
        file: IO[bytes] = files.enter_context(path.open("rb"))
        if not file.seekable():
            # A pipe can be read only once.
            pipe, file = file, files.enter_context(tempfile.TemporaryFile())
            while content := pipe.read(_CHUNK):
                progress(f"Receiving {path.name}", None)
                file.write(content)
                check_size(path.name, file.tell())
        yield TextFile(file, reading, progress)


def check_size(name: str, size: int) -> None:
    if size > limits.FILE_BYTES:
        raise UserError(f"{name} is larger than the limit of {limits.FILE_BYTES // 10**9} GB; split it.")


def read_bytes(path: Path) -> bytes:
    with _explained(path):
        return path.read_bytes()


def decode_text(content: bytes, name: str) -> str:
    is_utf16 = content[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    try:
        return content.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeError:
        raise UserError(
            f"{name} is not UTF-8 or UTF-16 text; if it is the right file, save it as UTF-8."
        ) from None


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise UserError(f"There is no file {path}; check the path.") from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
