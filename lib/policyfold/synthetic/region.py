"""The invented towns and streets of a regional insurer. The map is the same for every seed."""

from functools import cache

import numpy as np
from numpy.random import Generator

from policyfold.synthetic import census, rates
from policyfold.synthetic.draws import Numbers, Pool, Records, Texts, digits, seeded, some

ADDRESS = ("street", "city", "state", "zip")
STATE_ZIPS = {"OH": (43001, 45999), "PA": (15001, 19699), "MI": (48001, 49999), "IN": (46001, 47999)}
STATE_SHARES = (0.45, 0.25, 0.18, 0.12)
TOWNS = 900
ZIPS_OF_LARGEST_TOWN = 60
STREETS_PER_ZIP = 150
BUILDINGS_PER_ZIP = 40
STREET_TYPES = {
    "Street": "St", "Avenue": "Ave", "Road": "Rd", "Drive": "Dr", "Lane": "Ln", "Court": "Ct",
    "Boulevard": "Blvd", "Place": "Pl", "Circle": "Cir", "Terrace": "Ter", "Parkway": "Pkwy",
}  # fmt: skip
DIRECTIONS = {"North": "N", "South": "S", "East": "E", "West": "W"}
_COMMON_STREETS = [
    "Main", "Oak", "2nd", "Maple", "Park", "3rd", "1st", "Washington", "Pine", "4th", "Cedar", "Elm", "5th",
    "Walnut", "Lake", "Church", "Lincoln", "High", "6th", "Hill", "Mill", "Ridge", "Spring", "7th", "Market",
    "Jefferson", "Chestnut", "River", "Sunset", "Franklin", "Center", "Highland", "Willow", "Cherry", "Union",
    "Meadow", "Forest", "10th", "11th", "12th", "Prospect", "Railroad", "Hickory", "Valley View",
    "Country Club",
]  # fmt: skip
_TOWN_ENDINGS = ["", "ville", "ton", "field", " Heights", "burg", " Falls", "wood", " Park", "dale"]


class Region:
    def __init__(self) -> None:
        rng = seeded(0, "region")
        size = np.arange(1.0, TOWNS + 1) ** -0.9
        zips_of_town = np.ceil(size * ZIPS_OF_LARGEST_TOWN).astype(int)
        town = np.repeat(np.arange(TOWNS), zips_of_town)
        self._city = (census.surnames(rng, TOWNS) + Pool.ranked(_TOWN_ENDINGS, 0.5).draw(rng, TOWNS))[town]
        self._state = Pool(list(STATE_ZIPS), STATE_SHARES).draw(rng, TOWNS)[town]
        self._zip = _zip_codes(self._state)
        self._places = Pool(np.arange(len(town)), (size / zips_of_town)[town])
        self._streets = _street_names(rng, len(town) * STREETS_PER_ZIP).reshape(len(town), -1)
        self._buildings = _house_numbers(rng, len(town) * BUILDINGS_PER_ZIP).reshape(len(town), -1)

    def places(self, rng: Generator, count: int) -> Numbers:
        """Draw ZIP areas by population."""
        return self._places.draw(rng, count)

    def places_after_move(self, rng: Generator, places: Numbers) -> Numbers:
        stays_near = rng.random(len(places)) < rates.MOVE_WITHIN_ZIP
        return np.where(stays_near, places, self.places(rng, len(places)))

    def addresses(self, rng: Generator, places: Numbers) -> Records:
        """Draw one address in each place. Apartments are in a few buildings, which strangers share."""
        count = len(places)
        street = _house_numbers(rng, count) + self._streets[places, _favour_low(rng, STREETS_PER_ZIP, count)]
        flats = some(rng, count, rates.APARTMENT)
        building = places[flats], _favour_low(rng, BUILDINGS_PER_ZIP, len(flats))
        address = self._buildings[building] + self._streets[building]
        street[flats] = address + " Apt " + _units(rng, len(flats))
        parts = street, self._city[places], self._state[places], self._zip[places]
        return dict(zip(ADDRESS, parts, strict=True))


region = cache(Region)


def _zip_codes(states: Texts) -> Texts:
    """Number the ZIPs in sequence within a state, so that a town's are one digit apart, as real ones are."""
    codes = np.zeros(len(states), dtype=np.int64)
    for state, (first, last) in STATE_ZIPS.items():
        here = states == state
        codes[here] = first + np.arange(here.sum()) * ((last - first) // here.sum())
    return digits(codes, 5)


def _street_names(rng: Generator, count: int) -> Texts:
    common = Pool.ranked(_COMMON_STREETS, 0.5).draw(rng, count)
    names = np.where(rng.random(count) < 0.45, common, census.surnames(rng, count))
    direction = Pool(["", *(f"{word} " for word in DIRECTIONS)], [20, 1, 1, 1, 1]).draw(rng, count)
    streets: Texts = direction + names + " " + Pool.ranked(list(STREET_TYPES)).draw(rng, count)
    return streets


def _house_numbers(rng: Generator, count: int) -> Texts:
    return digits(np.ceil(rng.lognormal(6.5, 1.4, count)).astype(np.int64) % 30_000 + 1) + " "


def _units(rng: Generator, count: int) -> Texts:
    door = Pool.ranked(["01", "A", "02", "B", "03", "C", "04", "D", "05", "06", "07", "08", "10", "12"], 0.3)
    units: Texts = digits(1 + _favour_low(rng, 14, count)) + door.draw(rng, count)
    return units


def _favour_low(rng: Generator, limit: int, count: int) -> Numbers:
    return (limit * rng.random(count) ** 1.5).astype(np.int64)
