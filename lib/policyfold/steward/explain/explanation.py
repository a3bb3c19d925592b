"""Fetches the groups of the records in question, and puts the explanation together."""

from dataclasses import dataclass

import pandas as pd

from policyfold.clustering.constraints import Override
from policyfold.config.errors import RefusedError
from policyfold.config.masking import mask_ssns
from policyfold.spark.sql import fetch, is_in
from policyfold.spark.threads import thread_pool
from policyfold.steward.display import Section, Shown, score_text
from policyfold.steward.explain.breakdown import ScoreBreakdown
from policyfold.steward.explain.reasons import Case, Reason, described
from policyfold.steward.snapshot import MAX_MEMBERS, Snapshot, last_snapshot
from policyfold.tables.output import Address
from policyfold.tables.overrides import read_overrides

_MEMBERS_SHOWN = 12


@dataclass(frozen=True)
class Member:
    record_id: str
    is_centroid: bool
    score: float
    values: dict[str, str]


@dataclass(frozen=True)
class Group:
    group_id: int
    centroid_id: str
    size: int
    members: list[Member]

    def section(self) -> Section:
        rows = [[one.record_id, score_text(one.score), *one.values.values()] for one in self.members]
        size = f"{self.size:,} record{'s' * (self.size > 1)}"
        shown = f", of which {len(rows)} are shown" * (len(rows) < self.size)
        title = f"Group {self.group_id} has the centroid {self.centroid_id} and {size}{shown}."
        return Section([title], ["Record", "Score", *self.members[0].values], rows)


@dataclass(frozen=True, repr=False)
class Explanation(Shown):
    """`together` is None for one record. The first of `comparisons` is the one that `reason` speaks of."""

    record_ids: list[str]
    together: bool | None
    decided_by: str
    reason: str
    notes: list[str]
    groups: list[Group]
    comparisons: list[ScoreBreakdown]

    def sections(self) -> list[Section]:
        state = {None: "is in group", True: "are together, in group", False: "are apart, in groups"}
        groups = " and ".join(str(group.group_id) for group in self.groups)
        title = f"{' and '.join(self.record_ids)} {state[self.together]} {groups}."
        parts: list[ScoreBreakdown | Group] = [*self.comparisons, *self.groups]
        return [Section([title, self.reason, *self.notes]), *(part.section() for part in parts)]


def explain(output: Address, record_id: str, other_record_id: str | None = None) -> Explanation:
    """Say why a record is in its group, or why two records are together or apart.

    Args:
        output: The OUT of a finished run.
        record_id: The record to explain.
        other_record_id: A second record, to compare with the first.

    Returns:
        The reason, the scores field by field and the groups, with SSNs masked. It prints as tables.

    Raises:
        RefusedError: An id is unknown, or `output` holds no finished run.
    """
    ids = list(dict.fromkeys(str(one) for one in (record_id, other_record_id) if one is not None))
    with last_snapshot(output) as snapshot, thread_pool() as pool:
        model, decided = pool.submit(lambda: snapshot.model), pool.submit(read_overrides, snapshot.out)
        applied, asked = pool.submit(_applied, snapshot), _groups_of(snapshot, ids)
        groups, components = list(dict.fromkeys(asked["group_id"])), set(asked["component"])
        index = pool.submit(_index, snapshot, components) if len(groups) == 2 else None
        members = snapshot.members(groups, components=components, first=ids)
        members = members.set_index("record_id", drop=False)
        in_groups = sorted(one for one in applied.result() if set(one.pair) & set(members.index))
        case = Case(model.result(), members, in_groups)
        if index:
            met = _share_a_key(case, ids, index.result())
            reason = case.for_apart(ids[0], ids[1], met=met, same_component=len(components) == 1)
        else:
            reason = case.for_together(*ids) if len(ids) == 2 else case.for_one(*ids)
        return _explanation(case, ids, reason, _notes(members, decided.result(), applied.result()))


def _groups_of(snapshot: Snapshot, ids: list[str]) -> pd.DataFrame:
    """Return each id's `group_id` and `component`. Raises RefusedError for an unknown id."""
    wanted = is_in("record_id", ids)
    members = snapshot.read("membership").where(wanted).select("record_id", "group_id")
    state = snapshot.read("state_records").where(wanted).select("record_id", "component")
    found = fetch(state.join(members.hint("broadcast"), "record_id", "inner")).set_index("record_id")
    if unknown := [one for one in ids if one not in found.index]:
        raise RefusedError(f"{snapshot.out.address} has no record with the id {' or '.join(unknown)}.")
    return found.loc[ids]


def _applied(snapshot: Snapshot) -> frozenset[Override]:
    version = snapshot.run.versions.get("state_overrides")
    return frozenset() if version is None else read_overrides(snapshot.out, "state_overrides", version)


def _index(snapshot: Snapshot, components: set[int]) -> dict[str, list[int]]:
    leaders = snapshot.read("state_records").where(is_in("component", components))
    return {row[0]: row[1] for row in leaders.where("keys IS NOT NULL").select("leader_id", "keys").collect()}


def _share_a_key(case: Case, ids: list[str], index: dict[str, list[int]]) -> bool:
    """Say whether the two groups hold records of one leader, or of leaders that share a key."""
    leaders = [set(case.group_of(record_id)["leader_id"]) for record_id in ids]
    keys = [{key for leader in side for key in index[leader]} for side in leaders]
    return bool(leaders[0] & leaders[1] or keys[0] & keys[1])


def _notes(members: pd.DataFrame, decided: frozenset[Override], applied: frozenset[Override]) -> list[str]:
    notes = [
        f"The next run {'applies' if one in decided else 'drops'} the override that {described(one)}."
        for one in sorted(decided ^ applied)
        if set(one.pair) & set(members.index)
    ]
    if members["size"].max() > MAX_MEMBERS:
        notes.append(f"Only {MAX_MEMBERS:,} records of a larger group were compared.")
    return notes


def _explanation(case: Case, ids: list[str], reason: Reason, notes: list[str]) -> Explanation:
    groups = list({group.group_id: group for group in (_group(case, one, ids) for one in ids)}.values())
    return Explanation(
        record_ids=[mask_ssns(one) for one in ids],
        together=None if len(ids) == 1 else len(groups) == 1,
        decided_by=reason.decided_by,
        reason=mask_ssns(reason.sentence),
        notes=[mask_ssns(note) for note in notes],
        groups=groups,
        comparisons=reason.comparisons,
    )


def _group(case: Case, record_id: str, asked: list[str]) -> Group:
    rows, members = case.group_of(record_id).to_dict("records"), []
    for place, row in enumerate(rows):
        if place < _MEMBERS_SHOWN or row["record_id"] in asked:
            values = case.model.raw_schema.shown(row["raw"])
            members.append(Member(mask_ssns(row["record_id"]), row["is_centroid"], row["score"], values))
    return Group(rows[0]["group_id"], members[0].record_id, rows[0]["size"], members)
