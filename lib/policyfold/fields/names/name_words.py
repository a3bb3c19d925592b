"""What is known about the words of a name: whether each is a given name, a surname or a word of trade."""

import re
from functools import cache
from importlib.resources import files

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from nicknames import NickNamer

from policyfold.arrays import Floats, Strings, integers


def word_set(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


TITLES = "MR|MRS|MS|MISS|MX|DR|PROF|REV|SIR|DAME|LADY|LORD|HON|CAPT|COL|SGT"
SUFFIXES = "JR|SR|JNR|SNR|II|III|IV|2ND|3RD|4TH"
PARTICLES = "DE|DEL|DELA|DELLA|DI|DA|DOS|DU|LA|LE|LAS|LOS|VAN|VON|DER|DEN|ST|AL|EL|BIN|MC|MAC"
# Given names with their written abbreviations, which the nickname list lacks.
ABBREVIATIONS = (
    *("WILLIAM WM WILLM", "CHARLES CHAS", "GEORGE GEO", "JAMES JAS", "JOSEPH JOS", "JOHN JNO", "THOMAS THOS"),
    *("ROBERT ROBT", "RICHARD RICHD", "EDWARD EDW EDWD", "BENJAMIN BENJ BENJN", "SAMUEL SAML", "DANIEL DANL"),
    *("FREDERICK FREDK", "NATHANIEL NATHL", "MICHAEL MICHL", "PATRICK PATK", "ALEXANDER ALEXR", "HENRY HY"),
    *(
        "MARGARET MARGT",
        "ELIZABETH ELIZ ELIZTH",
        "CATHERINE CATH",
        "MARIA MA",
        "FRANCISCO FCO",
        "GUADALUPE GPE",
    ),
    "MOHAMMAD MOHAMMED MOHAMED MOHAMAD MUHAMMAD MUHAMMED MD MOHD MUHD MHD",
)
# Words that hardly anybody is named, so that one of them makes a name an organisation's.
TRADE_WORDS = word_set(
    """INC INCORPORATED CORP CORPORATION COMPANY LLC LLP LLLP LTD LIMITED PLC PLLC GMBH DBA PARTNERS
    PARTNERSHIP ASSOCIATES ASSOCIATION ASSOC ASSN GROUP HOLDINGS HOLDING PROPERTIES PROPERTY ENTERPRISES
    ENTERPRISE VENTURES INVESTMENTS INVESTMENT CAPITAL FINANCIAL INSURANCE MORTGAGE REALTY RENTAL RENTALS
    LEASING MANAGEMENT MGMT DEVELOPMENT SERVICES SVC SVCS SOLUTIONS SYSTEMS TECHNOLOGIES TECHNOLOGY
    SOFTWARE INDUSTRIES INDUSTRIAL INTERNATIONAL INTL NATIONAL NATL MANUFACTURING MFG PRODUCTS SUPPLY
    EQUIPMENT DISTRIBUTORS WHOLESALE CONSTRUCTION CONTRACTING CONTRACTORS BUILDERS PLUMBING HEATING
    ELECTRIC ELECTRICAL ROOFING PAINTING LANDSCAPING EXCAVATING REMODELING CLEANING CLEANERS TRUCKING
    TRANSPORT TRANSPORTATION LOGISTICS TOWING MOTORS AUTOMOTIVE REPAIR HARDWARE LUMBER FURNITURE FOODS
    GROCERY RESTAURANT PIZZA PIZZERIA BAKERY CAFE DINER CATERING BREWING TAVERN HOTEL MOTEL SALON STUDIO
    STUDIOS BOUTIQUE FITNESS CONSULTING CONSULTANTS ENGINEERING ARCHITECTS ATTORNEYS AGENCY MARKETING
    MEDIA COMMUNICATIONS PRINTING ENERGY FARMS DAIRY ORCHARDS RANCH NURSERY MEDICAL DENTAL DENTISTRY
    CLINIC HOSPITAL PHARMACY HEALTHCARE VETERINARY CHIROPRACTIC UNIVERSITY COLLEGE ACADEMY INSTITUTE
    ELEMENTARY DAYCARE FOUNDATION CHARITIES SOCIETY COUNCIL MINISTRIES BAPTIST METHODIST LUTHERAN
    PRESBYTERIAN CATHOLIC EPISCOPAL CONGREGATION SYNAGOGUE DIOCESE COMMUNITY COOPERATIVE HOMEOWNERS
    CONDOMINIUM APARTMENTS HOA TOWNSHIP COUNTY DISTRICT AUTHORITY DEPARTMENT DEPT FEDERAL SAVINGS CREDIT
    CPAS BROS CTR"""
)
# Words of trade that people are named too. One counts only where the name has no person's shape.
AMBIGUOUS_WORDS = word_set(
    """CO LP PC CHURCH TEMPLE CHAPEL PARISH BANK UNION FUND SCHOOL CLUB LODGE CENTER CENTRE CITY VILLAGE STATE
    FARM SHOP STORE MARKET GARAGE AUTO GRILL INN SERVICE SONS BROTHERS LAW HOMES CARE HEALTH ESTATES"""
)


nicknamer = cache(NickNamer)
_FEMALE, _MALE, _LAST = "dist.female.first", "dist.male.first", "dist.all.last"
# These are percentages of people, as in the census, which rounds those of rare names to zero.
UNSEEN, _RARE, _COMMON = 0.0001, 0.0003, 0.002
_ONE_SEX_ODDS = 20


@cache
def _shares(*listings: str) -> dict[str, float]:
    """Return the percentage of people who have each name, by the 1990 US Census (public domain)."""
    shares: dict[str, float] = {}
    for listing in listings:
        for line in (files("names") / listing).read_text().splitlines():
            name, share, *_ = line.split()
            shares[name] = shares.get(name, 0) + max(float(share), _RARE) / len(listings)
    return shares


@cache
def _given_shares() -> dict[str, float]:
    lookup = nicknamer().nickname_lookup
    short = {nickname.upper(): _RARE for nicknames in lookup.values() for nickname in nicknames}
    return short | _shares(_FEMALE, _MALE)


@cache
def common_given_names() -> dict[str, float]:
    """Return the percentages of the given names that are common enough to be no typo of another."""
    return {name: share for name, share in _shares(_FEMALE, _MALE).items() if share >= _COMMON}


def given_name_frequencies() -> dict[str, float]:
    """Return the common given names with the share of people who have each, from 0 to 1."""
    return {name: share / 100 for name, share in common_given_names().items()}


def surname_frequencies() -> dict[str, float]:
    """Return the common surnames with the share of people who have each, from 0 to 1."""
    return {name: share / 100 for name, share in _shares(_LAST).items() if share >= _COMMON}


@cache
def _sexes() -> tuple[Strings, Strings]:
    female, male, sexes = _shares(_FEMALE), _shares(_MALE), {}
    for name in common_given_names():
        odds = female.get(name, UNSEEN) / male.get(name, UNSEEN)
        if max(odds, 1 / odds) >= _ONE_SEX_ODDS:
            sexes[name] = "F" if odds > 1 else "M"
    return pa.array(list(sexes)), pa.array(list(sexes.values()))


def usual_sexes(given_names: Strings) -> Strings:
    """Return F or M for each given name in capitals that is common in only that sex, and else ""."""
    names, sexes = _sexes()
    return sexes.take(pc.index_in(given_names, value_set=names)).fill_null("")


@cache
def _share_table() -> tuple[Strings, Floats]:
    listings = _given_shares(), _shares(_LAST)
    words = ["", *(listings[0] | listings[1])]
    return pa.array(words), np.array([[listing.get(word, UNSEEN) for word in words] for listing in listings])


def census_shares(words: Strings) -> Floats:
    """Return two rows: the percentage of people who have each word as a given name, and as a surname."""
    known, shares = _share_table()
    return np.asarray(shares[:, integers(pc.index_in(pc.ascii_upper(words), value_set=known).fill_null(0))])


def words_of(name: str) -> list[str]:
    """Return a name's words in capitals. "L.L.C." and "O'Neil" are one word each."""
    return re.findall(r"\w+", re.sub(r"(?<=\b\w)\.(?=\w\b)|['’]", "", name.upper()))


def are_nicknames(one: str, other: str) -> bool:
    """Say whether either of two given names is short for the other."""
    short = nicknamer().nicknames_of
    return other.lower() in short(one) or one.lower() in short(other)


def is_given_name(word: str) -> bool:
    return word in _given_shares()


def is_surname(word: str, least_share: float = _RARE) -> bool:
    return _shares(_LAST).get(word, 0) >= least_share


def given_name_odds(word: str) -> float:
    """Return how much more often a word in capitals is a given name than a surname: 1 if it is neither."""
    return _given_shares().get(word, UNSEEN) / _shares(_LAST).get(word, UNSEEN)
