"""Opens a user's file as text."""

import codecs
import io
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from engramscope.importers import limits
from engramscope.importers.reading import NeedsChoice, Reading
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress, silent
from engramscope.memory.wording import quoted

_CHUNK = 1 << 18
# An editor can add a second mark, DOS tools end a file with Ctrl+Z, and a crash pads it with zeros.
_MARK, _END_OF_FILE = "\ufeff", "\x1a\0"
FENCE = "```"
"""Markdown's code fence surrounds text that was copied from a chat."""
# chardet would take some of these for UTF-16, and is not asked at all if the user names an encoding.
_PACKED = {
    b"PK\x03\x04": "a workbook, a document or a ZIP archive; save it as text, or unpack it",
    b"\xd0\xcf\x11\xe0": "an Office document; save it as text",
    b"\x1f\x8b": "compressed; unpack it first",
    b"SQLite format 3\0": "a case file or another database; open it, or copy it with `snapshot`",
}
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_ENCODINGS = (*_UNICODE, "cp1252", "cp1251", "cp932", "gb18030")
_ODD_WORD = re.compile(r"\w{0,20}[^\0-\x7f]\w{0,20}")


class TextFile:
    """A file's text, which can be read more than once. Every line ends in \\n, however it was saved."""

    def __init__(self, file: IO[bytes], reading: Reading, progress: Progress) -> None:
        self._file, self._reading, self.progress, self.name = file, reading, progress, reading.name
        self.size = file.seek(0, io.SEEK_END)
        check_size(self.name, self.size)
        self._encoding = reading.encoding = encoding_of(file, reading, progress)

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
                text = newlines.decode(decoder.decode(content), is_last)
            except UnicodeError as error:
                raise self._not_text(content, error, line) from None
            if is_last:
                text = text.rstrip(_END_OF_FILE)
            if "\0" in text:
                line += text.count("\n", 0, text.index("\0"))
                raise UserError(
                    f"Line {line:,} of {self.name} holds a zero byte, which is not text; remove it."
                )
            place, line = place + len(content), line + text.count("\n")
            if is_last and decoder.getstate()[0]:
                self._reading.bad_record(
                    f"Line {line:,}", "the file ends inside a character", "The character"
                )
            yield text.lstrip(_MARK) if place == len(content) else text

    def lines(self, verb: str) -> Iterator[str]:
        """Yields each line with its line break."""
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

    def _not_text(self, content: bytes, error: UnicodeError, first_line: int) -> UserError:
        if first_line == 1 and b"\0" in content[:100] and self._encoding == "utf-8":
            return UserError(f"{self.name} is not a text file; check that it is the right one.")
        good = content[: getattr(error, "start", 0)].decode(self._encoding, "replace")
        line = first_line + good.count("\n")
        return NeedsChoice(
            f"Line {line:,} of {self.name} is not {self._encoding.upper()} text",
            "if it is the right file, save it as UTF-8, or name its encoding as in --encoding cp1251",
            "if it is the right file, choose its encoding",
        )


def encoding_of(file: IO[bytes], reading: Reading, progress: Progress) -> str:
    """Picks the encoding. A byte order mark beats the user's choice, which may be for another file."""
    file.seek(0)
    start = file.read(16)
    for magic, what in _PACKED.items():
        if start.startswith(magic):
            raise UserError(f"{reading.name} is {what}.")
    file.seek(0)
    # Plain ASCII says nothing about the encoding, and a file may be too large to pass whole.
    while (sample := file.read(_CHUNK)) and sample.isascii() and b"\0" not in sample:
        progress(f"Checking {reading.name}", None)
    if (chosen := reading.options.encoding) and not sample.startswith(_BYTE_ORDER_MARKS):
        try:
            "".encode(chosen)
        except (LookupError, ValueError):
            raise UserError(f"There is no encoding {quoted(chosen)}; name one such as cp1251.") from None
        encoding = codecs.lookup(chosen).name
    else:
        from chardet import detect  # It takes a tenth of a second to load, and most launches need none.

        found = detect(
            sample, max_bytes=_CHUNK, include_encodings=_ENCODINGS, no_match_encoding=None, compat_names=False
        )
        # chardet names no encoding for a binary file, which then fails later with a line number.
        encoding = found["encoding"] or "utf-8"
    if not encoding.startswith("utf") and (word := _ODD_WORD.search(sample.decode(encoding, "replace"))):
        reading.warnings.append(
            f"{reading.name} is not UTF-8, and was read as {encoding.replace('cp125', 'Windows-125')}; "
            f"if {quoted(word[0])} looks wrong, choose another encoding (--encoding)."
        )
    return encoding


@contextmanager
def open_bytes(path: Path, progress: Progress) -> Iterator[IO[bytes]]:
    with _explained(path), ExitStack() as files:
        file: IO[bytes] = files.enter_context(path.open("rb"))
        if not file.seekable():
            # A pipe can be read only once.
            pipe, file = file, files.enter_context(tempfile.TemporaryFile())
            while content := pipe.read(_CHUNK):
                progress(f"Receiving {path.name}", None)
                file.write(content)
                check_size(path.name, file.tell())
        yield file


def check_size(name: str, size: int) -> None:
    if size > limits.FILE_BYTES:
        raise UserError(f"{name} is larger than the limit of {limits.FILE_BYTES // 10**9} GB; split it.")


def read_bytes(path: Path) -> bytes:
    with _explained(path):
        return path.read_bytes()


def decode_text(content: bytes, name: str) -> str:
    """Accepts only Unicode, because the caller has no report in which to name a guessed encoding."""
    with suppress(NeedsChoice):
        text = "".join(TextFile(io.BytesIO(content), reading := Reading(name), silent).chunks())
        if not reading.warnings:
            return text
    raise UserError(f"{name} is not UTF-8 or UTF-16 text; if it is the right file, save it as UTF-8.")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise UserError(f"There is no file {path}; check the path.") from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
