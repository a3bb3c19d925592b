"""What decided that records are together or apart."""

from dataclasses import dataclass, field

import pandas as pd
import pyarrow as pa

from policyfold.clustering.constraints import Overrides
from policyfold.clustering.decisions import Decision
from policyfold.clustering.one_table import cluster_table
from policyfold.scoring.model import Model
from policyfold.steward.explain.breakdown import ScoreBreakdown, compare

_RELATIVES = {
    "housemate": "two people of one household",
    "twin": "twins",
    "namesake": "a parent and a child of the same name",
}


@dataclass(frozen=True)
class Reason:
    decided_by: str
    sentence: str
    comparisons: list[ScoreBreakdown] = field(default_factory=list)


@dataclass(frozen=True)
class Case:
    """`members` are the records of the groups in question, by id. `applied` are the overrides among them."""

    model: Model
    members: pd.DataFrame
    applied: list[Decision]

    def group_of(self, record_id: str) -> pd.DataFrame:
        return self.members[self.members["group_id"] == self.members.at[record_id, "group_id"]]

    def for_one(self, record_id: str) -> Reason:
        if len(self.group_of(record_id)) == 1:
            return Reason("alone", "No other record is in its group.")
        held = self._against_the_rest(record_id)
        if not held.passes and (bound := self._binding("same")):
            return Reason("override", f"An override holds it there: {described(bound[0])}.", [held])
        if held.passes:
            return Reason("score", "Its score against the rest of the group holds it there.", [held])
        return Reason("group", "It is there through records that joined the group with it.", [held])

    def for_together(self, one: str, other: str) -> Reason:
        pair = self._between(one, other)
        bound = self._binding("same")
        named = [decision for decision in bound if set(decision.pair) == {one, other}]
        if named or (bound and not self._together_unaided(one, other)):
            return Reason("override", f"An override decided it: {described((named or bound)[0])}.", [pair])
        if pair.passes:
            return Reason("score", "Their score reaches the threshold.", [pair])
        held = [self._against_the_rest(record_id) for record_id in (one, other)]
        return Reason(
            "group", "The two alone fall short, but the rest of the group holds each.", [pair, *held]
        )

    def for_apart(self, one: str, other: str, *, met: bool, same_component: bool) -> Reason:
        comparisons = [self._between(one, other)]
        if len(self.members) > 2:
            left, right = self.group_of(one), self.group_of(other)
            names = [f"Group {side['group_id'].iloc[0]}" for side in (left, right)]
            comparisons.insert(0, compare(self.model, left, right, names))
        if bound := self._binding("different"):
            return Reason("override", f"An override decided it: {described(bound[0])}.", comparisons)
        judged = comparisons[0]
        decided_by, sentence = _unjoined(met, same_component) if judged.passes else _short(judged)
        also = "" if met or judged.passes else " They never met in a block, either."
        return Reason(decided_by, sentence + also, comparisons)

    def _between(self, one: str, other: str) -> ScoreBreakdown:
        return compare(self.model, self.members.loc[[one]], self.members.loc[[other]], [one, other])

    def _against_the_rest(self, record_id: str) -> ScoreBreakdown:
        rest, names = self.group_of(record_id).drop(record_id), [record_id, "the rest of its group"]
        return compare(self.model, self.members.loc[[record_id]], rest, names)

    def _binding(self, word: str) -> list[Decision]:
        return [decision for decision in self.applied if decision.decision == word]

    def _together_unaided(self, one: str, other: str) -> bool:
        """Whether the group's records, grouped again with no override, would put the two together."""
        columns = {name: self.members[name].tolist() for name in ("record_id", "typed", "cleaned")}
        grouped = cluster_table(pa.table(columns), self.model, Overrides())
        label = dict(zip(grouped["record_id"].to_pylist(), grouped["first_id"].to_pylist(), strict=True))
        return bool(label[one] == label[other])


def described(decision: Decision) -> str:
    return f"{' and '.join(decision.pair)} are {'the same' if decision.decision == 'same' else 'different'}"


def _short(judged: ScoreBreakdown) -> tuple[str, str]:
    if judged.total is None:
        return "too little in common", "They have too few fields in common to be judged."
    if judged.rival:
        likely = _RELATIVES[judged.rival]
        return "relative", f"The relative rule decided it: they are no strangers, but could be {likely}."
    return "score", "Their score is below the threshold."


def _unjoined(met: bool, same_component: bool) -> tuple[str, str]:
    if not met:
        return "never met", "Their score would do, but they never met in a block."
    if same_component:
        return "fits two clients", "Their score would do, but one of them fits another client about as well."
    return "not linked", (
        "Their score would do and they share a key, but they were not judged together: the block or the "
        "neighbourhood was too large, or the parts of the groups that met were too unlike."
    )
