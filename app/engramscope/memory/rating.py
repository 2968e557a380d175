"""The NATO (Admiralty) rating: a letter for the source's reliability, a digit for the claim's credibility."""

import re
from dataclasses import dataclass

LETTERS = "ABCDEF"
UNJUDGED = 6
"""This is the grade of both F and 6. Columns hold letters as grades too: A is 1."""

RELIABILITY_WORDS = (
    "completely reliable",
    "usually reliable",
    "fairly reliable",
    "not usually reliable",
    "unreliable",
    "reliability cannot be judged",
)
CREDIBILITY_WORDS = (
    "confirmed",
    "probably true",
    "possibly true",
    "doubtful",
    "improbable",
    "truth cannot be judged",
)
GRADE_COLOURS = ("#2f6fc4", "#6db9e0", "#ecd06f", "#f08c3a", "#c9362f", "#9aa1aa")
"""Letters and digits share these. Blue to red survives colour blindness, and unjudged is grey."""

_RATING = re.compile(r"\s*([A-F])\s*[-/]?\s*([1-6])\s*", re.IGNORECASE)
_GRADE_OF_LETTER = {letter: grade for grade, letter in enumerate(LETTERS, 1)}
_GRADE_OF_DIGIT = {spelling: digit for digit in range(1, 7) for spelling in (str(digit), f"{digit}.0")}


def letter_of(grade: int) -> str:
    return LETTERS[grade - 1]


def letter_grade(stored: object) -> int | None:
    return _GRADE_OF_LETTER.get(stored.strip().upper()) if isinstance(stored, str) else None


def digit_grade(stored: object) -> int | None:
    return _GRADE_OF_DIGIT.get(str(stored).strip())


@dataclass(frozen=True, slots=True)
class Rating:
    reliability: int
    credibility: int

    def __str__(self) -> str:
        return f"{self.letter}{self.credibility}"

    @property
    def letter(self) -> str:
        return letter_of(self.reliability)

    @property
    def words(self) -> str:
        if self.reliability == self.credibility == UNJUDGED:
            return "cannot be judged"
        return f"{RELIABILITY_WORDS[self.reliability - 1]}, {CREDIBILITY_WORDS[self.credibility - 1]}"

    def at_least(self, minimum: "Rating") -> bool:
        return self.reliability <= minimum.reliability and self.credibility <= minimum.credibility

    @staticmethod
    def parse(text: object) -> "Rating | None":
        match = _RATING.fullmatch(text) if isinstance(text, str) else None
        return Rating(_GRADE_OF_LETTER[match[1].upper()], int(match[2])) if match else None
