"""Works out a file's encoding from all of its bytes, and refuses where that would be a guess."""

import codecs
import re
from collections.abc import Iterable
from functools import partial
from typing import IO

from engramscope.importers.reading import Reading, UnknownEncoding
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.memory.wording import quoted

CODE_PAGES = {
    "cp1252": "Western",
    "mac_roman": "Western (Mac)",
    "cp850": "Western (DOS)",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
}
_CHUNK = 1 << 20
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_PACKED = {
    b"PK\x03\x04": "a workbook or a ZIP archive; save the sheet as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "an Office document; save the sheet as CSV",
    b"\x1f\x8b": "compressed; unpack it first",
    b"SQLite format 3\0": "a case file or another database; open it, or copy it with `snapshot`",
}
_BEYOND_ASCII = re.compile("[^\0-\x7f\ufffd]")
# What other alphabets and code pages look like as Windows-1252: whole words of accents, signs inside
# words, and the rare letters that stand where Mac and DOS keep their common ones.
_NOT_WESTERN = re.compile(
    "[À-ÿ]{4}|[\x80-\U0010ffff]{6}|[a-zÀ-ÿ][¡-¬¯±-³¶¸¹¼-¿‚ƒ„†‡ˆ‰‹˜›][a-zÀ-ÿ]|[a-z][ŽŠŒŸ]|[\ufffd]"
)


def encoding_of(file: IO[bytes], reading: Reading, progress: Progress) -> str:
    start = file.read(4096)
    file.seek(0)
    for magic, what in _PACKED.items():
        if start.startswith(magic):
            raise UserError(f"{reading.name} is {what}.")
    if marked := next((name for mark, name in _MARKS.items() if start.startswith(mark)), None):
        return marked
    if reading.options.encoding:
        return _text_encoding(reading.options.encoding)
    if b"\0" in start:
        return _unmarked_utf16(start, reading.name)
    if _is_utf8(_chunks(file, reading.name, progress)):
        return "utf-8"
    _check_western(file, reading.name, progress)
    reading.warnings.append(f"{reading.name} is not UTF-8, and was read as Windows-1252; check its accents.")
    return "cp1252"


def _text_encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise UserError(f"There is no encoding {quoted(name)}; name one such as cp1251.") from None
    return name


def _unmarked_utf16(start: bytes, name: str) -> str:
    even, odd = start[::2].count(0), start[1::2].count(0)
    if min(even, odd) * 4 > max(even, odd) or max(even, odd) * 20 < len(start):
        raise UserError(f"{name} is not a text file; check that it is the right one.")
    return "utf-16-le" if odd > even else "utf-16-be"


def _chunks(file: IO[bytes], name: str, progress: Progress) -> Iterable[bytes]:
    file.seek(0)
    for chunk in iter(partial(file.read, _CHUNK), b""):
        progress(f"Checking {name}", None)
        yield chunk


def _is_utf8(chunks: Iterable[bytes]) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        # A character that the end cuts in half is left for the reader, which can name its line.
        for chunk in chunks:
            decoder.decode(chunk)
    except UnicodeDecodeError:
        return False
    return True


def _check_western(file: IO[bytes], name: str, progress: Progress) -> None:
    line = 1
    for chunk in _chunks(file, name, progress):
        as_utf8, as_western = chunk.decode("utf-8", "replace"), chunk.decode("cp1252", "replace")
        # Other code pages spell a little UTF-8 by chance, and Windows-1252 hardly ever does.
        valid = len(_BEYOND_ASCII.findall(as_utf8))
        if valid and valid * 3 >= as_utf8.count("\ufffd") > 0:
            line += as_utf8.count("\n", 0, as_utf8.index("\ufffd"))
            raise UserError(f"Line {line:,} of {name} is not UTF-8, though other text in it is; retype it.")
        if odd := _NOT_WESTERN.search(as_western):
            line += as_western.count("\n", 0, odd.start())
            likeliest = _likeliest(chunk)
            raise UnknownEncoding(
                f"Line {line:,} of {name} is neither UTF-8 nor Windows-1252",
                f"save it as UTF-8, or name its encoding with an option such as --encoding {likeliest}",
                f"choose its encoding, which may be {CODE_PAGES.get(likeliest, likeliest)}",
            )
        line += chunk.count(b"\n")


def _likeliest(sample: bytes) -> str:
    # Slow to import, and seldom needed.
    from charset_normalizer import from_bytes

    best = from_bytes(sample[:65536], cp_isolation=list(CODE_PAGES)).best()
    return best.encoding if best else "cp1250"
