"""Who the clients really are: households of partners, children, twins and namesakes."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from policyfold.synthetic import census, rates
from policyfold.synthetic.draws import Mask, Numbers, Pool, Texts, among, some

HEAD, PARTNER, FIRST_CHILD, SECOND_CHILD = range(4)
_YEAR = 365
# The prefixes once given out in the region's states: Ohio, Pennsylvania, Michigan and Indiana.
_REGIONAL = Pool.ranked(np.r_[268:303, 159:212, 362:387, 303:318], 0.6)
_NATIONAL = np.setdiff1d(np.arange(1, 900), [666])


@dataclass
class People:
    """One position for each person. A household's members are adjacent, in the order of their roles."""

    household: Numbers
    role: Numbers
    female: Mask
    first_name: Texts
    middle_name: Texts
    last_name: Texts
    suffix: Texts
    born: Numbers  # days since 1970
    ssn: Numbers

    def spouses(self) -> Numbers:
        """Return each person's spouse, or the person's own position when there is none."""
        spouse = np.arange(len(self.role))
        partners = np.flatnonzero(self.role == PARTNER)
        spouse[partners], spouse[partners - 1] = partners - 1, partners
        return spouse


class SsnRegistry:
    """Issues each SSN once. It keeps one bit for each possible number: 125 MB, however large the store."""

    def __init__(self) -> None:
        self._issued = np.zeros(10**9 // 8, dtype=np.uint8)

    def issue(self, rng: Generator, count: int) -> Numbers:
        ssns = np.zeros(count, dtype=np.int64)
        waiting = np.arange(count)
        while size := len(waiting):
            elsewhere = rng.random(size) < rates.SSN_FROM_ELSEWHERE
            area = np.where(elsewhere, rng.choice(_NATIONAL, size), _REGIONAL.draw(rng, size))
            ssns[waiting] = area * 10**6 + rng.integers(1, 100, size) * 10**4 + rng.integers(1, 10**4, size)
            waiting = waiting[~self.claim(ssns[waiting])]
        return ssns

    def claim(self, ssns: Numbers) -> Mask:
        """Take the numbers that are free and valid, and say which those were."""
        byte, bit = ssns >> 3, (1 << (ssns & 7)).astype(np.uint8)
        free = np.zeros(len(ssns), dtype=bool)
        free[np.unique(ssns, return_index=True)[1]] = True
        free &= (self._issued[byte] & bit == 0) & (ssns % 10**4 != 0)
        np.bitwise_or.at(self._issued, byte[free], bit[free])
        return free


def make_people(rng: Generator, households: int, registry: SsnRegistry) -> People:
    """Invent the people of that many households, with SSNs from the registry."""
    sizes = 1 + rng.choice(len(rates.HOUSEHOLD_SIZES), households, p=rates.HOUSEHOLD_SIZES)
    household = np.repeat(np.arange(households), sizes)
    count = len(household)
    role = np.arange(count) - (np.cumsum(sizes) - sizes)[household]
    female = rng.random(count) < 0.5
    partners = among(rng, role == PARTNER, 1)
    female[partners] = female[partners - 1] ^ (rng.random(len(partners)) >= rates.SAME_SEX_COUPLE)
    people = People(
        household=household,
        role=role,
        female=female,
        first_name=census.given_names(rng, female),
        middle_name=census.given_names(rng, female),
        last_name=census.surnames(rng, households)[household],
        suffix=np.full(count, "", dtype=object),
        born=_birth_days(rng, sizes, household, role),
        ssn=registry.issue(rng, count),
    )
    people.middle_name[some(rng, count, rates.NO_MIDDLE_NAME)] = ""
    keepers = among(rng, role == PARTNER, rates.PARTNER_KEEPS_SURNAME)
    people.last_name[keepers] = census.surnames(rng, len(keepers))
    _name_juniors(rng, people)
    _rename_siblings(rng, people)
    _make_twins(rng, people, registry)
    return people


def _birth_days(rng: Generator, sizes: Numbers, household: Numbers, role: Numbers) -> Numbers:
    youngest = np.where(sizes > FIRST_CHILD, 1980, 2003)
    head = ((rng.triangular(1930, 1968, youngest) - 1970) * _YEAR)[household]
    years_later = np.select(
        [role == PARTNER, role >= FIRST_CHILD],
        [rng.normal(0, 3.5, len(role)), rng.uniform(22, 38, len(role))],
    )
    born: Numbers = (head + years_later * _YEAR).astype(np.int64)
    return born


def _name_juniors(rng: Generator, people: People) -> None:
    sons = among(rng, (people.role == FIRST_CHILD) & ~people.female, rates.FIRST_SON_IS_JUNIOR)
    fathers = sons - np.where(people.female[sons - 2], 1, 2)
    sons, fathers = sons[~people.female[fathers]], fathers[~people.female[fathers]]
    for names in (people.first_name, people.middle_name, people.last_name):
        names[sons] = names[fathers]
    people.suffix[sons], people.suffix[fathers] = "Jr", "Sr"


def _rename_siblings(rng: Generator, people: People) -> None:
    """Draw again where two children of one household got the same name."""
    names = people.first_name
    while True:
        repeated = np.zeros(len(names), dtype=bool)
        for gap in (1, 2):
            repeated |= (people.role >= FIRST_CHILD + gap) & (names == np.roll(names, gap))
        if not repeated.any():
            return
        names[repeated] = census.given_names(rng, people.female[repeated])


def _make_twins(rng: Generator, people: People, registry: SsnRegistry) -> None:
    twins = among(rng, people.role == SECOND_CHILD, rates.SECOND_CHILD_IS_TWIN)
    people.born[twins] = people.born[twins - 1]
    people.last_name[twins] = people.last_name[twins - 1]
    alike = twins[some(rng, len(twins), rates.TWINS_NAMED_ALIKE)]
    people.first_name[alike] = census.alike_names(rng, people.first_name[alike - 1], people.female[alike])
    together = twins[some(rng, len(twins), rates.TWINS_CONSECUTIVE_SSNS)]
    together = together[registry.claim(people.ssn[together - 1] + 1)]
    people.ssn[together] = people.ssn[together - 1] + 1
