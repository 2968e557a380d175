"""Reads the text file of NEO4J_* lines that Aura hands out. No message quotes it: it holds a password."""

import codecs
import re
from pathlib import Path

from pydantic import SecretStr

from engramscope.importers.text import open_bytes
from engramscope.memory.errors import UserError
from engramscope.memory.progress import silent
from engramscope.stores.casefile.store import refuse_database
from engramscope.stores.connection import Connection

MOST_BYTES = 1 << 16
_SETTING = re.compile(r"\s*(?:export\s+)?NEO4J_(\w+)\s*=(.*)")
_QUOTED = re.compile(r"""(["'])(.*?)\1(?:\s+#.*)?""")
_COMMENT = re.compile(r"\s#.*")


def read_credentials(path: Path) -> Connection:
    lines = (_SETTING.fullmatch(line) for line in _text_of(path).splitlines())
    values = {line[1]: _unquoted(line[2].strip()) for line in lines if line}
    uri, password = values.get("URI") or values.get("URL"), values.get("PASSWORD")
    if not uri:
        raise UserError(f"{path.name} has no NEO4J_URI line; choose the credentials file that Aura gave you.")
    return Connection(
        uri=uri,
        user=values.get("USERNAME") or values.get("USER") or None,
        password=SecretStr(password) if password else None,
        database=values.get("DATABASE") or None,
    )


def _unquoted(value: str) -> str:
    quoted = _QUOTED.fullmatch(value)
    return quoted[2] if quoted else _COMMENT.sub("", value).rstrip()


def _text_of(path: Path) -> str:
    if path.is_file():
        refuse_database(path, "a credentials file")
    with open_bytes(path, silent) as file:
        content = file.read(MOST_BYTES)
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", "replace")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        # One password is too little to guess an encoding from, and a wrong guess could not be seen.
        return content.decode("cp1252", "replace")
