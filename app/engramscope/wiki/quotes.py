"""The comment that says which nodes a page quotes in place of a link. Part of the stored format.

An erasure's digests find neither a short text nor one that was cut off. They do know the node's key, so by
this comment an export finds those words on a page that it does not write afresh.
"""

import re
from collections.abc import Collection
from urllib.parse import quote, unquote

from engramscope.memory.erased import PLACEHOLDER, Digests
from engramscope.wiki.seal import digest

QUOTES = re.compile(r"\s*%% engramscope:quotes (.*?) %%")
_ITEM = re.compile(r" (\d{1,9})\.([0-9a-f]{8})\.(\S+)")


def quotes_mark(quoted: Collection[tuple[str, str]]) -> str:
    """Each item is a node's key, and its words as the page spells them."""
    items = (
        f"{len(text)}.{digest(text, 8)}.{quote(key, safe='', errors='surrogatepass')}"
        for key, text in sorted(quoted)
    )
    return f"%% engramscope:quotes {' '.join(items)} %%" if quoted else ""


def without_erased_quotes(body: str, erased: Digests) -> str:
    mark = QUOTES.search(body)
    for item in _ITEM.finditer(f" {mark[1]}" if mark and erased else ""):
        if erased.touched(unquote(item[3], errors="replace")):
            length = int(item[1])
            pieces = (body[at : at + length] for at in range(len(body) - length + 1))
            if text := next((piece for piece in pieces if digest(piece, 8) == item[2]), ""):
                body = re.sub(rf"(?<!\w){re.escape(text)}(?!\w)", PLACEHOLDER, body)
            body = body.replace(f"{item[0]} ", " ")
    return body
