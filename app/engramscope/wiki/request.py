"""Defines what the caller of an export provides: the options, and access to stored details."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol
from unicodedata import normalize

from pydantic import BaseModel, field_validator

from engramscope.findings.finding import Finding
from engramscope.memory.columns import Mask
from engramscope.memory.errors import UserError
from engramscope.memory.records import Link, Node
from engramscope.memory.wording import quoted
from engramscope.wiki.markdown import flat


class ExportOptions(BaseModel, frozen=True):
    """A bad name or language raises UserError, since both are typed by the user."""

    name: str = "Memory"
    lang: str = "en"
    provenance: bool = True
    contradictions: bool = True
    retracted: bool = False
    by_subject: bool = False
    """If this is set, claims are written on their subjects' pages, and get none of their own."""

    @field_validator("name")
    @classmethod
    def _has_a_name(cls, name: str) -> str:
        if not flat(name):
            raise UserError("The export has no name; give it one, such as “Memory”.")
        return normalize("NFC", flat(name))

    @field_validator("lang")
    @classmethod
    def _is_a_language_code(cls, lang: str) -> str:
        if not re.fullmatch(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*", lang.strip()):
            raise UserError(f"{quoted(lang)} is not a language code; use an ISO 639-1 code such as en or fr.")
        language, dash, region = lang.strip().partition("-")
        return language.lower() + dash + region


@dataclass(frozen=True, slots=True)
class HistoryLine:
    at: float
    """The time is in seconds since 1970."""
    author: str
    summary: str
    reason: str
    former_text: str = field(default="", compare=False)
    """This is the node's text before the step, if the step changed it or removed the node."""
    keys: Sequence[str] = field(default=(), compare=False)
    """These are the nodes that the step changed, if they are few enough for its summary to quote them."""


@dataclass(frozen=True, slots=True)
class Successor:
    how: Literal["merged", "split"]
    keys: tuple[str, ...]


class Archive(Protocol):
    """Gives an export the stored details that a Graph's columns lack. Each method is called in bulk."""

    def nodes(self, keys: Sequence[str]) -> Mapping[str, Node]:
        """Returns these nodes with all their stored properties."""

    def contradictions(self, keys: Sequence[str]) -> Sequence[Link]:
        """Returns the CONTRADICTS links that touch these nodes, with all their stored properties."""

    def history(self, keys: Sequence[str]) -> Mapping[str, Sequence[HistoryLine]]:
        """Returns the corrections made to these nodes, oldest first."""

    def findings(self, scanned: list[Finding], among: Mask) -> list[Finding]:
        """Adds the junk among these claims, and all that models and agents found, to a scan's findings."""

    def successors(self, keys: Sequence[str]) -> Mapping[str, Successor]:
        """Returns what replaced each of these nodes that a merge or split took out of the graph."""

    def former_texts(self) -> Mapping[str, Sequence[str]]:
        """Returns, by key, the earlier wordings of each claim and of the copies merged into it."""
