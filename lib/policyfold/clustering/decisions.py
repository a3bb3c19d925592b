"""A steward's decisions, and whether they can all hold."""

from collections import defaultdict, deque
from collections.abc import Collection
from typing import NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from policyfold.config.errors import RefusedError

DECISIONS = ("same", "different")


class Decision(NamedTuple):
    """The smaller id comes first, so that a pair has one spelling."""

    record_id: str
    other_record_id: str
    decision: str

    @property
    def pair(self) -> tuple[str, str]:
        return self.record_id, self.other_record_id


def named_records(decisions: Collection[Decision]) -> set[str]:
    return {record for decision in decisions for record in decision.pair}


def pairs(decisions: Collection[Decision], decided: str) -> tuple[tuple[str, str], ...]:
    return tuple(sorted(decision.pair for decision in decisions if decision.decision == decided))


def refuse_contradictions(decisions: Collection[Decision]) -> None:
    same, linked = pairs(decisions, "same"), DisjointSet(named_records(decisions))
    for one, other in same:
        linked.merge(one, other)
    for one, other in pairs(decisions, "different"):
        if linked.connected(one, other):
            raise RefusedError(
                f"The overrides contradict each other: {one} and {other} are to be different, but also "
                f"the same ({' = '.join(_chain(same, one, other))}). "
                "Remove one with `policyfold override OUT clear ID ID`."
            )


def _chain(links: Collection[tuple[str, str]], start: str, end: str) -> list[str]:
    neighbours = defaultdict(list)
    for one, other in links:
        neighbours[one].append(other)
        neighbours[other].append(one)
    towards_end, queue = {end: end}, deque([end])
    while start not in towards_end:
        record = queue.popleft()
        fresh = [found for found in neighbours[record] if found not in towards_end]
        towards_end.update(dict.fromkeys(fresh, record))
        queue.extend(fresh)
    chain = [start]
    while chain[-1] != end:
        chain.append(towards_end[chain[-1]])
    return chain
