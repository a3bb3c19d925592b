"""Settling: merge the groups that are each other's best, set apart the records that do not hold, repeat.

It ends because every round merges two groups or rules a pair out, and a unit is set apart only once.
Neighbourhoods are settled side by side, and none affects another.
"""

from dataclasses import dataclass

import numpy as np

from policyfold.arrays import Flags, Ints, first_of_each, lookup, spans
from policyfold.clustering.assignment import Assignment, Pairs, ScoredPairs

_MAX_RIVALS = 4  # of one merge, the strongest


@dataclass(frozen=True)
class Constraints:
    """Stewards' decisions, as pairs of units."""

    same: Pairs
    different: Pairs


def refine(
    assignment: Assignment, links: Pairs, neighbourhood: Ints, loose: Flags, bounds: Constraints
) -> ScoredPairs:
    """Regroups `grouping`, and gives the scores of the candidates that stay apart.

    Most neighbourhoods are one firm group with nothing to settle, so the rounds run on the rest alone.
    """
    busy = np.flatnonzero(np.isin(neighbourhood, np.append(neighbourhood[links[0]], neighbourhood[loose])))
    place = np.full(assignment.size, -1)
    place[busy] = np.arange(len(busy))

    def among_busy(pairs: Pairs) -> Pairs:
        both = (place[pairs[0]] >= 0) & (place[pairs[1]] >= 0)
        return place[pairs[0][both]], place[pairs[1][both]]

    profiles, origin = assignment.profiles.take(busy), place[assignment.origin[busy]]
    part = Assignment(profiles, origin, assignment.scorer, among_busy(links))
    _loop(
        part,
        neighbourhood[busy],
        loose[busy],
        Constraints(among_busy(bounds.same), among_busy(bounds.different)),
    )
    labels = assignment.group.copy()
    labels[busy] = busy[part.group]
    assignment.regroup(labels)
    apart = part.scored_candidates(np.arange(part.size))
    return ScoredPairs(busy[apart.left], busy[apart.right], apart.scores)


def _loop(assignment: Assignment, neighbourhood: Ints, loose: Flags, bounds: Constraints) -> None:
    """`loose` units' groups are taken apart first."""
    assignment.set_apart(loose)
    unsettled, tried = np.ones(assignment.size, bool), np.zeros(assignment.size, bool)
    while unsettled.any():
        _merge(assignment, neighbourhood, unsettled, bounds)
        leaving = _misplaced(assignment, np.flatnonzero(unsettled & ~tried & assignment.in_company()))
        assignment.set_apart(leaving)
        tried |= leaving
        unsettled = np.isin(neighbourhood, neighbourhood[leaving])
    # Last, so that `same` binds the whole groups that the evidence gave.
    assignment.regroup(assignment.joined(*bounds.same))


def _merge(assignment: Assignment, neighbourhood: Ints, unsettled: Flags, bounds: Constraints) -> None:
    units, contested = np.flatnonzero(unsettled), np.zeros(0, np.int64)
    while len(units):
        pairs = assignment.scored_candidates(units)
        bound = assignment.joined(*bounds.same)
        pairs = pairs.where(~kept_apart(bound, pairs, bounds.different))
        open_pairs = (pairs.scores >= assignment.scorer.threshold) & ~np.isin(
            pairs.left << 32 | pairs.right, contested
        )
        best = _mutual_best(pairs.where(open_pairs), bound)
        rivalled = _rivalled(assignment, best, pairs)
        merging = best.where(~rivalled)
        assignment.regroup(assignment.joined(merging.left, merging.right))
        changed = np.append(merging.left, merging.right)
        contested = contested[~np.isin(contested >> 32, changed) & ~np.isin(contested & 0xFFFFFFFF, changed)]
        contested = np.append(contested, (best.left << 32 | best.right)[rivalled])
        units = units[np.isin(neighbourhood[units], neighbourhood[best.left])]


def kept_apart(label: Ints, pairs: ScoredPairs, different: Pairs) -> Flags:
    """Whether a merge would put together two units that a steward has told apart."""
    one, other = label[different[0]], label[different[1]]
    forbidden = np.sort(np.append(one << 32 | other, other << 32 | one))
    return lookup(forbidden, label[pairs.left] << 32 | label[pairs.right])[1]


def _mutual_best(pairs: ScoredPairs, bound: Ints) -> ScoredPairs:
    """Groups that `same` binds choose as one, so that two merges cannot together break a `different`."""
    group, _, scores = pairs.both_ways()
    pair = np.tile(np.arange(len(pairs.left)), 2)
    votes = np.bincount(pair[first_of_each(bound[group], -scores, pair)], minlength=len(pairs.left))
    return pairs.where(votes == np.where(bound[pairs.left] == bound[pairs.right], 1, 2))


def _rivalled(assignment: Assignment, best: ScoredPairs, pairs: ScoredPairs) -> Flags:
    """Whether one side fits a third group about as well, and that group cannot be the same client too."""
    scorer = assignment.scorer
    merge_of = np.full(assignment.size, -1)
    merge_of[best.left] = merge_of[best.right] = np.arange(len(best.left))
    group, rival, scores = pairs.both_ways()
    merge = merge_of[group]
    close = np.flatnonzero((merge >= 0) & (merge != merge_of[rival]))
    close = close[scores[close] > best.scores[merge[close]] - scorer.margin]
    close = close[np.lexsort((rival[close], -scores[close], merge[close]))]
    close = close[spans(np.bincount(merge[close]))[1] < _MAX_RIVALS]
    merge, count = merge[close], len(close)
    if not count:
        return np.zeros(len(best.left), bool)
    profiles, rows = assignment.profiles_of(
        np.concatenate([best.left[merge], best.right[merge], rival[close]])
    )
    merged = profiles.merge(rows[: 2 * count], np.tile(np.arange(count), 2), count)
    excluded = (
        scorer.score(merged, np.arange(count), profiles, rows[2 * count :]) < scorer.threshold - scorer.margin
    )
    return np.bincount(merge[excluded], minlength=len(best.left)) > 0


def _misplaced(assignment: Assignment, units: Ints) -> Flags:
    """Units that the rest of their group does not match, or that another group fits about as well."""
    scorer, held = assignment.scorer, np.zeros(assignment.size)
    held[units] = assignment.membership_scores(units)
    unit, other = assignment.candidates(units, units)
    unit, other = unit[other != assignment.group[unit]], other[other != assignment.group[unit]]
    profiles, rows = assignment.profiles_of(other)
    scores = scorer.score(assignment.profiles, unit, profiles, rows)
    leaving = np.zeros(assignment.size, bool)
    leaving[units] = held[units] < scorer.threshold
    leaving[unit[(scores >= scorer.threshold) & (scores > held[unit] - scorer.margin)]] = True
    return leaving
