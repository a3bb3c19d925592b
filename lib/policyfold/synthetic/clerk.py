"""Adds what happens to a record between the client and the store: variants, typos, fillers and blanks."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator

from policyfold.synthetic import census, rates, typos
from policyfold.synthetic.draws import Pool, Records, Texts, among, cut, digits, replace, some, texts
from policyfold.synthetic.region import ADDRESS, DIRECTIONS, STREET_TYPES

# The last SSNs and dates are one office's habit, on nobody's list of fillers.
FILLER_VALUES = {
    "first_name": ["Unknown", "FNU", "Insured"],
    "middle_name": ["NMN", "N/A", "None"],
    "ssn": ["000000000", "999999999", "123456789", "111111111", "078051120", "555443333", "281010001"],
    "dob": ["1900-01-01", "1970-01-01", "1950-01-01"],
    "street": ["Unknown", "Same", "On File", "General Delivery"],
    "zip": ["00000", "99999"],
}


def type_up(rng: Generator, records: Records, agents: Records) -> None:
    """Turn true records into what a clerk would have typed, in place."""
    _vary_names(rng, records)
    _vary_addresses(rng, records, agents)
    _change(rng, records["dob"], rates.DAY_AND_MONTH_SWAPPED, _swap_day_and_month)
    for name, rate in rates.TYPOS.items():
        _change(rng, records[name], rate, partial(mistype_field, rng, name))
    for name, rate in rates.FILLERS.items():
        rows = some(rng, len(records[name]), rate)
        records[name][rows] = Pool.ranked(FILLER_VALUES[name]).draw(rng, len(rows))
    for name, rate in rates.BLANKS.items():
        records[name][some(rng, len(records[name]), rate)] = ""
    _format(rng, records)


def mistype_field(rng: Generator, name: str, values: Texts) -> Texts:
    """Return the values of the named column with one typo each, or sometimes two."""
    kinds = {"ssn": typos.NUMBER_TYPOS, "zip": typos.NUMBER_TYPOS}.get(name, typos.WORD_TYPOS)
    typo = partial(_mistype_dates, rng) if name == "dob" else partial(typos.mistype, rng, typos=kinds)
    typed = typo(values)
    _change(rng, typed, rates.SECOND_TYPO, typo)
    return typed


def _change(rng: Generator, values: Texts, rate: float, how: Callable[[Texts], Texts]) -> None:
    rows = among(rng, values != "", rate)
    values[rows] = how(values[rows])


def _vary_names(rng: Generator, records: Records) -> None:
    first, middle, last = records["first_name"], records["middle_name"], records["last_name"]
    rows = among(rng, middle != "", rates.GOES_BY_MIDDLE_NAME)
    first[rows], middle[rows] = middle[rows], first[rows]
    _change(rng, first, rates.NICKNAME, partial(census.nicknames, rng))
    _change(rng, first, rates.FIRST_INITIAL_ONLY, lambda names: cut(names, 0, 1))
    _change(rng, middle, rates.MIDDLE_INITIAL_ONLY, lambda names: cut(names, 0, 1))
    rows = some(rng, len(first), rates.FIRST_AND_LAST_SWAPPED)
    first[rows], last[rows] = last[rows], first[rows]


def _vary_addresses(rng: Generator, records: Records, agents: Records) -> None:
    street = records["street"]
    at_agent = some(rng, len(street), rates.AGENTS_ADDRESS)
    blank = some(rng, len(street), rates.ADDRESS_BLANK)
    agent = Pool.ranked(np.arange(len(agents["street"])), 0.7).draw(rng, len(at_agent))
    for name in ADDRESS:
        records[name][at_agent] = agents[name][agent]
        records[name][blank] = ""
    _change(rng, street, rates.STREET_ABBREVIATED, _abbreviate)
    _change(rng, street, rates.UNIT_LEFT_OFF, lambda streets: replace(streets, " Apt .*", ""))
    for spelling in (" #", " Unit "):
        respell = partial(replace, pattern=" Apt ", replacement=spelling)
        _change(rng, street, rates.UNIT_RESPELLED / 2, respell)


def _abbreviate(streets: Texts) -> Texts:
    short = STREET_TYPES | DIRECTIONS
    return texts([" ".join([short.get(word, word) for word in street.split()]) for street in streets])


def _swap_day_and_month(dates: Texts) -> Texts:
    return replace(dates, r"-(\d\d)-(0\d|1[0-2])$", r"-\2-\1")


def _mistype_dates(rng: Generator, dates: Texts) -> Texts:
    """Mistype dates. A date field takes only real dates, so a typo that gives none is tried again."""
    typed, waiting = dates.copy(), np.arange(len(dates))
    for _ in range(8):
        mistyped = typos.mistype(rng, replace(dates[waiting], "-", ""), typos.FIXED_WIDTH_TYPOS)
        mistyped = replace(mistyped, r"^(....)(..)", r"\1-\2-")
        year = pd.to_datetime(mistyped, format="%Y-%m-%d", errors="coerce").year
        accepted = (year >= 1900) & (year <= 2025) & (mistyped != dates[waiting])
        typed[waiting[accepted]] = mistyped[accepted]
        waiting = waiting[~accepted]
    return typed


def _format(rng: Generator, records: Records) -> None:
    ssn = records["ssn"]
    for mask in ("", "XXX-XX-"):
        last_four = partial(replace, pattern=r"^\d+(\d{4})$", replacement=mask + r"\1")
        _change(rng, ssn, rates.SSN_LAST_FOUR / 2, last_four)
    hyphenate = partial(replace, pattern=r"^(\d{3})(\d\d)(\d+)$", replacement=r"\1-\2-\3")
    _change(rng, ssn, 1 - rates.SSN_WITHOUT_HYPHENS, hyphenate)
    rows = among(rng, records["zip"] != "", rates.ZIP_PLUS_FOUR)
    records["zip"][rows] += "-" + digits(rng.integers(10**4, size=len(rows)), 4)
    rows = some(rng, len(ssn), rates.UPPER_CASE)
    for name in ("first_name", "middle_name", "last_name", "suffix", "street", "city"):
        records[name][rows] = texts([value.upper() for value in records[name][rows]])
