"""Showing records with at most the last four digits of an SSN, in whichever column it was typed."""

import re
from collections.abc import Mapping

from policyfold.config.columns import FIELD_SEPARATOR, Columns

_GAP = r"[\W_]{0,3}"
_SSN = re.compile(rf"(?<!\d)\d{{3}}{_GAP}\d{{2}}{_GAP}\d{{4}}(?!\d)")
# An SSN that has lost its leading zeros or gained a digit. Dates and phone numbers look like that too.
_LONG_NUMBER = re.compile(r"\d{7,}|(?<!\d)\d{2,4}-\d{1,3}-\d{3,5}(?!\d)")
_NUMERIC_KINDS = ("birth_date", "phone")
_ZIP_PLUS_FOUR = re.compile(r"(?<!\d)(\d{5})-\d{4}(?!\d)")
_POSTAL_KINDS = ("postcode", "address", "text")


def last_four(ssn: str) -> str:
    digits = re.sub(r"\D", "", ssn)
    return f"***-**-{digits[-4:].zfill(4)}" if digits else ssn


def masked_value(value: str, kind: str) -> str:
    if kind == "ssn":
        return last_four(value)
    if kind in _POSTAL_KINDS:
        # Nine digits, yet no SSN: the postcode is worth more to a reader than its last four.
        value = _ZIP_PLUS_FOUR.sub(r"\1", value)
    value = _SSN.sub(_hidden, value)
    return value if kind in _NUMERIC_KINDS else _LONG_NUMBER.sub(_hidden, value)


def masked_record(typed: str, columns: Columns) -> dict[str, str]:
    values = zip(columns.fields.items(), typed.split(FIELD_SEPARATOR), strict=False)
    return {name: masked_value(value, field.kind) for (name, field), value in values}


def packed(record: Mapping[str, str]) -> str:
    return FIELD_SEPARATOR.join(record.values())


def _hidden(found: re.Match[str]) -> str:
    return last_four(found[0])
