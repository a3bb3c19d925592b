import unicodedata

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from policyfold.config.schema import RawField, Schema
from policyfold.fields.cleaning import clean_alone, clean_columns
from policyfold.fields.date_text import iso_dates
from policyfold.fields.kinds import KINDS
from policyfold.fields.layout import Layout
from policyfold.fields.profiles import FIELD_SEPARATOR, VALUE_SEPARATOR
from policyfold.fields.raw_values import from_rows, unpack
from policyfold.stages.clean import clean_table

COMPARED_KINDS = [name for name, kind in KINDS.items() if kind.comparisons]


def layout_of(**kinds):
    return Layout(
        Schema(fields={name: RawField(kind=kind, label=name) for name, kind in kinds.items()}, sources={})
    )


def cleaned_together(wanted, **values):
    """Clean values that are named after their kinds, and return the fields of the `wanted` one."""
    layout = layout_of(**{name: name for name in values} | {"other": "category"})
    fields = clean_columns(unpack(from_rows([values], layout.schema)), layout)[wanted]
    return [values[0].as_py() for values in fields.values()]


def cleaned(kind, value, beside="Other"):
    return cleaned_together(kind, **{kind: value}, other=beside)


@pytest.mark.parametrize(
    ("kind", "spellings"),
    [
        ("ssn", ["012-34-5679", "012345679", "12345679", "12345679.0", " 012 34 5679 "]),
        ("ssn", ["XXX-XX-4408", "***-**-4408", "4408", "000-00-4408", "999-99-4408"]),
        ("postcode", ["02134", "2134", "2134.0", "02134-1001", "021341001", "21341001"]),
        ("postcode", ["sw1a 2jh", "SW1A2JH"]),
        ("state", ["New York", "ny", "N.Y.", "NEW  YORK"]),
        ("surname", ["Muñoz", "MUNOZ", unicodedata.normalize("NFD", "muñoz"), " Munoz "]),
        ("surname", ["O'Hare", "O’Hare", "OHARE"]),
        ("surname", ["Whitford", "Whitford, MD", "Whitford Ph.D.", "WHITFORD ESQ"]),
        ("suffix", ["Jr", "Jr., MD", "junior"]),
        ("sex", ["F", "female", "Woman"]),
        ("state", ["Guam", "GU"]),
        ("street", ["215 Canal St Apt 9", "Apt 9, 215 Canal St", "215 Canal Street 9", "215 Canal St Spc 9"]),
        ("street", ["9 Pier Ave 2nd Floor", "9 Pier Avenue Fl 2", "c/o Ann Lee, 9 Pier Ave, Floor 2"]),
        ("street", ["4 Elm St Basement", "4 Elm St BSMT", "4 Elm Street, Apt Bsmt"]),
        ("street", ["12 Fox Holw", "12 Fox Hollow"]),
        ("street", ["PO Box 58", "POB 58", "Post Office Box 58", "P.O. Box #58", "Box 58"]),
        ("street", ["RR 3 Box 97", "Rural Route 3, Box 97", "R.R. 3 #97", "RFD 3 Box 97"]),
        ("birth_date", ["1966", "1966-01-01", "12/31/1966"]),
        ("given_name", ["Dr. Ann", "ann", "Lt Col Ann", "Rev. Dr. Ann"]),
        (
            "street",
            ["18 North Elm Street, Apt. 3", "18 N ELM ST #3", "18 n. elm st unit 3", "18 N Elm St Apt # 3"],
        ),
        ("phone", ["(702) 919-1300", "+1 702 919 1300", "7029191300.0", "702.919.1300 x12"]),
        ("email", ["Ann Lee <ann@example.com>", "ANN@EXAMPLE.COM"]),
        ("organization", ["The Lee Family Living Trust", "LEE TRUST U/A DTD 3/4/98", "Lee Revocable Tr"]),
        ("organization", ["The Acme Company, Inc.", "ACME", "Acme L.L.C."]),
        (
            "birth_date",
            [
                *("1978-11-12", "11/12/1978", "12/11/1978", "12.11.78", "19781112", "11121978", "19781112.0"),
                *(
                    "Nov 12, 1978",
                    "12-Nov-78",
                    "12th of November 1978",
                    "Sunday, November 12, 1978",
                    "12NOV1978",
                ),
                *("28806", "28806.0", "1978-11-12 00:00:00", "1978-11-12T00:00:00Z", "1978/11/12", "111278"),
            ],
        ),
        ("birth_date", ["1991-08-20", "20/8/1991", "8/20/91", "20081991", "8201991"]),
        ("birth_date", ["2011-05-24", "24-May-11", "5/24/11"]),
        ("birth_date", ["1905-06-23", "6/23/1905"]),
    ],
)
def test_spellings_of_one_value_are_cleaned_alike(kind, spellings):
    results = {spelling: cleaned(kind, spelling) for spelling in spellings}
    assert all(result == results[spellings[0]] for result in results.values()), results
    assert results[spellings[0]][0]


@pytest.mark.parametrize("kind", COMPARED_KINDS)
@pytest.mark.parametrize("blank", ["", "  ", "N/A", "NULL", "null", "unknown", "None", "-", "?"])
def test_placeholders_are_missing(kind, blank):
    assert not any(cleaned(kind, blank))


@pytest.mark.parametrize(
    ("kind", "filler"),
    [
        *(
            ("ssn", ssn)
            for ssn in ("999-99-9999", "000-00-0000", "123-45-6789", "078-05-1120", "XXX-XX-XXXX")
        ),
        *(("birth_date", date) for date in ("1900-01-01", "1/1/1900", "0000-00-00", "9999-12-31", "0")),
        *(
            ("street", street)
            for street in ("Address Unknown", "General Delivery", "HOMELESS", "No Fixed Abode")
        ),
        ("postcode", "00000"),
        ("phone", "000-000-0000"),
    ],
)
def test_well_known_fillers_are_missing(kind, filler):
    assert cleaned(kind, filler) == [""]


def test_an_impossible_date_or_ssn_is_still_evidence():
    assert cleaned("birth_date", "1978-02-31") == ["19780231"]
    assert cleaned("ssn", "666-12-0000") == ["666120000"]


@pytest.mark.parametrize(
    ("raw", "beside"), [("Null", "Edith"), ("NULL", "EDITH"), ("Na", "Li"), ("na", "li")]
)
def test_a_client_named_null_or_na_survives(raw, beside):
    assert cleaned("surname", raw, beside)[0] == raw.upper()


@pytest.mark.parametrize("name", ["王", "Иванов", "محمد", "គឹម", "शर्मा"])
def test_other_scripts_are_kept(name):
    assert cleaned("surname", name)[0] == name.upper()


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("Dr. Ann B. de la Cruz Jr.", ["ANN", "B", "DE LA CRUZ", "JR"]),
        ("Smith-Jones, Mary Kate", ["MARY", "KATE", "SMITH JONES", ""]),
        ("Mary Smith-Jones", ["MARY", "", "SMITH JONES", ""]),
        ("Drummond Sr, Walter", ["WALTER", "", "DRUMMOND", "SR"]),
        ("Walter Drummond, III", ["WALTER", "", "DRUMMOND", "III"]),
        ("王伟", ["伟", "", "王", ""]),
        ("Alan Whitford, MD", ["ALAN", "", "WHITFORD", ""]),
        ("Preston Yarborough Jr., M.D.", ["PRESTON", "", "YARBOROUGH", "JR"]),
        ("Lt Col John Smith 3rd, USAF (Ret.)", ["JOHN", "", "SMITH", "III"]),
        ("Sister Agnes Doyle, OSB", ["AGNES", "", "DOYLE", ""]),
        ("Lord, Natasha", ["NATASHA", "", "LORD", ""]),
        ("LAN THI DO", ["LAN", "THI", "DO", ""]),
        ("HAVERKAMP MILDRED J", ["MILDRED", "J", "HAVERKAMP", ""]),
        ("SMITH JOHN JR", ["JOHN", "", "SMITH", "JR"]),
        ("Mary Ann S", ["MARY", "ANN", "S", ""]),
        ("F. Scott Ridgeway", ["F", "SCOTT", "RIDGEWAY", ""]),
        ("Mrs. Chester Applewhite", ["", "", "APPLEWHITE", ""]),
        ("De Andre Whitlow", ["DEANDRE", "", "WHITLOW", ""]),
        ("Baron Davis", ["BARON", "", "DAVIS", ""]),
        ("Porter Langhorne V", ["PORTER", "", "LANGHORNE", "V"]),
        ("Lamont Gaskill Junior", ["LAMONT", "", "GASKILL", "JR"]),
        ("Ann Senior", ["ANN", "", "SENIOR", ""]),
        ("NELSON KEITH", ["KEITH", "", "NELSON", ""]),
        ("Wife of Norbert Szabo", ["", "", "SZABO", ""]),
        ("Mrs Reyes", ["", "", "REYES", ""]),
        ("Baby Boy B Okonjo", ["", "", "OKONJO", "B"]),
        ("John Doe", ["", "", "", ""]),
        ("Anna Doe", ["ANNA", "", "DOE", ""]),
        ("FNU Wahyuni", ["WAHYUNI", "", "WAHYUNI", ""]),
    ],
)
def test_a_full_name_is_split(name, parts):
    assert cleaned("full_name", name)[:4] == parts


@pytest.mark.parametrize(
    ("name", "sex"),
    [
        ("Mrs J", "F"),
        ("Mr. Dana", "M"),
        ("Mrs Chester", "F"),
        ("Baby Girl", "F"),
        ("Ruth", "F?"),
        ("Dana", ""),
    ],
)
def test_a_title_states_a_sex_and_a_given_name_suggests_one(name, sex):
    assert cleaned("given_name", name)[-1] == sex


@pytest.mark.parametrize(
    "name",
    [
        "Babette",
        "Boyd",
        "Girlie",
        "Twinkle",
        "Son",
        "Maleah",
        "Major",
        "Dean",
        "Md",
        "Baron",
        "Judge",
        "Minor",
    ],
)
def test_a_name_that_looks_like_a_stock_name_or_a_title_is_kept(name):
    assert cleaned("given_name", name)[0] == name.upper()


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        ("123 Main Street, Las Vegas NV 89132", ["123 MAIN ST", "89132", "LAS VEGAS", "NV"]),
        ("80 Delaware Ave SE Washington DC 40040", ["80 DELAWARE AVE SE", "40040", "WASHINGTON", "DC"]),
        (
            "5 Heron Way, Apt 2, Davenport, Iowa 52803-1234, USA",
            ["5 HERON WAY #2", "52803", "DAVENPORT", "IA"],
        ),
        ("Rural Route 3 Box 97 Kalona IA 52247", ["RR 3 #97", "52247", "KALONA", "IA"]),
        ("12 Fox Hollow Bend OR 97701", ["12 FOX HOLLOW", "97701", "BEND", "OR"]),
        ("12 Lantern Hill Rd Lot 4 Salem OR", ["12 LANTERN HILL RD #4", "", "SALEM", "OR"]),
        ("Apt 9, 215 Canal St, Hagatna, Guam 96910", ["215 CANAL ST #9", "96910", "HAGATNA", "GU"]),
        ("PSC 41, Box 2207, APO, AE 09464", ["PSC 41 #2207", "9464", "APO", "AE"]),
        ("7 Weir St, Flat Rock, MI 48134", ["7 WEIR ST", "48134", "FLAT ROCK", "MI"]),
        ("18 Larkspur Ct", ["18 LARKSPUR CT", "", "", ""]),
        ("P.O. Box 12987", ["PO BOX 12987", "", "", ""]),
    ],
)
def test_a_one_line_address_is_split(line, parts):
    assert cleaned("address", line) == parts


@pytest.mark.parametrize(
    ("pieces", "street"),
    [
        ({"street": "500 High St", "unit": "Apt 2A"}, "500 HIGH ST #2A"),
        ({"street": "500 High St", "unit": "2A"}, "500 HIGH ST #2A"),
        ({"street": "500 High St Apt 2A", "unit": "2A"}, "500 HIGH ST #2A"),
        ({"street": "500 High St", "unit": "c/o Ann Lee"}, "500 HIGH ST"),
        ({"street": "c/o Ann Lee", "unit": "500 High St"}, "500 HIGH ST"),
        ({"street": "", "unit": "2A"}, ""),
        (
            {"house_number": "18", "street_predirection": "N", "street": "Elm", "street_type": "Street"},
            "18 N ELM ST",
        ),
    ],
)
def test_a_street_in_pieces_is_joined(pieces, street):
    assert cleaned_together("street", **pieces) == [street]


@pytest.mark.parametrize(
    ("pieces", "date"),
    [(("1968", "3", "14"), "19680314"), (("68", "Mar", "14.0"), "19680314"), (("1968", "", ""), "19680000")],
)
def test_a_birth_date_in_pieces_is_joined(pieces, date):
    values = dict(zip(("birth_year", "birth_month", "birth_day"), pieces, strict=True))
    assert cleaned_together("birth_date", **values) == [date]


@pytest.mark.parametrize(
    ("raw", "month_first", "day_first"),
    [
        ("03/04/1970", "1970-03-04", "1970-04-03"),
        ("030470", "1970-03-04", "1970-04-03"),
        ("25/04/1970", "1970-04-25", "1970-04-25"),
        ("04/25/1970", "1970-04-25", "1970-04-25"),
        *(
            (raw, "1970-03-04", "1970-03-04")
            for raw in ("1970-03-04", "19700304", "4 Mar 1970", "March 4, 70", "25631")
        ),
        ("1970", "1970", "1970"),
        *(
            (raw, "", "")
            for raw in ("1968-03-41", "1970-02-30", "1970-13-04", "2999-01-02", "1900-01-01", "n/a")
        ),
    ],
)
def test_a_birth_date_is_written_as_iso_unless_it_is_impossible(raw, month_first, day_first):
    assert iso_dates(pa.array([raw] * 2), np.array([False, True])).to_pylist() == [month_first, day_first]


def test_two_phone_columns_pool_and_two_identifiers_do_not():
    layout = layout_of(a="phone", b="phone", c="identifier", d="identifier")
    raw = from_rows(
        [{"a": "702-919-1300", "b": "702-221-2412", "c": "A1234567", "d": "B7654321"}], layout.schema
    )
    fields = clean_alone(raw, layout)[0].as_py().split(FIELD_SEPARATOR)
    assert fields == ["A1234567", "B7654321", f"7029191300{VALUE_SEPARATOR}7022212412"]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.text(st.characters(exclude_characters=FIELD_SEPARATOR, exclude_categories=["Cs"]))
    | st.text("0123456789-/ .٣²")
)
def test_any_text_in_any_column_gives_one_value_for_each_field(value):
    layout = layout_of(**{kind: kind for kind in KINDS})
    raw = from_rows([dict.fromkeys(KINDS, value)], layout.schema)
    table = clean_table(pa.table({"record_id": ["1"], "source": [""], "raw": raw}), layout)
    assert table["cleaned"][0].as_py().count(FIELD_SEPARATOR) == len(layout.fields) - 1
