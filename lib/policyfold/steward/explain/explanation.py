"""Why a record is in its group, and why two records are together or apart."""

from dataclasses import dataclass, replace

import pandas as pd

from policyfold.clustering.decisions import Decision
from policyfold.config.errors import RefusedError, mask_ssns
from policyfold.spark.threads import thread_pool
from policyfold.steward.display import Section, Shown, score_text
from policyfold.steward.explain.breakdown import ScoreBreakdown
from policyfold.steward.explain.reasons import Case, Reason, described
from policyfold.steward.masking import masked_record
from policyfold.steward.snapshot import MOST_MEMBERS, Snapshot, among, fetch, last_snapshot
from policyfold.tables.output import Address
from policyfold.tables.overrides import read_decisions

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
    """The evidence that holds one record in its group, or that puts two together or apart."""
    ids = list(dict.fromkeys(str(one) for one in (record_id, other_record_id) if one is not None))
    with last_snapshot(output) as snapshot, thread_pool() as pool:
        model, decided = pool.submit(lambda: snapshot.model), pool.submit(read_decisions, snapshot.out)
        applied, asked = pool.submit(_applied, snapshot), _asked(snapshot, ids)
        groups, places = list(dict.fromkeys(asked["group_id"])), set(asked["neighbourhood"])
        index = pool.submit(_index, snapshot, places) if len(groups) == 2 else None
        members = snapshot.members(groups, neighbourhoods=places, first=ids).set_index(
            "record_id", drop=False
        )
        binding = sorted(one for one in applied.result() if set(one.pair) <= set(members.index))
        case = Case(model.result(), members, binding)
        if index:
            met = _have_met(case, ids, index.result())
            reason = case.for_apart(ids[0], ids[1], met=met, same_component=len(places) == 1)
        else:
            reason = case.for_together(*ids) if len(ids) == 2 else case.for_one(*ids)
        return _explanation(case, ids, reason, _notes(members, decided.result(), applied.result()))


def _asked(snapshot: Snapshot, ids: list[str]) -> pd.DataFrame:
    """Each id's `group_id` and `neighbourhood`."""
    wanted = among("record_id", ids)
    placed = snapshot.read("membership").where(wanted).select("record_id", "group_id")
    state = snapshot.read("state_records").where(wanted).select("record_id", "neighbourhood")
    found = fetch(state.join(placed.hint("broadcast"), "record_id", "inner")).set_index("record_id")
    if unknown := [one for one in ids if one not in found.index]:
        raise RefusedError(f"{snapshot.out.address} has no record with the id {' or '.join(unknown)}.")
    return found.loc[ids]


def _applied(snapshot: Snapshot) -> set[Decision]:
    if "state_overrides" not in snapshot.run.versions:
        return set()
    return {Decision(*row) for row in snapshot.read("state_overrides").select(*Decision._fields).collect()}


def _index(snapshot: Snapshot, neighbourhoods: set[int]) -> dict[str, list[int]]:
    leaders = snapshot.read("state_records").where(among("neighbourhood", neighbourhoods))
    return {row[0]: row[1] for row in leaders.where("keys IS NOT NULL").select("leader_id", "keys").collect()}


def _have_met(case: Case, ids: list[str], index: dict[str, list[int]]) -> bool:
    """Whether the two groups hold records of one leader, or of leaders that share a key."""
    leaders = [set(case.group_of(record_id)["leader_id"]) for record_id in ids]
    keys = [{key for leader in side for key in index[leader]} for side in leaders]
    return bool(leaders[0] & leaders[1] or keys[0] & keys[1])


def _notes(members: pd.DataFrame, decided: set[Decision], applied: set[Decision]) -> list[str]:
    notes = [
        f"The next run {'applies' if one in decided else 'drops'} the override that {described(one)}."
        for one in sorted(decided ^ applied)
        if set(one.pair) & set(members.index)
    ]
    if members["size"].max() > MOST_MEMBERS:
        notes.append(f"Only {MOST_MEMBERS:,} records of a larger group were compared.")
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
        comparisons=[
            replace(one, left=mask_ssns(one.left), right=mask_ssns(one.right)) for one in reason.comparisons
        ],
    )


def _group(case: Case, record_id: str, asked: list[str]) -> Group:
    rows, columns = case.group_of(record_id).to_dict("records"), case.model.columns
    members = [
        Member(
            mask_ssns(row["record_id"]),
            row["is_centroid"],
            row["score"],
            masked_record(row["typed"], columns),
        )
        for place, row in enumerate(rows)
        if place < _MEMBERS_SHOWN or row["record_id"] in asked
    ]
    return Group(rows[0]["group_id"], members[0].record_id, rows[0]["size"], members)
