"""Suggests which side of a dispute is likely right. docs/ratings.md gives the measured accuracy.

Each independent group of sources casts one vote, weighted by the log-odds that its best member is right.
Unsettled disputes never raise a weight, because sources that copy one another would vouch for each other.
The constants were tuned on flight times (Li, Dong, Lyons, Meng and Srivastava, PVLDB 2012), so that data
cannot judge them.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np

from engramscope.analysis.disputes import Dispute, direct_rivals, settled_disputes, verdict_groups
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.ratings import DEFAULT_DIGIT, DOUBTFUL_DIGIT, IMPROBABLE_DIGIT
from engramscope.analysis.track_records import Tally, TrackRecord, TrackRecords, Witness, agent_of, witness_of
from engramscope.memory.rating import UNJUDGED
from engramscope.memory.vocabulary import LinkType, Status
from engramscope.memory.wording import counted, quoted

PRIOR_ACCURACY = (0.95, 0.87, 0.76, 0.6, 0.45, 0.72)
"""With no track record, a source of each letter is taken to be right this often. F still has a vote."""
PRIOR_WEIGHT = 4.0
"""The letter counts as this many verdicts."""
AGENT_PRIOR_WEIGHT = 4.0
WAYS_TO_BE_WRONG = 2.0
"""Agreeing on a falsehood is less likely than agreeing on the truth, since there are several falsehoods."""
CONTESTED_PENALTY, DIGIT_STEP, VERDICT_WEIGHT = 0.7, 0.35, 3.0
USUAL_SHARPNESS, SHARPNESS_SPREAD = 0.8, 0.7
DISPUTES_TO_ONE_WITHOUT_TRUTH = 20
"""Until an analyst finds more, one dispute in this many is taken to have no true side."""
MOST_REPLAYED = 400
VOTES_WORTH_MENTIONING = 0.5
FEWEST_DISSENTS = 5
MOST_COMPARED = 200
"""Only the most frequent dissenters are compared, which bounds the pairs however many sources there are."""
LEAST_OVERLAP = 0.25
"""A smaller overlap costs nothing, since honest sources overlap a little too."""
STRICTNESS = 4
"""An overlap is raised to this power, so that only near copies lose much of their vote."""


@dataclass(frozen=True)
class Suggestion:
    winner: int
    runner_up: int
    """The reasons call this side "the next side"."""
    confidence: float
    reasons: list[str]
    doubted_grade: str
    """This is the winner's rating if its digit is doubtful or improbable, and otherwise ""."""

    def place(self, side: int) -> int:
        return {self.winner: 0, self.runner_up: 1}.get(side, 2)

    @property
    def judgement(self) -> str:
        """States the winner's chance, and explains a poor rating that would seem to contradict it."""
        chance = f"Side 1 is {self.confidence:.0%} likely to be right."
        why = "for now, as every side counts as doubtful until the verdict"
        return f"{chance} It is rated {self.doubted_grade} {why}." if self.doubted_grade else chance


class Adviser:
    def __init__(self, rated: RatedGraph) -> None:
        self._rated, self._graph = rated, rated.graph
        self.records = TrackRecords(rated)
        self._dissent = SharedDissent(rated)
        self._usual_weight = cache(self._fresh_weight)
        self._groups = cache(rated.independence.witnesses)
        self._witness = cache(partial(witness_of, rated.graph))

    def suggest(self, dispute: Dispute) -> Suggestion:
        scores = {claim: round(self._score(claim), 9) for claim in dispute.claims}
        winner = min(dispute.claims, key=lambda claim: (-scores[claim], self._learned(claim)))
        # A verdict touches only the claims that the winner contradicts; the others may agree with it.
        rivals = sorted(direct_rivals(self._graph, dispute, winner), key=lambda claim: -scores[claim])
        sides = [winner, *rivals]
        sharpness = self._sharpness / self._lead_divisor(sides)
        chances = _chances(np.array([scores[claim] for claim in sides]), sharpness)
        reasons = self._reasons(winner, rivals[0], is_tie=scores[winner] == scores[rivals[0]])
        confidence = round(float(chances[0]) * (1 - self._chance_all_wrong), 3)
        is_doubted = self._rated.ratings.digit[winner] in (DOUBTFUL_DIGIT, IMPROBABLE_DIGIT)
        return Suggestion(
            winner, rivals[0], confidence, reasons, self._rated.grade(winner) if is_doubted else ""
        )

    def _fresh_weight(self, source: int, without: Tally | None = None) -> float:
        """Weighs a source by how often it is right, from its letter, its agent's record and then its own."""
        graph = self._graph
        own = self.records.of(self._witness(source), without)
        agent = self.records.of(agent_of(graph, source), without)
        others = TrackRecord(max(0, agent.won - own.won), max(0, agent.lost - own.lost))
        prior = PRIOR_ACCURACY[self._rated.ratings.letter[source] - 1]
        # The agent's record moves the letter's odds, so that an A and an E through one agent stay apart.
        usual = PRIOR_ACCURACY[-1]
        moved = _log_odds(prior) + _log_odds(_smoothed(others, usual, AGENT_PRIOR_WEIGHT)) - _log_odds(usual)
        accuracy = _smoothed(own, 1 / (1 + math.exp(-moved)), PRIOR_WEIGHT)
        return _log_odds(accuracy) + math.log(WAYS_TO_BE_WRONG)

    def _weight(self, source: int, without: Tally | None) -> float:
        return self._usual_weight(source) if without is None else self._fresh_weight(source, without)

    def _score(self, claim: int, without: Tally | None = None) -> float:
        votes = self._votes(claim, without)
        discounts = self._discounts(votes, without)
        total = sum(weight * (1 - discounts.get(who, 0)) for who, weight in votes.items())
        return total + self._own_score(claim, is_replay=without is not None)

    def _votes(self, claim: int, without: Tally | None) -> dict[Witness, float]:
        """Returns one weighted vote for each independent group of sources, cast by its best member."""
        best = (
            max((self._weight(source, without), source) for source in group) for group in self._groups(claim)
        )
        return {self._witness(source): weight for weight, source in best}

    def _discounts(self, witnesses: Iterable[Witness], without: Tally | None) -> dict[Witness, float]:
        """Returns the share of its vote that each suspected copier loses.

        The share shrinks as a track record grows, since the record already holds the copied mistakes.
        """
        return {
            who: discount * PRIOR_WEIGHT / (PRIOR_WEIGHT + self.records.of(who, without).total)
            for who, discount in self._dissent.discounts(witnesses).items()
        }

    def _lead_divisor(self, claims: Sequence[int]) -> float:
        """Returns the divisor of a lead. It grows with the witnesses, as some of them copy unnoticed."""
        return math.sqrt(max(1, sum(len(self._groups(claim)) for claim in claims) / 2))

    def _learned(self, claim: int) -> float:
        """Returns when the claim was learned. A tie goes to the older, as the newer broke the agreement."""
        learned = float(self._graph.nodes.learned[claim])
        return math.inf if math.isnan(learned) else learned

    def _own_score(self, claim: int, *, is_replay: bool) -> float:
        """Scores the claim apart from its votes: by its recorded digit, earlier verdicts and status."""
        recorded = int(self._rated.ratings.recorded[claim])
        score = 0 if recorded == UNJUDGED else DIGIT_STEP * (DEFAULT_DIGIT - recorded)
        if is_replay:
            return score
        if claim in self.records.judged:
            score += VERDICT_WEIGHT if self.records.judged[claim] else -VERDICT_WEIGHT
        return score - CONTESTED_PENALTY * (self._graph.status(claim) is Status.CONTESTED)

    @cached_property
    def _chance_all_wrong(self) -> float:
        """Estimates the chance that no side is true, which no lead of one side over another rules out.

        Verdicts never bring it below its start, since the disputes with no true side tend to be left open.
        """
        settled, withdrawn = settled_disputes(self._graph), self._graph.withdrawn
        all_wrong = sum(all(withdrawn[claim] for claim in each.claims) for each in settled)
        usual = DISPUTES_TO_ONE_WITHOUT_TRUTH
        return max(1 / usual, (1 + all_wrong) / (usual + len(settled)))

    @cached_property
    def _sharpness(self) -> float:
        """Fits how far to trust a lead, by replaying each verdict as if it had not been given."""
        candidates = USUAL_SHARPNESS * np.exp(np.linspace(-2.5, 2.5, 41))
        fit = -0.5 * (np.log(candidates / USUAL_SHARPNESS) / SHARPNESS_SPREAD) ** 2
        for settled in verdict_groups(self._graph)[:MOST_REPLAYED]:
            winners = [place for place, claim in enumerate(settled.claims) if self.records.judged.get(claim)]
            if len(winners) == 1:
                without = self.records.tally(settled.claims)
                scores = np.array([self._score(claim, without) for claim in settled.claims])
                chances = _chances(scores, candidates[:, None] / self._lead_divisor(settled.claims))
                fit += np.log(chances[:, winners[0]] + 1e-3)
        return float(candidates[fit.argmax()])

    def _reasons(self, winner: int, rival: int, *, is_tie: bool) -> list[str]:
        if is_tie:
            came_first = self._learned(winner) < self._learned(rival)
            choice = "only the claim that came first" if came_first else "an arbitrary choice"
            return [f"The evidence is even, so this is {choice}."]
        mine, theirs = (self._rated.ratings.independent[claim] for claim in (winner, rival))
        reasons = [f"It has {counted(mine, 'independent source')}, and the next side has {theirs:,}."]
        reasons += filter(
            None, [self._best_source("Its", winner), self._best_source("The next side's", rival)]
        )
        if self._rated.ratings.sources[rival] > theirs:
            reasons.append("Some of the next side's sources only echo one another.")
        if sum(self._discounts(self._votes(rival, None), None).values()) >= VOTES_WORTH_MENTIONING:
            reasons.append("The next side's sources often dissent together, so they may copy one another.")
        if self._graph.status(rival) is Status.CONTESTED:
            reasons.append("The next side is contested.")
        if self.records.judged.get(winner) or self.records.judged.get(rival) is False:
            reasons.append("An earlier verdict on these claims points the same way.")
        if not self.records.judged:
            reasons.append("There are no verdicts yet, so no source has a track record.")
        return reasons

    def _best_source(self, whose: str, claim: int) -> str | None:
        graph = self._graph
        sources = [source for group in self._groups(claim) for source in group]
        if not sources:
            return None
        best = max(sources, key=lambda source: (self._weight(source, None), graph.key(source)))
        own, agent = self.records.of(self._witness(best)), self.records.of(agent_of(graph, best))
        record = f" and was {_in_verdicts(own)}" if own.total else ""
        if agent.total and not own.total:
            record = f"; its agent, {graph.nodes.agent[best]}, was {_in_verdicts(agent)}"
        which = "best source" if len(sources) > 1 else "source"
        return f"{whose} {which}, {quoted(graph.text(best))}, is rated {self._rated.grade(best)}{record}."


def _in_verdicts(record: TrackRecord) -> str:
    return f"right in {record.won:,} of {counted(record.total, 'verdict')}"


def _smoothed(record: TrackRecord, prior: float, weight: float) -> float:
    return (record.won + weight * prior) / (record.total + weight)


def _log_odds(chance: float) -> float:
    return math.log(chance / (1 - chance))


def _chances(scores: np.ndarray, sharpness: float | np.ndarray) -> np.ndarray:
    odds = np.exp((scores - scores.max()) * sharpness)
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


class SharedDissent:
    """Finds sources that keep taking the same minority sides, which suggests copying that nobody cites."""

    def __init__(self, rated: RatedGraph) -> None:
        dissents = _dissents(rated)
        compared = Counter({who: len(own) for who, own in dissents.items() if len(own) >= FEWEST_DISSENTS})
        chosen = [who for who, _ in compared.most_common(MOST_COMPARED)]
        self._likeness = _likeness([dissents[who] for who in chosen])
        has_copies = np.count_nonzero(self._likeness, axis=1) > 1
        self._places = {who: place for place, who in enumerate(chosen) if has_copies[place]}

    def discounts(self, witnesses: Iterable[Witness]) -> dict[Witness, float]:
        """Returns the share of its vote that each suspect on one side loses. Exact copies share a vote."""
        suspects = [who for who in witnesses if who in self._places]
        if len(suspects) < 2:
            return {}
        places = [self._places[who] for who in suspects]
        copies = self._likeness[places][:, places].sum(axis=1)
        return dict(zip(suspects, (1 - 1 / copies).tolist(), strict=True))


def _dissents(rated: RatedGraph) -> dict[Witness, set[int]]:
    """Maps each witness to those of its claims that a claim with more sources contradicts."""
    graph, sources = rated.graph, rated.ratings.sources
    start, end = graph.ends(graph.typed(LinkType.CONTRADICTS))
    lead = sources[start] - sources[end]
    outnumbered = graph.mask(start[lead < 0]) | graph.mask(end[lead > 0])
    links = graph.typed(LinkType.SOURCED_FROM)
    found = defaultdict(set)
    for claim, source in graph.pairs(links[outnumbered[graph.links.start[links]]]):
        found[witness_of(graph, source)].add(claim)
    return found


def _likeness(dissents: list[set[int]]) -> np.ndarray:
    likeness = np.eye(len(dissents))
    for place, mine in enumerate(dissents):
        for other, theirs in enumerate(dissents[:place]):
            shared = len(mine & theirs)
            # The extra term keeps a short run of agreement from proving much.
            overlap = shared / (len(mine) + len(theirs) - shared + FEWEST_DISSENTS)
            if overlap >= LEAST_OVERLAP:
                likeness[place, other] = likeness[other, place] = overlap**STRICTNESS
    return likeness
