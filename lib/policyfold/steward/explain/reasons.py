"""Works out what decided that records are together or apart."""

from dataclasses import dataclass, field

import pandas as pd
import pyarrow as pa

from policyfold.clustering.constraints import Override, is_named
from policyfold.clustering.distinct import content_hashes
from policyfold.clustering.one_table import cluster_table
from policyfold.fields.raw_values import from_rows
from policyfold.scoring.hypotheses import HYPOTHESES
from policyfold.scoring.model import Model
from policyfold.steward.explain.breakdown import ScoreBreakdown, compare


@dataclass(frozen=True)
class Reason:
    decided_by: str
    sentence: str
    comparisons: list[ScoreBreakdown] = field(default_factory=list)


@dataclass(frozen=True)
class Case:
    """`members` are the records of the groups in question, by id. `applied` are the overrides on them."""

    model: Model
    members: pd.DataFrame
    applied: list[Override]

    def group_of(self, record_id: str) -> pd.DataFrame:
        return self.members[self.members["group_id"] == self.members.at[record_id, "group_id"]]

    def for_one(self, record_id: str) -> Reason:
        """Say what holds a record in its group."""
        if len(self.group_of(record_id)) == 1:
            return Reason("alone", "No other record is in its group.")
        membership = self._against_the_rest(record_id)
        if not membership.passes and (overrides := self._overrides("same")):
            return Reason("override", f"An override holds it there: {described(overrides[0])}.", [membership])
        if membership.passes:
            return Reason("score", "Its score against the rest of the group holds it there.", [membership])
        return Reason("group", "It is there through records that joined the group with it.", [membership])

    def for_together(self, one: str, other: str) -> Reason:
        """Say what put two records in one group."""
        pair = self._between(one, other)
        overrides = self._overrides("same")
        named = [decision for decision in overrides if set(decision.pair) == {one, other}]
        if named or (overrides and not self._together_without_overrides(one, other)):
            deciding = (named or overrides)[0]
            return Reason("override", f"An override decided it: {described(deciding)}.", [pair])
        if pair.passes:
            return Reason("score", "Their score reaches the threshold.", [pair])
        membership = [self._against_the_rest(record_id) for record_id in (one, other)]
        sentence = "The two alone fall short, but the rest of the group holds each."
        return Reason("group", sentence, [pair, *membership])

    def for_apart(self, one: str, other: str, *, met: bool, same_component: bool) -> Reason:
        """Say what kept two records apart. `met` is whether their groups share a leader or a blocking key."""
        comparisons = [self._between(one, other)]
        if len(self.members) > 2:
            left, right = self.group_of(one), self.group_of(other)
            names = [f"Group {side['group_id'].iloc[0]}" for side in (left, right)]
            comparisons.insert(0, compare(self.model, left, right, names))
        if overrides := self._overrides("different"):
            return Reason("override", f"An override decided it: {described(overrides[0])}.", comparisons)
        decisive = comparisons[0]
        decided_by, sentence = (
            _apart_despite_score(met, same_component) if decisive.passes else _below_threshold(decisive)
        )
        also = "" if met or decisive.passes else " They never met in a block, either."
        return Reason(decided_by, sentence + also, comparisons)

    def _between(self, one: str, other: str) -> ScoreBreakdown:
        return compare(self.model, self.members.loc[[one]], self.members.loc[[other]], [one, other])

    def _against_the_rest(self, record_id: str) -> ScoreBreakdown:
        """Score as `membership` does: a record and its copies against the others, or else each other."""
        group, names = self.group_of(record_id), [record_id, "the rest of its group"]
        ids, cleaned = pa.array(group["record_id"]), pa.array(group["cleaned"])
        records = self.model.parse_without_fillers(cleaned)
        hashes = content_hashes(ids, cleaned, records, self.model.scorer, is_named(ids, self.applied))
        is_copy = hashes == hashes[group.index == record_id]
        if is_copy.all():
            return compare(self.model, group, group, names)
        return compare(self.model, group[is_copy], group[~is_copy], names, is_member=True)

    def _overrides(self, word: str) -> list[Override]:
        among_members = (one for one in self.applied if set(one.pair) <= set(self.members.index))
        return [decision for decision in among_members if decision.decision == word]

    def _together_without_overrides(self, one: str, other: str) -> bool:
        """Say whether the group's records, grouped again with no override, would put the two together."""
        columns = {name: self.members[name].tolist() for name in ("record_id", "source", "cleaned")}
        raw = from_rows(self.members["raw"].tolist(), self.model.raw_schema)
        grouped, _ = cluster_table(pa.table(columns | {"raw": raw}), self.model)
        label = dict(zip(grouped["record_id"].to_pylist(), grouped["first_id"].to_pylist(), strict=True))
        return bool(label[one] == label[other])


def described(decision: Override) -> str:
    """Word an override, as in "P01 and P02 are the same"."""
    return f"{' and '.join(decision.pair)} are {'the same' if decision.decision == 'same' else 'different'}"


def _below_threshold(decisive: ScoreBreakdown) -> tuple[str, str]:
    levels = {line.field: line.grade for line in decisive.fields}
    if levels.get("party_type") == "different":
        return "party type", "A person, a trust and an organisation are never one client."
    if levels.get("policy_role") == "equal":
        return "same policy", "They are two parties to one policy, and nothing else outweighs that."
    if decisive.total is None:
        return "too little in common", "They have too few fields in common to be judged."
    if decisive.rival:
        likely = HYPOTHESES[decisive.rival].description
        return "relative", f"They agree too well for chance, but could be {likely}."
    return "score", "Their score is below the threshold."


def _apart_despite_score(met: bool, same_component: bool) -> tuple[str, str]:
    if not met:
        return "never met", "Their score would do, but they never met in a block."
    if same_component:
        return "fits two clients", "Their score would do, but one of them fits another client about as well."
    return "not linked", (
        "Their score would do and they share a key, but they were not judged together: the block or the "
        "connected component was too large, or the parts of the groups that met were too unlike."
    )
