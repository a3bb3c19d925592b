"""The algorithm of refinement: merge groups that are each other's best, split misfits off, and repeat.

It ends because every round merges two groups or rules a pair out, and a record is split off only once.
Many connected components are refined in one batch, and none affects another.
"""

import numpy as np

from policyfold.arrays import Flags, Ints, Pairs, first_of_each, lookup, spans
from policyfold.clustering.assignment import Assignment, ScoredPairs
from policyfold.clustering.constraints import Constraints

_MAX_COMPETITORS = 4  # the strongest competing groups that are checked for one merge


def merge_and_split(
    assignment: Assignment, edges: Pairs, component: Ints, incoherent: Flags, constraints: Constraints
) -> ScoredPairs:
    """Refine `assignment` in place, and return the candidate pairs of groups that stay apart.

    `component` and `incoherent` have an entry for each distinct record.
    """
    # Most components are one coherent group with no edge, so the rounds run only on the others.
    active = np.flatnonzero(np.isin(component, np.append(component[edges[0]], component[incoherent])))
    index = np.full(assignment.size, -1)
    index[active] = np.arange(len(active))

    def among_active(pairs: Pairs) -> Pairs:
        both = (index[pairs[0]] >= 0) & (index[pairs[1]] >= 0)
        return index[pairs[0][both]], index[pairs[1][both]]

    profiles, leader = assignment.profiles.take(active), index[assignment.leader[active]]
    part = Assignment(profiles, leader, assignment.scorer, among_active(edges))
    part.split_off(incoherent[active])
    _run_rounds(part, component[active], constraints.map(among_active))
    labels = assignment.group.copy()
    labels[active] = active[part.group]
    assignment.regroup(labels)
    apart = part.scored_candidates(np.arange(part.size))
    return ScoredPairs(active[apart.left], active[apart.right], apart.scores)


def breaks_cannot_link(label: Ints, pairs: ScoredPairs, cannot_link: Pairs) -> Flags:
    """Flag the merges that would join two records that a steward has called different."""
    one, other = label[cannot_link[0]], label[cannot_link[1]]
    forbidden = np.sort(np.append(one << 32 | other, other << 32 | one))
    return lookup(forbidden, label[pairs.left] << 32 | label[pairs.right])[1]


def _run_rounds(assignment: Assignment, component: Ints, constraints: Constraints) -> None:
    pending, was_split_off = np.ones(assignment.size, bool), np.zeros(assignment.size, bool)
    while pending.any():
        _merge(assignment, component, np.flatnonzero(pending), constraints)
        misfits = _misfits(assignment, np.flatnonzero(pending & ~was_split_off & assignment.is_grouped()))
        assignment.split_off(misfits)
        was_split_off |= misfits
        pending = np.isin(component, component[misfits])
    # Must-link comes last, so that it joins the whole groups that the evidence gave.
    assignment.regroup(assignment.labels_if_merged(*constraints.must_link))


def _merge(assignment: Assignment, component: Ints, records: Ints, constraints: Constraints) -> None:
    """Merge mutual best matches until none is left. An ambiguous pair is skipped until either side grows."""
    skipped = np.zeros(0, np.int64)
    while len(records):
        pairs = assignment.scored_candidates(records)
        linked = assignment.labels_if_merged(*constraints.must_link)
        pairs = pairs.where(~breaks_cannot_link(linked, pairs, constraints.cannot_link))
        is_open = (pairs.scores >= assignment.scorer.threshold) & ~np.isin(pairs.packed(), skipped)
        best = _mutual_best(pairs.where(is_open), linked)
        is_ambiguous = _has_competitor(assignment, best, pairs)
        merging = best.where(~is_ambiguous)
        assignment.regroup(assignment.labels_if_merged(merging.left, merging.right))
        changed = np.append(merging.left, merging.right)
        skipped = skipped[~np.isin(skipped >> 32, changed) & ~np.isin(skipped & 0xFFFFFFFF, changed)]
        skipped = np.append(skipped, best.packed()[is_ambiguous])
        records = records[np.isin(component[records], component[best.left])]


def _mutual_best(pairs: ScoredPairs, linked: Ints) -> ScoredPairs:
    """Keep the pairs that are the best of both their groups.

    Groups under one must-link label choose as one, or two merges together could break a cannot-link.
    """
    group, _, scores = pairs.both_ways()
    pair = np.tile(np.arange(len(pairs.left)), 2)
    votes = np.bincount(pair[first_of_each(linked[group], -scores, pair)], minlength=len(pairs.left))
    return pairs.where(votes == np.where(linked[pairs.left] == linked[pairs.right], 1, 2))


def _has_competitor(assignment: Assignment, best: ScoredPairs, pairs: ScoredPairs) -> Flags:
    """Flag the merges in which one side fits a third group about as well, which cannot join them too."""
    scorer = assignment.scorer
    merge_of = np.full(assignment.size, -1)
    merge_of[best.left] = merge_of[best.right] = np.arange(len(best.left))
    group, third, scores = pairs.both_ways()
    merge = merge_of[group]
    close = np.flatnonzero((merge >= 0) & (merge != merge_of[third]))
    close = close[scores[close] > best.scores[merge[close]] - scorer.margin]
    close = close[np.lexsort((third[close], -scores[close], merge[close]))]
    close = close[spans(np.bincount(merge[close]))[1] < _MAX_COMPETITORS]
    merge, count = merge[close], len(close)
    if not count:
        return np.zeros(len(best.left), bool)
    trios = np.concatenate([best.left[merge], best.right[merge], third[close]])
    profiles, rows = assignment.profiles_of(trios)
    merged = profiles.merge(rows[: 2 * count], np.tile(np.arange(count), 2), count)
    with_third = scorer.score(merged, np.arange(count), profiles, rows[2 * count :])
    return np.bincount(merge[with_third < scorer.threshold - scorer.margin], minlength=len(best.left)) > 0


def _misfits(assignment: Assignment, records: Ints) -> Flags:
    """Flag those of `records` that do not match the rest of their group, or fit another about as well."""
    scorer, own_score = assignment.scorer, np.zeros(assignment.size)
    own_score[records] = assignment.membership_scores(records)
    record, other = assignment.candidates(records, records)
    is_other = other != assignment.group[record]
    record, other = record[is_other], other[is_other]
    scores = scorer.score(assignment.profiles, record, *assignment.profiles_of(other))
    misfits = np.zeros(assignment.size, bool)
    misfits[records] = own_score[records] < scorer.threshold
    misfits[record[(scores >= scorer.threshold) & (scores > own_score[record] - scorer.margin)]] = True
    return misfits
