"""Makes the keys of origins. An origin is who is behind many sources: an agent, a host or a file."""

import posixpath
import re
from collections.abc import Container, Iterator
from functools import lru_cache
from urllib.parse import unquote, urlsplit

UNNAMED = "unnamed speaker"
"""All sources that say nothing of where they come from count as this one agent."""

_BARE_HOST = re.compile(
    r"(www\.[\w.-]+|[\w.-]+\.(com|org|net|edu|gov|io))(/\S*)?|[\w-]+(\.[\w-]+)*\.[a-z]{2}/\S*", re.I
)
_FILE = re.compile(r"(.+\.[a-z][a-z0-9]{1,7})(?:#.*|:\d+)?", re.I)
_QUERY_OR_FRAGMENT = re.compile(r"(?<=\S)(\?\S+|#(?!\d+$)\S*)$")
_SAME_PAGE = re.compile(r"(/index\.(html?|php)|/amp)?/*$")
_MIRROR = re.compile(r"^(www|m|amp)\.")
_ID = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|(?<![^\W_])[^\W_]*\d[a-z][^\W_]*", re.I)
_DATE_WORD = re.compile(
    r"\b(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?"
    r"|(nov|dec)(ember)?|(mon|fri|sun)(day)?|tue(sday)?|wed(nesday)?|thu(rsday)?|sat(urday)?|[ap]m)\b",
    re.I,
)
_NUMBER = re.compile(r"(?<![\W_])[\W_]*\d+[)\]]?")


@lru_cache(maxsize=4096)
def place_of(ref: str) -> str:
    """Returns the key of the host or file that a source's `ref` names, or "" if it names neither."""
    if "://" in ref or _BARE_HOST.fullmatch(ref):
        try:
            address = urlsplit(ref if "://" in ref else f"//{ref}")
        except ValueError:
            return ""
        if address.scheme == "file":
            return f"file:{address.path}"
        return f"host:{address.hostname.removeprefix('www.')}" if address.hostname else ""
    file = _FILE.fullmatch(ref)
    return f"file:{file[1]}" if file and "@" not in ref else ""


@lru_cache(maxsize=4096)
def page_of(ref: str) -> str:
    """Normalises a `ref`, so that all the ways to refer to one page, file or other work compare equal.

    A query is dropped whole, since nothing shows whether it picks another page or only tracks the reader.
    """
    ref = _QUERY_OR_FRAGMENT.sub("", ref)
    kind, _, name = place_of(ref).partition(":")
    if kind == "host":
        path = urlsplit(ref if "://" in ref else f"//{ref}").path.partition(";")[0]
        page = _MIRROR.sub("", name).rstrip(".") + posixpath.normpath("/" + unquote(path).lstrip("/"))
        return _SAME_PAGE.sub("", page.casefold())
    if kind == "file":
        return posixpath.normpath(unquote(name).replace("\\", "/")).casefold()
    return " ".join(ref.casefold().split())


@lru_cache(maxsize=4096)
def speaker_of(description: str) -> str:
    """Names the speaker in a message's free description, by dropping the numbers, ids and dates from it."""
    name = description.strip()
    if "://" in name:
        name = page_of(name)
    if re.search(r"\d", name):
        name = _NUMBER.sub("", _DATE_WORD.sub("0", _ID.sub("0", name))).strip(" _-:.,#/")
    return name or UNNAMED


def origin_keys(place: str, agent: str, text: str, graded: Container[str] = ()) -> list[str]:
    """Lists a source's origins, the most specific first. With no place or agent, it is its own origin.

    A full description, such as "Ann, 3 May" for Ann, is an origin too, but only if it is among the `graded`.
    """
    if not (place or agent) and text.startswith("Unnamed source"):
        agent = UNNAMED
    narrower = [key for key in _descriptions(agent, text) if key in graded] if graded and agent else []
    return list(filter(None, [*narrower, place, agent and f"agent:{agent}"])) or [f"source:{text}"]


def _descriptions(agent: str, text: str) -> Iterator[str]:
    """Yields the keys of the descriptions of `agent` in a source's name, which reads "description: title"."""
    if agent == UNNAMED:
        yield f"source:{text}"
    for end in re.finditer(r": |$", text):
        if (description := text[: end.start()]) != agent and speaker_of(description) == agent:
            yield f"agent:{description}"
