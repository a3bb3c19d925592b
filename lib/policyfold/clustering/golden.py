"""The golden record: for each column of `clients`, the best raw value among a group's records."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from policyfold.arrays import (
    Flags,
    Ints,
    Strings,
    as_array,
    hash_strings,
    integers,
    label_sizes,
    mix,
    run_lengths,
    run_starts,
)
from policyfold.clustering.golden_columns import golden_columns, offered_values
from policyfold.fields import text
from policyfold.fields.cleaning import find_parties
from policyfold.fields.comparison import TYPO
from policyfold.fields.kinds import KINDS
from policyfold.fields.kinds.addresses import ADDRESS_KINDS
from policyfold.fields.layout import Layout
from policyfold.fields.parties.split import NAME_KINDS
from policyfold.fields.profiles import FIELD_SEPARATOR, Profiles
from policyfold.fields.raw_values import unpack, value_of

_FILLER, _WHOLE = 1, 3  # a value's quality; a blank has 0, and a partial value 2
_LOWEST = np.iinfo(np.int64).min


def golden_records(
    table: pa.Table, records: Profiles, group: Ints, layout: Layout
) -> tuple[Strings, Strings]:
    """Return each group's golden record and its party type. docs/steward.md gives the rules.

    The table has `record_id`, `source` and `raw`, and is sorted by `group`, centroid first. A golden record
    is one string: the values of `golden_columns`, and then the id of the record that each came from, with
    FIELD_SEPARATOR between them. The centroid's id is left blank.
    """
    parties, sources = find_parties(unpack(table["raw"]), layout, only_first=True), as_array(table["source"])
    election = _Election(offered_values(parties, sources, layout), sources, records, group, layout)
    winners = election.winners(parties.is_person[election.starts])
    ids = text.blank(as_array(table["record_id"]), np.isin(np.arange(len(group)), election.starts))
    values = [election.values[name].take(rows) for name, rows in winners.items()]
    packed = pc.binary_join_element_wise(*values, *map(ids.take, winners.values()), FIELD_SEPARATOR)
    return packed, parties.party_type.take(election.starts)


class _Rating(NamedTuple):
    """One column's value in each record."""

    quality: Ints
    value_hash: Ints  # which its spellings share
    votes: Ints  # the records of its group that have the same
    field: int | None  # the index of the field that it was cleaned into


class _Election:
    """Chooses, for each group and column, the record whose value is published."""

    def __init__(
        self, values: dict[str, Strings], sources: Strings, records: Profiles, group: Ints, layout: Layout
    ) -> None:
        self.values, self._records, self._layout = values, records, layout
        self.starts, self._sizes = run_starts(group), run_lengths(group)
        self._group = np.repeat(np.arange(len(self.starts)), self._sizes)
        self._newness = integers(pc.rank(values["recency"], tiebreaker="dense"))
        self._precedence = np.full(len(group), _LOWEST + 1)
        for name, rules in layout.schema.sources.items():
            if rules.priority is not None:
                self._precedence[text.is_one_of(sources, [name])] = -rules.priority

    def winners(self, is_person: Flags) -> dict[str, Ints]:
        """Return the winning row of each group, for each golden column."""
        kinds = {name: column.kind for name, column in golden_columns(self._layout).items()}
        winners: dict[str, Ints] = {}
        addresses: dict[str, list[str]] = {}
        for name in (name for name, kind in kinds.items() if kind in ADDRESS_KINDS):
            # The parts of one address are named alike but for their kind, as `street_2` and `city_2` are.
            addresses.setdefault(name.replace(kinds[name], "{}"), []).append(name)
        for pattern, names in addresses.items():
            winners |= dict.fromkeys(names, self._address(names, pattern))
        if birth := [name for name, kind in kinds.items() if kind.startswith("birth_") and name == kind]:
            winners |= dict.fromkeys(birth, self._voted(self._birth_date_rating()))
        for name, kind in kinds.items():
            if name not in winners and name != "full_name":
                changes = name != "sex" and any(one.can_change for one in KINDS[kind].comparisons[:1])
                winners[name] = (self._newest if changes else self._voted)(self._rating(name))
        if "full_name" in kinds:
            winners["full_name"] = self._full_name(winners)
        if not is_person.all():
            # The name of a trust or a company may be spread over several columns, and is taken whole.
            named = self._voted(self._rating("organization"))
            for name in (name for name, kind in kinds.items() if kind in NAME_KINDS):
                winners[name] = np.where(is_person, winners[name], named)
        return {name: winners[name] for name in kinds}

    def _best(self, *merits: Ints | Flags) -> Ints:
        """Return each group's row with the highest first merit. Later merits break ties, then the order."""
        running = np.ones(len(self._group), bool)
        for merit in merits:
            standing = np.where(running, merit, _LOWEST)
            running &= standing == np.repeat(np.maximum.reduceat(standing, self.starts), self._sizes)
        rows = np.flatnonzero(running)
        return rows[run_starts(self._group[rows])]

    def _voted(self, rating: _Rating) -> Ints:
        return self._best(rating.quality, rating.votes, self._precedence, self._newness)

    def _newest(self, rating: _Rating, fuller: Ints | None = None, parts: Ints | None = None) -> Ints:
        """Take the newest value, but let the records vote between it and its misspellings."""
        newest = self._best(rating.quality, self._newness, rating.votes, self._precedence)
        is_alike = self._are_alike(rating, newest[self._group])
        merits = rating.quality, is_alike, fuller, rating.votes, parts, self._newness, self._precedence
        return self._best(*(merit for merit in merits if merit is not None))

    def _are_alike(self, rating: _Rating, others: Ints) -> Flags:
        """Flag the rows whose value is that of the row in `others`, or one typo from it."""
        alike = rating.value_hash == rating.value_hash[others]
        if rating.field is not None:
            field, comparison = (
                self._records.fields[rating.field],
                self._layout.fields[rating.field].comparison,
            )
            rows = np.flatnonzero(~alike & (field.lengths == 1) & (field.lengths[others] == 1))
            levels = comparison.compare(
                field.values, *(field.codes[field.starts[at]] for at in (rows, others[rows]))
            )
            alike[rows] = np.array([level.name in ("equal", TYPO) for level in comparison.levels])[levels]
        return np.asarray(alike)

    def _address(self, names: list[str], pattern: str) -> Ints:
        """Take an address whole. Its finest part decides, and a record with the unit beats one without."""
        coarser = [pattern.format(kind) for kind in ("postcode", "city", "state")]
        finest = next((name for name in (pattern.format("street"), *coarser) if name in names), names[0])
        rating = self._rating(finest)
        parts = np.sum([text.is_filled(value_of(self.values, one)) for one in coarser], axis=0)
        has_unit = np.zeros(len(self._group), np.int64)
        if rating.field is not None:
            field = self._records.fields[rating.field]
            has_unit = field.first(integers(text.matches(field.values.strings, "#")))
        return self._newest(rating, has_unit, parts)

    def _full_name(self, winners: dict[str, Ints]) -> Ints:
        """Take the full name that agrees best with the winning parts."""
        hashes = {part: self._rating(part).value_hash for part in ("surname", "given_name", "middle_name")}
        agreements = (found == found[winners[part]][self._group] for part, found in hashes.items())
        return self._best(
            text.is_filled(self.values["full_name"]), *agreements, self._precedence, self._newness
        )

    def _birth_date_rating(self) -> _Rating:
        """Cleaning ignores the order of day and month, so dates vote by their ISO text."""
        rating, hashes = self._rating("birth_date"), hash_strings(self.values["birth_date"])
        votes = self._votes(hashes)
        # Cleaning keeps only the year of 1 January, but some people were born then.
        is_repeated_day = (
            (votes > 1) & (rating.quality > _FILLER) & text.matches(self.values["birth_date"], "-")
        )
        return rating._replace(
            quality=np.where(is_repeated_day, _WHOLE, rating.quality), value_hash=hashes, votes=votes
        )

    def _rating(self, name: str) -> _Rating:
        layout, raw = self._layout, value_of(self.values, name)
        at = layout.main_field(name) if name in layout.columns else layout.index_of(name)
        folded = text.fold(raw)
        quality, hashes, is_cleaned = (
            np.full(len(raw), _WHOLE),
            np.zeros(len(raw), np.int64),
            np.zeros(len(raw), bool),
        )
        if at is not None:
            field, comparison = self._records.fields[at], layout.fields[at].comparison
            quality = np.maximum(field.first(_WHOLE - comparison.incomplete(field.values)), _FILLER)
            # Of several values in a field, it is not known which came from this column.
            hashes, is_cleaned = field.first(field.values.hashes), field.lengths == 1
        hashes[~is_cleaned] = hash_strings(folded.filter(pa.array(~is_cleaned)))
        quality = np.where(text.is_placeholder(folded), _FILLER, quality) * text.is_filled(folded)
        return _Rating(quality, hashes, self._votes(hashes * (quality > 0)), at)

    def _votes(self, hashes: Ints) -> Ints:
        return label_sizes(mix(hashes) + self._group)
