"""What makes real people hard to tell apart, and one person hard to recognise. Plain stores get all of it."""

import numpy as np
from numpy.random import Generator

from policyfold.synthetic import census, rates
from policyfold.synthetic.draws import Numbers, Pool, Records, among, cut, digits, replace, some, texts
from policyfold.synthetic.people import FIRST_CHILD, PARTNER, SECOND_CHILD, People
from policyfold.synthetic.region import ADDRESS, region

_COMMUNITY_WOMEN = Pool.ranked(
    ["Fatima", "Amina", "Maryam", "Halima", "Zahra", "Khadija", "Sahra", "Ayan"], 0.5
)
_COMMUNITY_MEN = Pool.ranked(["Mohamed", "Ahmed", "Abdi", "Omar", "Yusuf", "Ibrahim", "Said", "Bashir"], 0.5)
_COMMUNITY_SURNAMES = Pool.ranked(
    ["Ali", "Hassan", "Warsame", "Osman", "Farah", "Jama", "Noor", "Hersi"], 0.5
)
_ABBREVIATIONS = {
    "William": "Wm.",
    "Charles": "Chas",
    "George": "Geo.",
    "Thomas": "Thos",
    "Robert": "Robt",
    "Maria": "Ma.",
}
_TITLES = Pool.ranked(["Dr. ", "Rev. ", "Judge ", "Lt Col ", "Rabbi "])
_DEGREES = Pool.ranked([", MD", " DDS", ", Esq.", " Ph.D.", " CPA", ", Trustee"])
_STOCK_NAMES = Pool.ranked(["Spouse", "Child", "Respondent"])


def add_hard_people(rng: Generator, people: People) -> None:
    """Give some siblings one first name, and some households a community's few names and 1 January births."""
    siblings = among(
        rng,
        (people.role == SECOND_CHILD) & (people.female == np.roll(people.female, 1)),
        rates.SIBLINGS_SHARE_FIRST_NAME,
    )
    siblings = siblings[people.suffix[siblings - 1] == ""]
    shared = people.first_name[siblings - 1]
    for sibling in (siblings - 1, siblings):
        second = census.given_names(rng, people.female[sibling])
        people.first_name[sibling], people.middle_name[sibling] = shared + " " + second, ""

    households = int(people.household[-1]) + 1
    members = np.flatnonzero(
        (rng.random(households) < rates.COMMUNITY)[people.household] & (people.role < FIRST_CHILD)
    )
    women, men = (pool.draw(rng, len(members)) for pool in (_COMMUNITY_WOMEN, _COMMUNITY_MEN))
    people.first_name[members], people.suffix[members] = np.where(people.female[members], women, men), ""
    people.last_name[members] = _COMMUNITY_SURNAMES.draw(rng, len(members))
    new_year = people.born[members].astype("datetime64[D]").astype("datetime64[Y]").astype("datetime64[D]")
    people.born[members] = new_year.astype(np.int64)


def add_hard_records(
    rng: Generator, records: Records, people: People, client: Numbers, when: np.ndarray
) -> None:
    """Change true records in place. `client` and `when` say whose each is, and when it was taken out."""
    _vary_ssns(rng, records, people, client, when)
    _house_namesakes_together(rng, records, people, client)
    _vary_names(rng, records, people, client)
    rows = some(rng, len(client), rates.BARE_BIRTH_YEAR)
    years = cut(records["dob"][rows], 0, 4).astype(np.int64)
    records["dob"][rows] = digits(years + rng.choice([-2, -1, 0, 1, 2], len(rows), p=rates.YEAR_ERRORS))


def add_hard_values(rng: Generator, records: Records) -> None:
    """Write typed records in the rarer ways that clerks have, in place."""
    count = len(records["ssn"])
    for name, rate, pattern, replacement in (
        ("ssn", rates.SSN_MASKED_WITH_NINES, r"^\d{3}-?\d\d-?(\d{4})$", r"999-99-\1"),
        ("ssn", rates.SSN_NEVER_ISSUED, r"^\d.*", "123-45-0000"),
        ("street", rates.ADDRESS_UNKNOWN, ".+", "Address Unknown"),
        ("street", rates.UNIT_FIRST, r"^(.+) (Apt \w+)$", r"\2, \1"),
        ("street", rates.RARER_STREET_SPELLING, " Apt ", " Spc "),
        ("street", rates.RARER_STREET_SPELLING, r" Ridge\b", " Rdg"),
        ("street", rates.RARER_STREET_SPELLING, r" Hill\b", " Hl"),
        ("dob", rates.TWO_DIGIT_YEAR, r"^19(\d\d)-(\d\d)-(\d\d)$", r"\2/\3/\1"),
    ):
        rows = some(rng, count, rate)
        records[name][rows] = replace(records[name][rows], pattern, replacement)
    first, last = records["first_name"], records["last_name"]
    rows = among(rng, first != "", rates.TITLE)
    first[rows] = _TITLES.draw(rng, len(rows)) + first[rows]
    rows = among(rng, last != "", rates.DEGREE)
    last[rows] += _DEGREES.draw(rng, len(rows))
    rows = some(rng, count, rates.STOCK_GIVEN_NAME)
    first[rows] = _STOCK_NAMES.draw(rng, len(rows))
    rows = some(rng, count, rates.JOHN_DOE)
    first[rows], last[rows] = "John", "Doe"


def _vary_ssns(rng: Generator, records: Records, people: People, client: Numbers, when: np.ndarray) -> None:
    head = np.searchsorted(people.household, people.household)[client]
    rows = among(rng, people.role[client] >= FIRST_CHILD, rates.CHILD_ON_HOLDERS_SSN)
    records["ssn"][rows] = digits(people.ssn[head[rows]], 9)
    count = len(people.role)
    itin = 900 * 10**6 + rng.integers(100, size=count) * 10**6 + rng.integers(700_000, 890_000, count)
    issued_at = np.where(rng.random(count) < rates.ITIN_BEFORE_SSN, rng.random(count), 0)
    rows = np.flatnonzero(when < issued_at[client])
    records["ssn"][rows] = digits(itin[client[rows]], 9)


def _house_namesakes_together(rng: Generator, records: Records, people: People, client: Numbers) -> None:
    """Give some pairs of people who live alone one name, and two apartments in one building."""
    is_alone = np.bincount(people.household)[people.household] == 1
    chosen = among(
        rng,
        is_alone & np.roll(is_alone, 1) & (people.female == np.roll(people.female, 1)),
        rates.NEIGHBOUR_OF_ONE_NAME,
    )
    chosen = chosen[(chosen > 0) & ~np.isin(chosen - 1, chosen)]
    homes = region().addresses(rng, region().places(rng, len(chosen)))
    buildings = replace(homes["street"], " Apt .*", "")
    for people_here, unit in ((chosen - 1, " Apt 2A"), (chosen, " Apt 14F")):
        rows = np.flatnonzero(np.isin(client, people_here))
        home = np.searchsorted(people_here, client[rows])
        for name in ADDRESS:
            records[name][rows] = homes[name][home]
        records["street"][rows] = buildings[home] + unit
        records["first_name"][rows] = people.first_name[chosen - 1][home]
        records["last_name"][rows] = people.last_name[chosen - 1][home]


def _vary_names(rng: Generator, records: Records, people: People, client: Numbers) -> None:
    first, middle = records["first_name"], records["middle_name"]
    is_wife = (
        people.female[client] & (people.role[client] <= PARTNER) & ~people.female[people.spouses()[client]]
    )
    maiden = census.surnames(rng, len(people.role))[client]
    kept_maiden_name = is_wife & (rng.random(len(people.role)) < rates.MAIDEN_NAME_AS_MIDDLE)[client]
    is_married = rng.random(len(client)) < 0.5
    middle[kept_maiden_name & is_married] = maiden[kept_maiden_name & is_married]
    records["last_name"][kept_maiden_name & ~is_married] = maiden[kept_maiden_name & ~is_married]

    rows = among(rng, middle != "", rates.TWO_NAMES_IN_FIRST)
    joined = np.stack([first[rows] + " ", cut(first[rows], 0, 1) + ". ", first[rows]])
    first[rows], middle[rows] = (
        joined[rng.integers(3, size=len(rows)), np.arange(len(rows))] + middle[rows],
        "",
    )
    rows = some(rng, len(client), rates.ABBREVIATED_NAME)
    first[rows] = texts([_ABBREVIATIONS.get(name, name) for name in first[rows]])
    rows = among(rng, people.role[client] >= FIRST_CHILD, rates.NOT_YET_NAMED)
    first[rows], middle[rows] = np.where(people.female[client[rows]], "Baby Girl", "Baby Boy"), ""
    rows = among(rng, is_wife, rates.MRS_WITH_HUSBANDS_NAME)
    first[rows], middle[rows] = "Mrs. " + people.first_name[people.spouses()[client[rows]]], ""
