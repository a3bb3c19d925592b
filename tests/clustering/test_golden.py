import pytest

from in_memory import clients, people

COLUMNS = "policy_id first_name last_name ssn dob street city updated_at"
MARGARET = "Margaret|Okafor|287-41-7305|1968-03-14"


def golden(*rows, columns=COLUMNS, config=None):
    (record,) = clients(people(*rows, columns=columns), config).values()
    return record


def test_the_newest_wins_for_what_changes_and_the_records_vote_on_the_rest():
    record = golden(
        f"G1|{MARGARET}|412 Maple Ave|Dayton|2021",
        f"G2|{MARGARET}|412 Maple Ave|Dayton|2022",
        "G3|Margret|Nakagawa|287-41-7035|1968-03-41|412 Maple Ave|Dayton|2023",
        "G4|Peggy|Nakagawa|287-41-7305|3/14/68|88 Harbor Rd|Toledo|2025",
    )
    taken_from = record.pop("taken_from")
    assert list(record.values()) == [
        "Margaret",
        "Nakagawa",
        "287-41-7305",
        "1968-03-14",
        "88 Harbor Rd",
        "Toledo",
        "person",
    ]
    assert [taken_from[name] for name in ("first_name", "last_name", "street", "city")] == [
        "G2",
        "G4",
        "G4",
        "G4",
    ]


@pytest.mark.parametrize(
    ("dates", "published"),
    [("1969-12-31 1969-12-31 1969-12-21", "1969-12-31"), ("1966-01-01 1966-09-23", "1966-09-23")],
)
def test_a_heaped_day_loses_to_another_unless_records_repeat_it(dates, published):
    rows = [
        f"G{at}|Margaret|Okafor|287-41-7305|{date}|412 Maple Ave|Dayton|"
        for at, date in enumerate(dates.split())
    ]
    assert golden(*rows)["dob"] == published


def test_a_full_name_in_lower_case_is_not_turned_round():
    record = golden("1|Harper James|412 Maple Ave", columns="policy_id name street")
    assert (record["given_name"], record["surname"]) == ("Harper", "James")


def test_a_typo_in_the_newest_record_is_outvoted():
    rows = [f"G{year}|{MARGARET}|412 Maple Ave|Dayton|{year}" for year in (2021, 2022, 2023)]
    record = golden(*rows[:2], rows[2].replace("Okafor", "Okafro").replace("Maple", "Mapel"))
    assert (record["last_name"], record["street"]) == ("Okafor", "412 Maple Ave")


@pytest.mark.parametrize(("other", "published"), [("1968-03-14", "1968-03-14"), ("", "")])
def test_an_impossible_date_never_wins(other, published):
    dates = "1968-03-41", "1968-03-41", other
    rows = (
        f"G{at}|Margaret|Okafor|287-41-7305|{date}|412 Maple Ave||202{9 - at}"
        for at, date in enumerate(dates)
    )
    assert golden(*rows)["dob"] == published


@pytest.mark.parametrize(
    ("config", "surname", "street", "city"),
    [({"recency": ""}, "Whitlock", "210 Bluff St", "Galesburg"), (None, "Nakagawa", "5 Heron Way", "")],
)
def test_whole_values_beat_partial_ones_and_an_address_is_taken_whole(config, surname, street, city):
    record = golden(
        "1|C|Whitlock|999-99-9999|1988-04-14|210 Bluff St|Galesburg|2019",
        "2|C|Whitlock|999-99-9999|1988-04-14|210 Bluff Street|Galesburg|2020",
        "3|Corinne|Whitlock|346-19-7752|1988-04-14|210 Bluff St||2021",
        "4|C.|Nakagawa|346197752||5 Heron Way||2022",
        config=config,
    )
    assert (record["first_name"], record["last_name"], record["ssn"].replace("-", "")) == (
        "Corinne",
        surname,
        "346197752",
    )
    assert (record["street"].replace("Street", "St"), record["city"]) == (street, city)


@pytest.mark.parametrize(
    ("year", "address"),
    [
        (2024, ["6420 McFarlane Rd Apt 2", "", "Erie", "PA", "16503"]),
        (2019, ["5056 Donovan Ave", "3B", "Lima", "OH", "45801"]),
    ],
)
def test_one_line_and_split_addresses_compete_as_equals(year, address):
    record = golden(
        f"L1|{MARGARET}|5056 Donovan Ave|3B|Lima|OH|45801||2020",
        f"H1|{MARGARET}||||||6420 McFarlane Rd, Apt 2, Erie, PA 16503|{year}",
        columns="id first last ssn dob street apt city state zip mailing_address updated",
    )
    assert [record[name] for name in ("street", "apt", "city", "state", "zip")] == address


def test_a_second_address_is_chosen_by_itself():
    rows = f"1|{MARGARET}|12 Oak St|PO Box 5|2021", f"2|{MARGARET}|88 Harbor Rd||2022"
    record = golden(*rows, columns="id first last ssn dob home_street mailing_street updated")
    assert (record["home_street"], record["mailing_street"]) == ("88 Harbor Rd", "PO Box 5")


def test_a_unit_that_the_newest_record_left_off_is_kept():
    record = golden(
        f"1|{MARGARET}|412 Maple Ave Apt 3|Dayton|2021", f"2|{MARGARET}|412 Maple Ave|Dayton|2022"
    )
    assert record["street"] == "412 Maple Ave Apt 3"


AUTO = people(
    "1|Margret|Okafor|287-41-7305|14/03/1968|412 Maple Ave|3B",
    columns="POL_NBR FRST_NM LST_NM SSN BRTH_DT ADDR1 ADDR2",
)
HOME = people(
    "1|O'Kafor, Margaret & Ian|287417305|412 Maple Ave #3B, Dayton, OH 45402",
    "2|Okafor Family Trust||",
    columns="policy_no insured tax_id address",
)


def test_with_several_sources_columns_are_named_after_kinds_and_names_and_addresses_have_parts():
    found = clients({"auto": AUTO, "home": HOME}, {"sources": {"home": {"priority": 1}}})
    margaret, ian, trust = (found[first] for first in ("auto:1", "home:1#2", "home:2"))
    wanted = "given_name", "surname", "birth_date", "street", "city", "postcode"
    assert [margaret[name] for name in wanted] == [
        "Margaret",
        "O'Kafor",
        "1968-03-14",
        "412 Maple Ave #3B",
        "Dayton",
        "45402",
    ]
    assert (ian["full_name"], ian["ssn"], ian["city"]) == ("O'Kafor, Ian", "", "Dayton")
    assert (trust["organization"], trust["surname"], trust["party_type"]) == (
        "Okafor Family Trust",
        "",
        "trust",
    )


@pytest.mark.parametrize(("first", "given_name"), [("auto", "Margret"), ("home", "Margaret")])
def test_priority_breaks_a_tie(first, given_name):
    found = clients({"auto": AUTO, "home": HOME}, {"priority": 2, "sources": {first: {"priority": 1}}})
    assert found["auto:1"]["given_name"] == given_name
