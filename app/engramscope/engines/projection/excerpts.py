"""Reads the episodes, messages and summaries around a node, as the agent would read them now."""

from collections.abc import Collection

from engramscope.corrections.forecast import Leftover
from engramscope.engines.projection.passages import sentences_in
from engramscope.engines.projection.repeats import Repeats
from engramscope.engines.projection.view import NativeView
from engramscope.engines.protocol import Excerpt
from engramscope.memory.quotations import Phrases, words_of
from engramscope.memory.values import as_list
from engramscope.memory.vocabulary import Kind

_LEAST_SHARED = 0.5
"""A sentence needs this share of a claim's words to be marked as where the claim was probably read."""


def excerpts_of(view: NativeView, key: str) -> list[Excerpt]:
    """Returns the testimony that a claim was read from, or the passages that an entity or a source holds."""
    record, repeats = view.by_key([key]).get(key), Repeats(view)
    if record is None:
        return []
    if record.shape.kind in (Kind.AGENT, Kind.SOURCE):
        places, sentences = [each for each in view.engine.own_places(record) if not each.is_remote], []
        if record.shape is view.engine.entity:
            places += [place for place, _ in repeats.text_attributes([record])[key]]
    else:
        repeats.read_for([record])
        every = repeats.places[key].values()
        places = [place for place in every if place.is_testimony and not (place.is_remote or place.field)]
        places += view.engine.own_places(record) if record.handle else ()
        sentences = view.engine.sentences(record)
    repeats.read(places)
    texts = ((place.title, repeats.passages[place.id].written) for place in places)
    return [Excerpt(title, text, _span(text, sentences)) for title, text in texts if text]


def leftovers_of(view: NativeView, keys: Collection[str] | None = None) -> list[Leftover]:
    shown = (record for key, record in view.parked.items() if not view.shadows[key].is_gone)
    forgotten = [record for record in shown if keys is None or record.key in keys]
    repeats = Repeats(view)
    for key in [record.key for record in forgotten]:
        forgotten += repeats.merged_into(key, as_list(view.shadows[key].values.get("merged_from_ids")))
    repeats.read_for(forgotten, forgotten)
    return [leftover for leftover in repeats.leftovers(forgotten) if not leftover.is_cleared]


def _span(text: str, sentences: list[str]) -> tuple[int, int] | None:
    for start, end in Phrases(sentences).spans(text):
        return start, end + text.startswith((".", "!", "。"), end)
    words = {word for sentence in sentences for word in words_of(sentence)}
    shared = {each: len(words.intersection(words_of(each))) for each in sentences_in(text)}
    best = max(shared, key=shared.__getitem__, default="")
    if not words or not best or shared[best] < _LEAST_SHARED * len(words) or best not in text:
        return None
    return text.index(best), text.index(best) + len(best)
