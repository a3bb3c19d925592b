import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from policyfold.config.schema import RawField, Schema
from policyfold.fields.names.parsing import split_full_name
from policyfold.fields.parties.split import NAME_PARTS, Parties
from policyfold.fields.raw_values import from_rows, unpack


def parties(**row):
    kinds = (*NAME_PARTS, "full_name", "organization", "ssn", "birth_date", "street")
    schema = Schema(fields={kind: RawField(kind=kind, label=kind) for kind in kinds}, sources={})
    return Parties.of(unpack(from_rows([row], schema)), schema)


def names(**row):
    """Return each person as "given/middle/surname/suffix", without the trailing blanks."""
    values = parties(**row).values
    parts = (
        split_full_name(values["full_name"]) if "full_name" in row else [values[part] for part in NAME_PARTS]
    )
    return [
        "/".join(person).rstrip("/") for person in zip(*(part.to_pylist() for part in parts), strict=True)
    ]


@pytest.mark.parametrize(
    "name",
    [
        *("John & Mary Smith", "John and Mary Smith", "John or Mary Smith", "John and/or Mary Smith"),
        *(
            "Smith, John and Mary",
            "Smith John & Mary",
            "John Smith & Mary Smith",
            "Smith, John & Smith, Mary",
        ),
        *("John/Mary Smith", "John Smith / Mary Smith", "John + Mary Smith", "John&Mary Smith"),
        *("Mr. John and Mrs. Mary Smith", "Mr and Mrs John and Mary Smith", "John & Mary Smith JTWROS"),
        *("John and Mary Smith, Trustees", "John Smith & Mary", "John Smith; Mary Smith"),
        *("Smith John & Smith Mary", "John Smith, Mary Smith", "John and Mary Smith as joint tenants"),
        *(
            "John & Mary Smith, husband and wife",
            "John Smith and Mary Smith, his wife",
            "John & Mary Smith H&W",
        ),
        *("John Smith et ux Mary", "John Smith (Owner) & Mary Smith (Spouse)", "John &amp; Mary Smith"),
        *("Drs. John and Mary Smith", "John Smith 50% & Mary Smith 50%", "John & Mary Smith c/o Elm Bank"),
    ],
)
def test_every_usual_form_of_a_joint_name_gives_both_people(name):
    assert names(full_name=name) == ["John//Smith", "Mary//Smith"]


@pytest.mark.parametrize(
    ("name", "people"),
    [
        ("Ann Lee & Raj Patel", "Ann//Lee Raj//Patel"),
        ("Lee, Ann & Raj Patel", "Ann//Lee Raj//Patel"),
        ("Mr and Mrs Paul Reyes", "Paul//Reyes //Reyes"),
        ("REYES, MR & MRS PAUL", "PAUL//REYES //REYES"),
        ("Dr. & Mrs. Reyes", "//Reyes //Reyes"),
        ("John A. & Mary B. Smith", "John/A./Smith Mary/B./Smith"),
        ("SMITH, JOHN A JR & MARY ANN", "JOHN/A/SMITH/JR MARY/ANN/SMITH"),
        ("John Smith Jr & Mary Smith", "John//Smith/Jr Mary//Smith"),
        ("Mary Ann & John Smith", "Mary/Ann/Smith John//Smith"),
        ("John, Mary and Tom Smith", "John//Smith Mary//Smith Tom//Smith"),
        ("Smith, John, Mary & Tom", "John//Smith Mary//Smith Tom//Smith"),
        ("Xiu & Wei Zhang", "Xiu//Zhang Wei//Zhang"),
        ("John & Mary Church", "John//Church Mary//Church"),
        *(
            (name, "John//Smith")
            for name in ("Estate of John Smith", "John Smith, Trustee", "John Smith (Deceased)")
        ),
        *((name, "John//Smith") for name in ("John Smith et ux", "John Smith and wife", "Smith, John, TTEE")),
        ("THOMAS, JOHN A & MARY B", "JOHN/A/THOMAS MARY/B/THOMAS"),
        ("Scott, David & Susan Scott", "David//Scott Susan//Scott"),
        ("SMITH JOHN A & JONES MARY B", "JOHN/A/SMITH MARY/B/JONES"),
        ("Logan & Harper Davis", "Logan//Davis Harper//Davis"),
        *((name, "John//Smith //Smith") for name in ("Mr/Mrs John Smith", "M/M John Smith")),
        *((name, "John//Smith") for name in ("John Smith c/o Mary Jones", "John Smith ETAL")),
        ("Estate of John Smith, Mary Smith Executor", "John//Smith"),
        ("Van Dyke, Mary Kate", "Mary/Kate/Van_Dyke"),
        ("Ann Or Lee", "Ann/Or/Lee"),
    ],
)
def test_each_person_gets_the_right_parts(name, people):
    assert names(full_name=name) == [person.replace("_", " ") for person in people.split()]


@pytest.mark.parametrize(
    ("row", "people"),
    [
        ({"given_name": "John & Mary", "middle_name": "A", "surname": "Smith"}, "John/A/Smith Mary//Smith"),
        ({"given_name": "Ann and Raj", "surname": "Lee & Patel"}, "Ann//Lee Raj//Patel"),
        ({"given_name": "John &", "middle_name": "Mary", "surname": "Smith"}, "John//Smith Mary//Smith"),
        ({"given_name": "John & Mary Ann", "surname": "Thomas"}, "John//Thomas Mary/Ann/Thomas"),
        ({"given_name": "Chaya", "middle_name": "Or", "surname": "Levi"}, "Chaya/Or/Levi"),
        ({"given_name": "Robert/Bob", "surname": "Smith"}, "Robert/Bob//Smith"),
        ({"surname": "John & Mary Smith"}, "John//Smith Mary//Smith"),
        ({"given_name": "Ann", "surname": "Lee/Patel"}, "Ann//Lee/Patel"),
        ({"given_name": "Ann", "middle_name": "N/A", "surname": "Lee"}, "Ann/N/A/Lee"),
    ],
)
def test_a_joint_name_may_be_spread_over_columns(row, people):
    assert names(**row) == people.split()


def test_the_ssn_and_the_birth_date_are_the_first_persons_and_the_address_is_shared():
    values = parties(
        full_name="John & Mary Smith", ssn="412557305", birth_date="1968-03-14", street="9 Elm St"
    ).values
    found = [values[name].to_pylist() for name in ("ssn", "birth_date", "street")]
    assert found == [["412557305", ""], ["1968-03-14", ""], ["9 Elm St"] * 2]


TYPES = {
    "trust": "Smith Family Trust|The John & Mary Smith Revocable Living Trust|Lee Trust|SMITH FAM TR"
    "|Ann Lee Trust U/A DTD 3/4/98|Trust of Ann Lee|Ann Lee ILIT|Ann Lee Trust c/o Elm Bank"
    "|Lee Trust, First National Bank Trustee",
    "organization": "Acme LLC|Gartman Rentals L.L.C.|Smith & Sons|Johnson & Johnson|AT&T|Barnes & Noble Books"
    "|First Baptist Church|Church of the Redeemer|Northern Trust Company|City of Dayton|Smith & Co|Smith Auto"
    "|Ann Lee Real Estate|John Smith DBA Quick Wash|Bank of America|Elm Park HOA|Acme Corp"
    "|Harris & Harris CPAs",
    "person": "Charlotte Church|Church, Mary Ann|Tyra Banks|Maria Co|Trust Moyo|Shirley Temple|Jude Law"
    "|Estate of Ann Lee|Ann Lee, Trustee|Ann Lee c/o Raj Patel|Smith/Jones, Ann|N/A|Xiaoming Bank"
    "|Hoa Nguyen|Nguyen, Hoa|James Council|P.C. Sharma|Church, Nevaeh Rose",
}


@pytest.mark.parametrize(
    ("party_type", "name"), [(one, name) for one in TYPES for name in TYPES[one].split("|")]
)
def test_the_type_of_a_party_is_read_from_its_name(party_type, name):
    assert parties(full_name=name).party_type.to_pylist() == [party_type]


@pytest.mark.parametrize(
    ("row", "party_type", "organization"),
    [
        ({"given_name": "Smith Family", "surname": "Trust"}, "trust", "Smith Family Trust"),
        ({"given_name": "Acme", "middle_name": "Tool", "surname": "Inc"}, "organization", "Acme Tool Inc"),
        ({"surname": "Blue Heron Kayaks"}, "organization", "Blue Heron Kayaks"),
        ({"full_name": "Zenwave Kayaks", "ssn": "31-4080827"}, "organization", "Zenwave Kayaks"),
        ({"organization": "Lee Trust"}, "trust", "Lee Trust"),
        ({"organization": "Zenwave"}, "organization", "Zenwave"),
        ({"full_name": "Ann Lee", "organization": "Acme Inc"}, "person", "Acme Inc"),
        ({"full_name": "Ann Lee", "ssn": "31-4080827"}, "person", ""),
        ({"given_name": "Ann", "surname": "Trust", "birth_date": "1968-03-14"}, "person", ""),
        ({"surname": "De La Cruz"}, "person", ""),
    ],
)
def test_the_other_columns_help_to_tell_the_type(row, party_type, organization):
    found = parties(**row)
    assert (found.party_type[0].as_py(), found.values["organization"][0].as_py()) == (
        party_type,
        organization,
    )


WORDS = st.sampled_from(
    ["Mr", "Mrs.", "&", "and", "/", ",", "Jr", "Ann", "Lee", "de", "Trust", "A", "Estate of", "3", "."]
)


@settings(max_examples=400, deadline=None, derandomize=True)
@given(st.lists(WORDS, max_size=7).map(" ".join), st.lists(WORDS, max_size=3).map(" ".join), st.booleans())
def test_any_name_gives_a_first_party_and_numbers_the_others(name, surname, is_split):
    found = parties(given_name=name, surname=surname) if is_split else parties(full_name=name)
    assert found.number.tolist() == list(range(1, len(found.party_type) + 1))
