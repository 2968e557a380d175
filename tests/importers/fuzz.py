"""Coverage-guided fuzzing of the readers. Needs atheris; docs/architecture.md has the command."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["engramscope.importers", "engramscope.memory.times"]):
    from tests.support.reading import gives_a_graph_or_a_sentence

with tempfile.TemporaryDirectory() as folder:
    atheris.Setup(sys.argv, partial(gives_a_graph_or_a_sentence, Path(folder)))
    atheris.Fuzz()
