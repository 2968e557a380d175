"""What a scan costs, against importing the same claims. Each is one command, timed in processor seconds."""

import csv
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import accumulate, islice, product
from pathlib import Path

from benchmarks.report import Figure, at_most

_SYLLABLES = "ka lo mir ten vu sha po ril den fa gor bi nul ze tro"
_WORDS = ["".join(parts) for parts in islice(product(_SYLLABLES.split(), repeat=4), 0, None, 2)]
_COMMONNESS = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))
_FRAMES = (
    "{who} visited the {0} {1} with a {2} and enjoyed the {3} {4}.",
    "{who} is working on a {0} {1} for the {2} of {3}.",
    "{who} bought {number} {0} {1} at the {2} on 3 March.",
    "{who} likes {0}, {1} and {2}.",
    "The {0} {1} of the {2} is {3}.",
    "The {0} budget for the {1} is ${number}.",
    "{who} asked the {0} about the {1} {2} in the {3}, and got a {4}.",
    "{who} keeps a {0} {1} in the {2}.",
    "{who} does not use the {0} {1} for {2}.",
    "The {0} {1} was increased to {number} after the {2}.",
)
_CLAIMS_A_SUBJECT = 100


def write_claims(path: Path, count: int, subjects: int) -> None:
    """Invented words as common as real ones are, in ten sentence frames, of which two deny or update."""
    chance = random.Random(1)
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["claim", "source", "date", "entities"])
        for place in range(count):
            who = _WORDS[-1 - chance.randrange(subjects)].title()
            words = chance.choices(_WORDS, cum_weights=_COMMONNESS, k=5)
            text = chance.choice(_FRAMES).format(*words, who=who, number=chance.randrange(2, 900))
            table.writerow([text, f"Chat {place // 50}", f"2025-{1 + place * 12 // count:02}-01", who])


def figures(few: int, many: int) -> Iterator[Figure]:
    for shape, subjects in ((f"{_CLAIMS_A_SUBJECT} claims a subject", None), ("one subject", 1)):
        _, small, _ = _seconds(few, subjects or few // _CLAIMS_A_SUBJECT)
        importing, large, again = _seconds(many, subjects or many // _CLAIMS_A_SUBJECT)
        yield at_most(f"Scan of {many:,} claims against their import, {shape}", large, importing, 5)
        yield at_most(f"The same against a scan of {few:,}", large, small, 1.3 * many / few)
        yield at_most("The same with nothing new, against the first scan", again, large, 0.05)


def _seconds(count: int, subjects: int) -> tuple[float, float, float]:
    """Of an import, a first scan and a second."""
    with tempfile.TemporaryDirectory() as home:
        table, case = Path(home, "claims.csv"), Path(home, "case.engram")
        write_claims(table, count, subjects)
        return _run(home, "import", case, table), _run(home, "scan", case), _run(home, "scan", case)


def _run(home: str, *words: str | Path) -> float:
    before = os.times()
    command = [sys.executable, "-m", "engramscope", *words]
    subprocess.run(
        command, env={**os.environ, "ENGRAMSCOPE_HOME": home}, stdout=subprocess.DEVNULL, check=True
    )
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system
