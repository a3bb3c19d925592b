"""The records that people take out over the years, as they move and marry, before anyone types them."""

import numpy as np
from numpy.random import Generator

from policyfold.synthetic import census, rates
from policyfold.synthetic.draws import Numbers, Records, Texts, among, digits, some
from policyfold.synthetic.hard_cases import add_hard_people, add_hard_records
from policyfold.synthetic.people import FIRST_CHILD, People, SsnRegistry, make_people
from policyfold.synthetic.region import region


def true_records(rng: Generator, rows: int, registry: SsnRegistry) -> tuple[Records, Numbers]:
    """Return exactly `rows` records, and each one's client, numbered from 0 in rising order."""
    people = make_people(rng, _enough_households(rows), registry)
    add_hard_people(rng, people)
    client = np.repeat(np.arange(len(people.role)), _record_counts(rng, len(people.role)))[:rows]
    when = rng.random(rows)
    records = records_of(rng, people, client, when)
    add_hard_records(rng, records, people, client, when)
    return records, client


def records_of(rng: Generator, people: People, client: Numbers, when: np.ndarray) -> Records:
    """Return a record of each `client`, as things stood at the time `when`, from 0 to 1."""
    ssn_owner = np.where(rng.random(len(client)) < rates.SPOUSES_SSN, people.spouses()[client], client)
    return {
        "first_name": people.first_name[client],
        "middle_name": people.middle_name[client],
        "last_name": _surnames(rng, people, client, when),
        "suffix": people.suffix[client],
        "ssn": digits(people.ssn, 9)[ssn_owner],
        "dob": people.born.astype("datetime64[D]").astype(str).astype(object)[client],
        **_addresses(rng, people, client, when),
    }


def _enough_households(rows: int) -> int:
    # A household has four records on average, so a third as many is dozens of deviations to the good.
    return min(rows, rows // 3 + 200)


def _record_counts(rng: Generator, clients: int) -> Numbers:
    counts = rng.geometric(1 / rates.USUAL_RECORDS, clients)
    large = some(rng, clients, rates.LARGE_CLIENT)
    counts[large] = np.ceil(rng.lognormal(np.log(rates.LARGE_CLIENT_MEDIAN_RECORDS), 0.7, len(large)))
    return np.minimum(counts, rates.MOST_RECORDS)


def _surnames(rng: Generator, people: People, client: Numbers, when: np.ndarray) -> Texts:
    count = len(people.role)
    before, after = people.last_name.copy(), people.last_name.copy()
    changes = among(rng, people.female, rates.WOMAN_CHANGES_SURNAME)
    # A daughter marries out of the household's name; her mother married into it.
    is_child = people.role[changes] >= FIRST_CHILD
    daughters, wives = changes[is_child], changes[~is_child]
    after[daughters], before[wives] = census.surnames(rng, len(daughters)), census.surnames(rng, len(wives))
    joined = changes[some(rng, len(changes), rates.CHANGED_SURNAME_IS_HYPHENATED)]
    after[joined] = before[joined] + "-" + after[joined]
    return np.where(when < rng.random(count)[client], before[client], after[client])


def _addresses(rng: Generator, people: People, client: Numbers, when: np.ndarray) -> Records:
    households, count = int(people.household[-1]) + 1, len(people.role)
    first = region().places(rng, households)
    second = region().places_after_move(rng, first)
    third = region().places_after_move(rng, second)
    places = np.concatenate([first, second, third, region().places_after_move(rng, first[people.household])])

    moves = rng.random(households) < rates.HOUSEHOLD_MOVES
    again = moves & (rng.random(households) < rates.HOUSEHOLD_MOVES_AGAIN)
    move_times = np.where([moves, again], rng.random((2, households)), np.inf)
    household = people.household[client]
    home = household + households * (when > move_times[:, household]).sum(axis=0)

    leaves = (people.role >= FIRST_CHILD) & (rng.random(count) < rates.CHILD_LEAVES_HOME)
    home = np.where(leaves[client] & (when > rng.random(count)[client]), 3 * households + client, home)
    used, position = np.unique(home, return_inverse=True)
    return {name: values[position] for name, values in region().addresses(rng, places[used]).items()}
