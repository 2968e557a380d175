"""Runs the two small local models of the optional `meaning` extra, and keeps the vectors of a memory's texts.

This is the only module that imports sentence-transformers, and it does so on first use, which takes seconds.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engramscope.memory.errors import UserError
from engramscope.memory.graph import Graph
from engramscope.memory.progress import Progress, in_batches, silent
from engramscope.memory.wording import encodable, one_line
from engramscope.profile.scans import load_vectors, save_vectors, text_mark

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
JUDGE = "cross-encoder/nli-deberta-v3-xsmall"
FOLDER_VARIABLE = "ENGRAMSCOPE_MODELS"
HOW_TO_INSTALL = "Comparing by meaning needs an extra; install engramscope[meaning] with pip to get it."
DOWNLOAD_NOTICE = (
    "Comparing by meaning needs two models, about 380 MB in all, which are downloaded once from "
    "huggingface.co. They run on this computer, and none of your claims leaves it."
)
_LONGEST_INPUT = 192
"""The limit is in tokens. The time that a model takes grows faster than the length."""
_BATCH = 128
_SAVED_AFTER = 50
_one_call = Lock()
"""A model's tokenizer cannot be shared between threads."""


def is_installed() -> bool:
    return find_spec("sentence_transformers") is not None


def needs_download(names: Sequence[str] = (EMBEDDER, JUDGE)) -> bool:
    """Tells whether the user must agree to `DOWNLOAD_NOTICE`. Only ask this if the extra is installed."""
    return not os.environ.get(FOLDER_VARIABLE) and not all(map(_is_cached, names))


def _is_cached(name: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    return isinstance(try_to_load_from_cache(name, "model.safetensors"), str)


def _source(name: str) -> str:
    """Returns the model's folder if the user keeps one, and otherwise its name on the hub."""
    if not (folder := os.environ.get(FOLDER_VARIABLE)):
        return name
    path = Path(folder, name.partition("/")[2]).expanduser()
    if not (path / "config.json").is_file():
        raise UserError(f"{FOLDER_VARIABLE} is set, but {path} holds no model; put a copy of {name} there.")
    return str(path)


@cache
def _model(name: str, source: str) -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        from sentence_transformers import CrossEncoder, SentenceTransformer
        from torch import set_num_threads
        from transformers.utils import logging

        logging.disable_progress_bar()
        # A model works in the background, and would otherwise take every core from the window and the agent.
        set_num_threads(max(1, (os.cpu_count() or 1) // 2))
        # Unlike a pickle, safetensors cannot run code.
        kind = SentenceTransformer if name == EMBEDDER else CrossEncoder
        load = partial(kind, source, model_kwargs={"use_safetensors": True})
        try:
            # Once the model is downloaded, nothing is asked of the network.
            model = load(local_files_only=True)
        except (OSError, ValueError):
            if source != name:
                raise
            model = load()
    except Exception as error:
        # The libraries beneath raise many types, for a lost network as for a damaged file.
        raise UserError(
            f"{source} could not be loaded ({one_line(str(error), 160)}); check the network, "
            f"or set {FOLDER_VARIABLE} to a folder that holds the models."
        ) from None
    model.max_seq_length = _LONGEST_INPUT
    return model


class Meaning:
    """Applies the models to one memory. Making one means that the user has agreed to any download.

    Any thread may call it.
    """

    def __init__(self, address: str) -> None:
        if not is_installed():
            raise UserError(HOW_TO_INSTALL)
        self._sources = {name: _source(name) for name in (EMBEDDER, JUDGE)}
        self._name = f"{address} {EMBEDDER}"
        self._vectors: dict[int, NDArray[np.float16]] | None = None
        self._learning = Lock()
        self._learned: tuple[Graph, NDArray[np.intp], NDArray[np.float32]] | None = None

    def learn(self, graph: Graph, progress: Progress = silent, most: int | None = None) -> None:
        """Embeds the beliefs that have no vector yet, newest first, and drops vectors no longer needed."""
        with self._learning:
            rows = np.flatnonzero(graph.beliefs)
            last = self._learned
            if last and last[0].nodes.text is graph.nodes.text and np.array_equal(last[1], np.sort(rows)):
                return
            texts = graph.nodes.text[rows].tolist()
            marks = list(map(text_mark, texts))
            before = load_vectors(self._name) if self._vectors is None else self._vectors
            vectors = self._vectors = {mark: before[mark] for mark in marks if mark in before}
            has_forgotten, kept = len(vectors) < len(before), len(vectors)
            newest_first = np.argsort(-graph.nodes.learned[rows], kind="stable").tolist()
            new = list(dict.fromkeys(texts[at] for at in newest_first if marks[at] not in vectors))
            try:
                for batch in in_batches(new[:most], "Reading for meaning", progress, _BATCH):
                    vectors.update(zip(map(text_mark, batch), self._embedded(batch), strict=True))
            finally:
                # Embedding a few texts again is quicker than writing a large file.
                if has_forgotten or len(vectors) - kept > len(vectors) // _SAVED_AFTER:
                    with suppress(UserError):
                        save_vectors(self._name, vectors)
                known = [at for at, mark in enumerate(marks) if mark in vectors]
                self._learned = graph, rows[known], np.array([vectors[marks[at]] for at in known], np.float32)

    def likeness(self, graph: Graph, question: str) -> NDArray[np.float64]:
        """Returns each node's cosine with the question, or NaN where it is not learned yet."""
        found = np.full(len(graph), np.nan)
        learned, rows, vectors = self._learned or (graph, np.zeros(0, np.intp), np.zeros(0, np.float32))
        if len(rows):
            cosines = vectors @ self._embedded([question])[0].astype(np.float32)
            if learned.rows is not graph.rows:
                rows = np.array([graph.rows.get(key, -1) for key in learned.keys(rows)], np.intp)
            found[rows[rows >= 0]] = cosines[rows >= 0]
        return np.where(graph.beliefs, found, np.nan)

    def entailment(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Rates how surely one text of each pair follows from the other, whichever way round."""
        plain = [(encodable(first), encodable(second)) for first, second in pairs]
        both_ways = [*plain, *(pair[::-1] for pair in plain)]
        with _one_call:
            judge = _model(JUDGE, self._sources[JUDGE])
            found = judge.predict(both_ways, batch_size=8, show_progress_bar=False, apply_softmax=True)
        chances = found[:, judge.model.config.label2id["entailment"]]
        return list(map(float, np.maximum(*np.split(chances, 2))))

    def _embedded(self, texts: Sequence[str]) -> NDArray[np.float16]:
        with _one_call:
            embedder = _model(EMBEDDER, self._sources[EMBEDDER])
            found = embedder.encode(
                list(map(encodable, texts)), normalize_embeddings=True, show_progress_bar=False
            )
        return np.asarray(found, np.float16)
