"""Keeps withheld text and credentials out of exports, such as a vault, a report or a table."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property

import numpy as np

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Mask
from engramscope.memory.quotations import WORD, Phrases, Span, Words, mask, words_of
from engramscope.memory.sameness import identity_of_row
from engramscope.memory.secrets import masked
from engramscope.memory.text import fold
from engramscope.memory.vocabulary import Family, LinkType

_RUN = 4
"""This many words in a row count as a quotation."""
_LONG_WORD = 16
"""A longer word, such as a key, is matched by its beginning, because titles and summaries cut it off."""


class Redaction:
    """Takes the words of withheld statements out of a graph, and out of what people wrote about it.

    Another claim keeps the same words where they are its own: Alice's "Vegan" takes nothing from Bob's.
    """

    def __init__(
        self,
        rated: RatedGraph,
        former_texts: Mapping[str, Iterable[str]],
        *,
        include_withheld: bool = False,
        is_read_back: bool = False,
    ) -> None:
        """`former_texts` has, by a claim's key, its earlier wordings and those of its merged copies.

        With `is_read_back`, credentials stay unmasked, or importing the export would store the mask.
        """
        self._shown: Callable[[str], str] = str if is_read_back else masked
        self._original, self._graph = rated, rated.graph
        graph = rated.graph
        self.withheld: Mask = np.zeros(len(graph), bool) if include_withheld else graph.nodes.withheld
        self._texts: list[str] = []
        self._rows_saying: defaultdict[Words, list[int]] = defaultdict(list)
        # The graph of an earlier time lacks some withheld claims, but its notes may quote them.
        today = self._today = (rated.today or rated).graph
        for row in () if include_withheld else np.flatnonzero(today.nodes.withheld).tolist():
            for text in (today.text(row), *former_texts.get(today.key(row), ())):
                # The history quotes it with its credentials masked.
                for form in dict.fromkeys([text, masked(text)]):
                    self._texts.append(form)
                    self._rows_saying[words_of(form)].append(row)
        self._phrases = Phrases(self._texts)
        self._runs = {run for words in self._phrases.whole for run in _runs(words)}

    def __bool__(self) -> bool:
        return bool(self._texts) or self.rated is not self._original

    @cached_property
    def rated(self) -> RatedGraph:
        """Returns the graph to show, in which a withheld node is named by its kind, as in "Withheld fact"."""
        rated, shown = self._without_withheld, self._shown
        nodes = rated.graph.nodes
        texts, refs = (np.fromiter(map(shown, each), object, len(each)) for each in (nodes.text, nodes.ref))
        aliases = np.fromiter((tuple(map(shown, each)) for each in nodes.aliases), object, len(texts))
        if all(map(np.array_equal, (texts, refs, aliases), (nodes.text, nodes.ref, nodes.aliases))):
            return rated
        return RatedGraph(rated.graph.with_columns(text=texts, ref=refs, aliases=aliases), rated.ratings)

    @cached_property
    def _without_withheld(self) -> RatedGraph:
        if not self._texts:
            return self._original
        graph = self._graph
        texts, aliases = graph.nodes.text.copy(), graph.nodes.aliases.copy()
        is_source, claims_of = graph.is_a(Family.SOURCE), graph.incoming(LinkType.SOURCED_FROM)
        for row in range(len(graph)):
            if self.withheld[row]:
                texts[row] = f"Withheld {str(graph.kind(row)).lower()}"
            elif is_source[row]:  # A citation may hold a piece of the message.
                texts[row] = self._unquoted(texts[row], claims_of[row])
            else:
                texts[row] = self._repeats.get(row, texts[row])
            if aliases[row]:
                aliases[row] = tuple(self._as_said_by(row, alias) for alias in aliases[row])
        return RatedGraph(graph.with_columns(text=texts, aliases=aliases), self._original.ratings)

    @cached_property
    def altered(self) -> Mask:
        """Marks the withheld nodes, and the nodes whose text repeats a withheld one."""
        return np.asarray(self._without_withheld.graph.nodes.text != self._graph.nodes.text)

    def remark(self, text: str, about: Iterable[int] = ()) -> str:
        """Cleans a reason, note or summary about these rows, down to single withheld names and numbers."""
        text = self._shown(text)
        if not self._texts:
            return text
        words = words_of(text)
        telling = [(at, at + 1) for at, word in enumerate(words) if word[:_LONG_WORD] in self._telling]
        return mask(text, self._secret_spans(words, about, telling))

    def without_quotations(self, text: str, about: Iterable[int] = ()) -> str:
        return self._unquoted(self._shown(text), about)

    def _unquoted(self, text: str, about: Iterable[int]) -> str:
        return mask(text, self._secret_spans(words_of(text), about, [])) if self._texts else text

    def _secret_spans(self, words: Words, about: Iterable[int], telling: list[Span]) -> list[Span]:
        whole, pieces = list(self._phrases.word_spans(words)), [*self._quotations(words), *telling]
        if not (whole or pieces):
            return []
        claims = [row for row in about if self._graph.family(row).is_statement]
        own = []
        if not any(self.withheld[row] or self._is_repeat(row) for row in claims) and claims:
            whole = [
                span
                for span in whole
                if any(
                    self._gives_away(words, span, row) or self._was_about(words, span, row) for row in claims
                )
            ]
            own = [f" {' '.join(words_of(self._graph.text(row)))} " for row in claims]
        shown = list(self._shown_around.word_spans(words))
        return [
            (start, end)
            for start, end in (*whole, *pieces)
            if not any(first <= start and end <= last for first, last in shown)
            and not any(f" {' '.join(words[start:end])} " in text for text in own)
        ]

    @cached_property
    def _repeats(self) -> dict[int, str]:
        """Maps each row, other than a source, that quotes a whole withheld text to the text to show."""
        graph = self._graph
        rows = np.flatnonzero(~self.withheld & ~graph.is_a(Family.SOURCE)).tolist()
        return {
            row: self._as_said_by(row, text) for row in rows if self._phrases.are_in(text := graph.text(row))
        }

    def _is_repeat(self, row: int) -> bool:
        return row in self._repeats and self._repeats[row] != self._graph.text(row)

    @cached_property
    def _shown_around(self) -> Phrases:
        """Matches the longer texts that are shown though they hold a withheld one, and so may be quoted."""
        kept = (text for row, text in self._repeats.items() if not self._is_repeat(row))
        return Phrases(text for text in kept if words_of(text) not in self._phrases.whole)

    @cached_property
    def _concluded(self) -> Mask:
        today = self._today
        above = today.incoming(LinkType.DERIVED_FROM).reach(np.flatnonzero(today.nodes.withheld))
        return self._graph.mask(self._graph.rows_of(today.keys(above)))

    def _as_said_by(self, row: int, text: str) -> str:
        words = words_of(text)
        return mask(
            text, [span for span in self._phrases.word_spans(words) if self._gives_away(words, span, row)]
        )

    def _gives_away(self, words: Words, span: Span, row: int) -> bool:
        """Tells whether the span, in a text of this row, reveals the withheld claim that it quotes."""
        graph, quoted = self._graph, words[slice(*span)]
        own = identity_of_row(graph, row)
        if graph.family(row) is Family.ENTITY:
            own = own._replace(subjects=frozenset([graph.key(row)]))
        # "Bob takes 20 mg daily" is about Bob, but "Bob says the code is 4711" quotes another claim.
        names = {word for key in own.subjects for word in words_of(graph.text(graph.rows[key]))}
        is_reported = len(quoted) >= _RUN and not names.issuperset(words[: span[0]])
        is_key = any(len(word) >= _LONG_WORD and not word.isalpha() for word in quoted)
        if is_reported or is_key or self._concluded[row]:
            return True
        for withheld in self._rows_saying[quoted]:
            secret = identity_of_row(self._today, withheld)
            unnamed = [key for key in secret.subjects if not self._is_named(key, words)]
            # With the words and the subjects set aside, the tenant or an event's day may tell them apart.
            if not secret.may_be(own._replace(words=secret.words, subjects=secret.subjects)):
                continue
            if secret.subjects and own.subjects.issuperset(unnamed):
                return True
            if quoted == words and secret.may_be(own._replace(words=secret.words)):
                return True
            is_distinct = len(quoted) >= _RUN or any(_telling_words(self._today.text(withheld)))
            if is_distinct and not (secret.subjects and own.subjects):
                return True
        return False

    def _was_about(self, words: Words, span: Span, row: int) -> bool:
        """Tells whether the span is a withheld claim's former wording, and names one of the row's subjects.

        A move takes a claim from its subject, whose other claims may still quote it in their notes.
        """
        quoted = words[slice(*span)]
        if all(quoted == words_of(self._today.text(each)) for each in self._rows_saying[quoted]):
            return False
        subjects = identity_of_row(self._graph, row).subjects
        return any(key in self._today.rows and self._is_named(key, quoted) for key in subjects)

    def _is_named(self, key: str, words: Words) -> bool:
        row = self._today.rows[key]
        return any(Phrases([self._today.text(row), *self._today.nodes.aliases[row]]).word_spans(words))

    def _quotations(self, words: Words) -> Iterator[Span]:
        """Yields the spans that quote part of a withheld text, unless a shown claim has those words too."""
        start, is_secret = 0, False
        for at, run in enumerate([*_runs(words), ()]):
            if run in self._runs:
                is_secret = is_secret or run not in self._public_runs
                continue
            if is_secret:
                yield start, at + _RUN - 1
            start, is_secret = at + 1, False

    @cached_property
    def _public(self) -> list[Words]:
        graph = self._graph
        shown = graph.nodes.text[~self.withheld & ~graph.is_a(Family.SOURCE)].tolist()
        return [words_of(self._phrases.masked(text)) for text in shown]

    @cached_property
    def _public_runs(self) -> set[Words]:
        return {run for words in self._public for run in _runs(words) if run in self._runs}

    @cached_property
    def _telling(self) -> set[str]:
        found = {word for text in self._texts for word in _telling_words(text)}
        return found - {word[:_LONG_WORD] for words in self._public for word in words}


def _telling_words(text: str) -> Iterator[str]:
    """Yields the names, numbers and very long words in a text, each of which could reveal it."""
    for place, word in enumerate(WORD.findall(text)):
        # A sentence's first letter is a capital whatever the word.
        letters = word if place else word[1:]
        is_name_or_number = letters != letters.lower() or any(map(str.isdigit, word))
        if len(word) >= _LONG_WORD or (len(word) > 2 and is_name_or_number):
            yield fold(word)[:_LONG_WORD]


def _runs(words: Words) -> Iterator[Words]:
    return (words[at : at + _RUN] for at in range(len(words) - _RUN + 1))
