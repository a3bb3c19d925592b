"""Settles a table that holds whole neighbourhoods, and describes the groups that come of it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policyfold.arrays import (
    Flags,
    Floats,
    Ints,
    Strings,
    as_array,
    first_of_each,
    flags,
    integers,
)
from policyfold.clustering.assignment import Assignment, Pairs
from policyfold.clustering.centroid import centroids
from policyfold.clustering.constraints import Overrides, rows_of
from policyfold.clustering.distinct import DistinctRecords, id_ranks
from policyfold.clustering.golden import golden_records
from policyfold.clustering.refinement import Constraints, refine
from policyfold.clustering.review import REASONS, ReviewCases, find_review_cases
from policyfold.fields.profiles import Profiles
from policyfold.scoring.model import Model

_SPENT_COLUMNS = ("node", "leader", "loose", "links")


def refine_table(table: pa.Table, model: Model, overrides: Overrides) -> pa.Table:
    """Takes the block pass's columns, `neighbourhood`, and `links` on each leader's row."""
    ids, records = as_array(table["record_id"]), model.records(as_array(table["cleaned"]))
    id_rank = id_ranks(ids)
    units = DistinctRecords.of(integers(table["node"]), id_rank, records)
    neighbourhood, loose = integers(table["neighbourhood"])[units.record], flags(table["loose"])[units.record]
    origin, links = _units_named(as_array(table["leader"]).take(units.record), units), _links(table, units)
    same, different = (
        _as_units(rows_of(pairs, ids), units) for pairs in (overrides.same, overrides.different)
    )
    assignment, bounds = Assignment(units.profiles, origin, model.scorer), Constraints(same, different)
    apart = refine(assignment, links, neighbourhood, loose, bounds)

    centroid, held = _centroids(assignment, units), _held(assignment, units)
    group, record_centroid = assignment.group[units.of_record], units.record[centroid[units.of_record]]
    is_centroid = record_centroid == np.arange(len(ids))
    score = np.round(model.scorer.stored(held), 6)
    size = np.bincount(group)
    first = np.zeros(len(units), np.int64)
    first[np.unique(group)] = first_of_each(group, id_rank)
    doubts = find_review_cases(assignment, centroid, held, apart, bounds, model.layout)
    added = {
        "first_id": ids.take(first[group]),
        "is_centroid": is_centroid,
        "score": score[units.of_record],
        "size": size[group],
        "centroid_id": ids.take(record_centroid),
        "cohesion": np.round(np.bincount(assignment.group, score * units.copies)[group] / size[group], 6),
        "golden": _golden(
            as_array(table["typed"]), records, group, units.of_record, id_rank, is_centroid, model
        ),
        **_doubt_columns(doubts, units, ids, first[assignment.group], model),
    }
    return pa.table({name: table[name] for name in table.column_names if name not in _SPENT_COLUMNS} | added)


def _units_named(nodes: pa.Array, units: DistinctRecords) -> Ints:
    return integers(pc.index_in(nodes, value_set=pa.array(units.node)))


def _links(table: pa.Table, units: DistinctRecords) -> Pairs:
    links = as_array(table["links"])
    return units.of_record[integers(pc.list_parent_indices(links))], _units_named(links.flatten(), units)


def _as_units(rows: Pairs, units: DistinctRecords) -> Pairs:
    return units.of_record[rows[0]], units.of_record[rows[1]]


def _centroids(assignment: Assignment, units: DistinctRecords) -> Ints:
    """By unit. A group that is as the block pass left it keeps its centroid."""
    group, origin = assignment.group, assignment.origin
    sizes = np.bincount(group, minlength=len(units))[group], np.bincount(origin, minlength=len(units))[origin]
    members = np.flatnonzero(np.isin(group, group[(sizes[0] != sizes[1]) | (origin != origin[group])]))
    centroid = origin.copy()
    chosen = centroids(units.profiles, members, group[members], units.copies[members], assignment.scorer)
    centroid[group[chosen]] = chosen
    return centroid[group]


def _held(assignment: Assignment, units: DistinctRecords) -> Floats:
    """Each unit's score against the rest of its group, or against its copies; certainty for a lone record."""
    held, company = np.full(len(units), np.inf), assignment.in_company()
    held[company] = assignment.membership_scores(np.flatnonzero(company))
    copied = np.flatnonzero(~company & (units.copies > 1))
    held[copied] = assignment.scorer.score_within(units.profiles, copied, copied)
    return held


def _golden(
    typed: Strings,
    records: Profiles,
    group: Ints,
    unit: Ints,
    id_rank: Ints,
    is_centroid: Flags,
    model: Model,
) -> Strings:
    """On centroids' rows."""
    source = np.arange(len(group))
    rows = np.flatnonzero(np.bincount(group)[group] > 1)
    if len(rows):
        rows = rows[np.lexsort((id_rank[rows], unit[rows], ~is_centroid[rows], group[rows]))]
        merged = golden_records(typed.take(rows), records.take(rows), group[rows], model.layout)
        source[rows[is_centroid[rows]]] = len(group) + np.arange(len(merged))
        typed = pa.concat_arrays([typed, merged])
    return typed.take(pa.array(source, mask=~is_centroid))


def _doubt_columns(
    doubts: ReviewCases, units: DistinctRecords, ids: Strings, first: Ints, model: Model
) -> dict[str, pa.Array]:
    case = np.full(len(ids), -1)
    case[units.record[doubts.unit]] = np.arange(len(doubts.unit))
    columns = {
        "doubt_id": ids.take(units.record[doubts.other]),
        "doubt_first_id": ids.take(first[doubts.other]),
        "doubt_score": pa.array(np.round(model.scorer.stored(doubts.score), 6)),
        "doubt_reason": pa.array(REASONS).take(doubts.reason),
        "doubt": pa.array(np.round(doubts.doubt, 6)),
    }
    return {name: column.take(pa.array(case, mask=case < 0)) for name, column in columns.items()}
