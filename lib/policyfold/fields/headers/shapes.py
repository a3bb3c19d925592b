"""What a sample of a column's values shows about its kind."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from policyfold.arrays import Strings
from policyfold.fields import text
from policyfold.fields.date_text import iso_dates
from policyfold.fields.kinds.addresses import LINE_SHAPE, STREET_SHAPE
from policyfold.fields.names.name_words import given_name_odds, is_surname
from policyfold.fields.parties.split import NAME_KINDS
from policyfold.fields.spellings import STATES

_MOST = 0.8
_DATE = r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2})($|[ T])"
_SSN = r"^(\d{3}|[X*]{3})-(\d\d|[X*]{2})-\d{4}$"
_EMAIL = r"^\S+@\S+\.\S+$"
# Shapes that hardly anything else has, in the order in which they are tried.
_DISTINCT_SHAPES = {
    "ssn": _SSN,
    "email": _EMAIL,
    "phone": r"^(\+?1[ .-]?)?(\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}\b",
    "address": LINE_SHAPE,
    "street": STREET_SHAPE,
}
# Shapes that tell a kind only where the header says nothing at all.
_LIKELY_SHAPES = {"state": f"^({'|'.join(STATES.values())})$", "postcode": r"^\d{5}(-\d{4})?$"}
# For each kind, what its values must mostly match and what they mostly must not.
_EXPECTED = {
    **dict.fromkeys(NAME_KINDS[:3], (r"\p{L}", r"^\P{L}*$|\d{3}|@|^(TRUE|FALSE|YES|NO)$")),
    "full_name": (r"\p{L}\p{L}|\p{Han}", r"\d{3}|@|^(TRUE|FALSE|YES|NO)$"),
    "ssn": (r"\d|XX|\*", f"{_DATE}|@"),
    "birth_date": (r"\d", f"{_SSN}|@"),
    "phone": (r"\d", f"{_DATE}|{_SSN}|@"),
    "email": ("@", "^$"),
    "postcode": (r"\d", f"{_DATE}|{_SSN}|@"),
    "city": (r"\p{L}", f"@|{STREET_SHAPE}"),
    "state": (r"", STREET_SHAPE),
    "street": (r"\p{L}", f"@|{LINE_SHAPE}"),
    "address": (r"\p{L}", _EMAIL),
}
# The median client is at least this old, and clients' births span at least this many years.
_LATEST_MEDIAN_BIRTH, _LEAST_BIRTH_SPAN = 2000, 20


class ColumnSample:
    """Some of a column's values. Blanks and placeholders are left out."""

    def __init__(self, values: Strings) -> None:
        folded = text.fold(values)
        is_blank = text.is_placeholder(folded) | text.is_one_of(folded, ["", *text.NULL_LIKE_NAMES])
        self.values, self.rows = folded.filter(pa.array(~is_blank)), len(values)

    def share(self, pattern: str) -> float:
        """Return the share of the values that match a pattern, or 0 if there are none."""
        return float(text.matches(self.values, pattern).sum() / max(len(self.values), 1))

    def mostly(self, pattern: str) -> bool:
        return self.share(pattern) >= _MOST

    @property
    def varies(self) -> bool:
        """Whether the values differ as clients' do, where an agent's or a product's would repeat."""
        return len(self.values.unique()) >= min(0.3 * len(self.values), 100)

    def contradicts(self, kind: str) -> bool:
        """Say whether the values cannot be of this kind."""
        if kind == "unit":
            # On an auto policy the units are the vehicles, and every row has one.
            return len(self.values) >= max(0.9 * self.rows, 10) and self.share(r"^0*\d$") >= 0.95
        needed, excluded = _EXPECTED.get(kind, ("", "^$"))
        return len(self.values) > 1 and (self.share(needed) <= 1 - _MOST or self.mostly(excluded))

    def distinct_kind(self) -> str | None:
        """Return the kind that the values' shape leaves no doubt about, if any."""
        return next((kind for kind, shape in _DISTINCT_SHAPES.items() if self.mostly(shape)), None)

    def likely_kind(self) -> str | None:
        """Return the likeliest kind of a column whose header says nothing, apart from the names."""
        found = self.distinct_kind() or next(
            (one for one, shape in _LIKELY_SHAPES.items() if self.mostly(shape)), None
        )
        return found or ("birth_date" if self._are_birth_dates() else None)

    def name_kind(self) -> str | None:
        """Return `full_name`, `given_name` or `surname` if the values are mostly such names."""
        names = [re.findall(r"[^\W\d]{2,}", value) for value in self.values.to_pylist()]

        def are_mostly(test: Callable[[list[str]], bool]) -> bool:
            return sum(bool(words) and test(words) for words in names) > len(names) / 2

        if self.share(r"\d|@") > 1 - _MOST or not self.varies or self.mostly(_LIKELY_SHAPES["state"]):
            return None
        if are_mostly(lambda words: len(words) > 1 and max(map(given_name_odds, words)) > 1):
            return "full_name"
        if are_mostly(lambda words: given_name_odds(words[0]) > 1):
            return "given_name"
        return "surname" if are_mostly(lambda words: len(words) < 3 and is_surname(words[-1])) else None

    def are_32_bit_floats(self) -> bool:
        """Say whether several large numbers are written as floats, and a 32-bit float gives every one."""
        floats = self.values.filter(pa.array(text.matches(self.values, r"^(\d\.\d+E\+?0?8|\d{9}\.0)$")))
        numbers = set(map(float, floats.to_pylist()))
        return len(numbers) >= 4 and all(
            one in (float(np.float32(one)), float(str(np.float32(one)))) for one in numbers
        )

    def _are_birth_dates(self) -> bool:
        if not self.mostly(rf"{_DATE}|^(19|20)\d{{6}}$"):
            return False
        dates = iso_dates(self.values, np.zeros(len(self.values), bool)).to_pylist()
        years = [int(date[:4]) for date in dates if date]
        is_old = len(years) >= _MOST * len(dates) and np.median(years) <= _LATEST_MEDIAN_BIRTH
        return bool(is_old and np.ptp(years) >= _LEAST_BIRTH_SPAN)


def looks_like_a_value(cell: str) -> bool:
    """Say whether a cell of a file's first row is more likely a client's value than a header."""
    words = re.findall(r"[^\W\d_]+", cell.upper())
    is_name = 0 < len(words) < 4 and "_" not in cell and given_name_odds(words[0]) > 10
    return is_name or bool(
        re.search(r"@\w+\.|^[\d(][\d\W]{4,}|^\d+ +\w+ +\w|\d{3}\W\d{2}\W\d{4}|\d{7}", cell)
    )
