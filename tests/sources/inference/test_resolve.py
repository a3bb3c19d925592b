import tomllib

import numpy as np
import pandas as pd
import pytest

from in_memory import columns_of, people
from policyfold.config.errors import RefusedError
from policyfold.config.settings import load_settings
from policyfold.fields.headers.meanings import distinct_names
from policyfold.steward.init import render_template


def resolve(header, **settings):
    return columns_of(pd.DataFrame(columns=distinct_names(header)), settings)


def kinds(*header):
    return {name: field.kind for name, field in resolve(list(header)).fields.items()}


@pytest.mark.parametrize(
    ("header", "kind"),
    [
        ("Social Security No.", "ssn"),
        ("SSN_NUMBER", "ssn"),
        ("Insured's SSN", "ssn"),
        ("LAST NAME", "surname"),
        ("PRIMARY_NAME_LAST", "surname"),
        ("previous_last_name", "surname"),
        ("FIRST", "given_name"),
        ("Client Name", "full_name"),
        ("Date of Birth (MM/DD/YYYY)", "birth_date"),
        ("[Zip Code]", "postcode"),
        ("ADDR_POSTAL_CODE", "postcode"),
        ("ADDR_LINE1", "street"),
        ("ADDR_FULL", "address"),
        ("phone_2", "phone"),
        ("SECONDARY_NAME_ORG", "organization"),
        *((header, "given_name") for header in ("INSD_FRST_NM", "name.given", "FName", "insuredfirstname")),
        *((header, "given_name") for header in ("Previous First Name", "OWNR_FST_NM", "Nickname")),
        *((header, "middle_name") for header in ("midl_name", "MID_INIT", "M.I.", "MDDL_NM")),
        *((header, "surname") for header in ("LST_NM", "name.family", "Maiden Name", "policyHolderLastName")),
        *((header, "full_name") for header in ("named_insured", "First Named Insured", "Policyholder")),
        *((header, "birth_date") for header in ("BRTH_DT", "D.O.B.", "Birthday", "dateOfBirth")),
        *((header, "birth_year") for header in ("birth_year", "YOB")),
        *((header, "ssn") for header in ("SSN_LAST4", "SSN__c", "Last Four of SSN", "SOC_SEC_NBR", "taxId")),
        *(
            (header, "street")
            for header in ("res_street_address", "address.street", "ADDR_LN_1", "mail_addr1")
        ),
        *((header, "city") for header in ("res_city_desc", "MailingCity")),
        *((header, "phone") for header in ("PHN_NBR", "full_phone_number", "Contact Phone", "MobilePhone")),
        *((header, "identifier") for header in ("DL_NBR", "DRVR_LIC_NO", "Driver's License", "FEIN")),
        ("name_suffix_lbl", "suffix"),
        ("ST_CD", "state"),
        ("PH_DOB", "birth_date"),
        ("PNI_FirstName", "given_name"),
        *((header, "ssn") for header in ("INS_SSN", "FinServ__TaxId__c", "WS-CUST-SSN")),
        *((header, "phone") for header in ("PH_NO", "HM_PH")),
        ("GNDR_CD", "sex"),
        ("E-mail Address", "email"),
    ],
)
def test_usual_headers_are_recognised(header, kind):
    assert kinds(header, "email (2)")[header] == kind


@pytest.mark.parametrize(
    "header",
    [
        *("agent_name", "beneficiary_ssn", "spouse_dob", "Employer Phone", "Name (Agent)", "policy_state"),
        *("secondary_insured_name", "address_line_3", "premium", "group_id", "address_id"),
        *("InsuredName2", "state_id", "company_code", "phone_id"),
        *("Owner Name", "insured2_first_name", "birth_state", "VEH_MDL_NM", "zip4", "unit", "ip_address"),
        *("DRIVERS_LICENSE_STATE", "PHONE_TYPE"),
    ],
)
def test_columns_about_something_else_are_ignored(header):
    assert resolve(["last", "ssn", header]).ignored == [header]


def test_a_bare_address_is_the_street_beside_a_city():
    assert kinds("LAST", "ADDRESS", "CITY")["ADDRESS"] == "street"
    assert kinds("LAST", "ADDRESS")["ADDRESS"] == "address"


@pytest.mark.parametrize("header", ["description", "address", "company_name"])
def test_a_lone_column_is_text(header):
    assert kinds("id", header) == {header: "text"}


def test_a_client_number_is_the_id_only_when_nothing_better_is():
    assert resolve(["client_id", "Policy Number", "ssn"]).id == ["Policy Number"]
    assert resolve(["client_id", "ssn"]).id == ["client_id"]
    assert resolve(["client_id", "ssn"], id="").id == []


@pytest.mark.parametrize(
    ("header", "settings", "cause"),
    [
        (["id", "record_id", "ssn"], {}, 'id = "id"'),
        (["id", "id", "ssn"], {}, "record id"),
        (["ssn", "Social Security Number"], {}, r"\[fields\]"),
        (["dob", "dob"], {}, r"`dob \(1\)`, `dob \(2\)`"),
        (["id", "ssn"], {"fields": {"last": {"kind": "surname"}}}, "no column `last`.*`id`, `ssn`"),
        (["id", "ssn"], {"fields": {"ssn": {"kind": "social"}}}, "Unknown kind `social`.*given_name"),
    ],
)
def test_an_ambiguous_or_missing_column_is_refused(header, settings, cause):
    with pytest.raises(RefusedError, match=cause):
        resolve(header, **settings)


def test_a_file_without_a_header_is_refused_without_showing_its_first_record():
    with pytest.raises(RefusedError, match="must have a header") as refusal:
        resolve(["P1", "Daniel", "Voskamp"])
    assert "Voskamp" not in str(refusal.value)


def test_configured_fields_replace_inference_and_forgive_case():
    columns = resolve(["ID", "Nom De Famille", "ssn"], fields={"nom_de_famille": {"kind": "surname"}})
    assert (columns.id, list(columns.fields), columns.ignored) == (["ID"], ["nom_de_famille"], ["ssn"])


@pytest.mark.parametrize("source", ["", "auto", "a.b"])
@pytest.mark.parametrize("id_column", ['Policy "No."', "premium"])
def test_the_template_loads_back_to_the_same_columns(id_column, source):
    frame = pd.DataFrame(columns=[id_column, "Last\nName", "ssn\\", 'x\nid = "y"\x7f', "名前 🙂", "seen"])
    settings = load_settings({"recency": "seen", "separator": "\t", "keys": [["ssn"]]})
    columns = columns_of(frame, settings, source)
    loaded = load_settings(tomllib.loads(render_template({source: columns}, settings)))
    assert columns_of(frame, loaded, source).model_dump(exclude={"settings"}) == columns.model_dump(
        exclude={"settings"}
    )
    assert (loaded.of_source(source).separator, loaded.keys) == ("\t", [["ssn"]])


@pytest.mark.parametrize("header", ["MRN", "Contact ID", "PLCY_NO", "patient_no", "Id"])
def test_usual_ids_are_recognised(header):
    assert resolve([header, "last", "ssn"]).id == [header]


@pytest.mark.parametrize(
    "header", ["LAST_UPD_DT", "Updated", "last_modified", "LastModifiedDate", "CHG_TS", "SystemModstamp"]
)
def test_a_header_that_says_last_changed_is_the_recency(header):
    others = ["last", "ssn", "created_at", "updated_by", "effective_date", "address_changed"]
    assert resolve([*others, header]).recency == header
    assert resolve([*others, header], recency="").recency is None


@pytest.mark.parametrize(
    ("header", "ignored"),
    [
        ("patient_first_name patient_last_name dob ssn insured_name", "insured_name"),
        ("patient_name patient_dob contact_name contact_phone", "contact_name contact_phone"),
        ("insured_name insured_phone driver_name driver_dob license_no", "insured_name insured_phone"),
        ("client_name member_first_name member_last_name dob", "client_name"),
        ("first_name insured_last_name insured_dob contact_email owner_name", "owner_name"),
        ("company_name ein contact_name", "contact_name"),
        ("last ssn ssn4 tax_id", ""),
    ],
)
def test_of_several_named_parties_the_best_described_is_the_client(header, ignored):
    assert resolve(header.split()).ignored == ignored.split()


def test_a_policy_number_is_completed_only_if_it_repeats():
    header = "POL_NBR VEH_SEQ DRVR_SEQ ROLE_CD last"
    drivers = columns_of(people("1|1|1|DRV|Ng", "1|1|2|DRV|Li", columns=header))
    assert (drivers.id, drivers.policy, drivers.role) == (["POL_NBR", "DRVR_SEQ"], "POL_NBR", "ROLE_CD")
    assert columns_of(people("1|1|1|DRV|Ng", "2|1|1|DRV|Li", columns=header)).id == ["POL_NBR"]
    assert columns_of(people("1|OWNER|Ng", "1|INSURED|Ng", columns="policy role last")).id == [
        "policy",
        "role",
    ]


def test_a_policy_number_that_repeats_only_far_down_is_completed_too():
    rows = [f"{policy}|{sequence}|Ng" for sequence in (1, 2) for policy in range(1_200)]
    assert columns_of(people(*rows, columns="policy_no seq last")).id == ["policy_no", "seq"]


def test_a_record_id_beside_a_policy_number_is_the_id():
    columns = resolve(["id", "policy_no", "last", "ssn"])
    assert (columns.id, columns.policy, columns.shares_policies) == (["id"], "policy_no", True)


def test_the_schema_names_a_value_alike_whatever_its_header_and_position():
    one = resolve(
        ["DL_NBR", "GNDR_CD", "Maiden Name", "LST_NM", "mail_addr1", "mail_addr2", "res_street"]
    ).names
    other = resolve(
        ["Street", "Mailing Apt", "Mailing Street", "Surname", "prior_last", "Sex", "License No"]
    ).names
    assert list(one.values()) == [
        "driver_license",
        "sex",
        "previous_surname",
        "surname",
        "street_2",
        "unit_2",
        "street",
    ]
    assert list(other.values()) == list(one.values())[::-1]


PEOPLE = (
    "Margaret|Okafor|412-55-7305|1968-03-14|418 Alder St|OH|45402|m@example.com",
    "Lyle|Gunnarson|031-44-2946|1941-11-02|31 Pine Street|ME|04102|l@example.com",
    "Horace|Wilson|267-83-1190|1975-12-30|900 Larch Dr|GA|31201|h@example.com",
)
KINDS = ["given_name", "surname", "ssn", "birth_date", "street", "state", "postcode", "email"]


def kinds_with_values(header, config=None):
    return {
        name: field.kind for name, field in columns_of(people(*PEOPLE, columns=header), config).fields.items()
    }


def test_values_speak_where_the_header_is_silent():
    assert list(kinds_with_values("col1 col2 col3 col4 col5 col6 col7 col8").values()) == KINDS


def test_values_overrule_a_header_that_they_contradict():
    assert list(kinds_with_values("first last dob ssn st state zip email").values()) == KINDS


def test_an_unknown_header_counts_only_with_a_distinct_shape_and_no_word_for_someone_else():
    found = kinds_with_values("first last nummer issued garaging x y correo")
    assert (found["nummer"], found["correo"]) == ("ssn", "email")
    assert not {"issued", "garaging"} & set(found)


@pytest.mark.parametrize(
    "header", ["TXP_FRST_NM TXP_LST_NM TXP_SSN TXP_DOB", "vorname nachname nummer TXP_DOB"]
)
def test_ignored_names_are_refused_with_a_configuration_that_works(header):
    header += " street state zip email"
    with pytest.raises(RefusedError, match="look like names") as refusal:
        kinds_with_values(header)
    pasted = tomllib.loads(str(refusal.value).partition("\n\n")[2])
    assert list(kinds_with_values(header, pasted).values()) == KINDS
    assert "Okafor" not in str(refusal.value)


def test_columns_stand_from_night_to_night_though_the_sample_changes():
    header = "col1 col2 col3 col4 col5 col6 col7 col8"
    first = columns_of(people(*PEOPLE, columns=header))
    assert columns_of(people("|||||||", columns=header).iloc[:, ::-1], stored=first) == first


@pytest.mark.parametrize(
    ("dates", "day_first"),
    [("03/04/1970 25/04/1970", True), ("03/04/1970 04/25/1970", False), ("03/04/1970", None)],
)
def test_the_order_of_day_and_month_is_taken_from_the_dates_that_show_it(dates, day_first):
    frame = people(*(f"Ng|{date}" for date in dates.split()), columns="last dob")
    assert columns_of(frame).birth_date_day_first is day_first


def test_ssns_that_went_through_32_bit_floats_are_refused():
    ssns = [412557305, 528195518, 267831190, 318402207]
    exact = people(*(f"Ng|{ssn}.0" for ssn in ssns), columns="last ssn")
    assert "ssn" in columns_of(exact).fields
    with pytest.raises(RefusedError, match="32-bit"):
        columns_of(exact.assign(ssn=[f"{np.float32(ssn):.1f}" for ssn in ssns]))
