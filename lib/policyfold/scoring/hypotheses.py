"""The alternative hypotheses: who else two records that look alike may belong to.

What housemates, twins and namesakes share is in each comparison's `shared_with`, and training adjusts it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from policyfold.fields.comparison import HOUSEMATE, NAMESAKE, NEIGHBOUR, TWIN

MISSING_LEVEL, NO_FIELD = "missing", "no field"  # a pair lacks the value; the whole store does
SAME_NAME = "same-name stranger"
_NAMES = {"given_name": 1.0, "surname": 1.0, "sex": 0.95, "organization": 1.0}
_OTHER_STREET = ("other unit", "same road", "alike", "different")


@dataclass(frozen=True)
class Hypothesis:
    description: str
    shared: Mapping[str, float] = field(default_factory=dict)  # as in `Relative`
    # With `raised_by` it is weighed only where, in one of those rules, each field has one of its levels.
    # Training cannot tell it from a client with an error, so its odds are a fixed share of a match's.
    # A share of 0.3 holds a pair just below the default threshold, until a field that is not shared agrees.
    raised_by: tuple[Mapping[str, tuple[str, ...]], ...] = ()
    fixed_odds: float = 0.0
    resembles: str | None = None  # the relative whose shares and lookalikes it has too


HYPOTHESES = {
    HOUSEMATE: Hypothesis("two people of one household"),
    TWIN: Hypothesis("twins"),
    NAMESAKE: Hypothesis("a parent and a child of the same name"),
    SAME_NAME: Hypothesis("two strangers of the same name", _NAMES),
    "sibling": Hypothesis(
        "siblings who share a first name and go by the second",
        _NAMES | {"birth_date": 0.4},
        raised_by=({"middle_name": ("another name", "different")},),
        fixed_odds=0.04,
        resembles=TWIN,
    ),
    NEIGHBOUR: Hypothesis(
        "two parties of the same name, not known to share an address",
        _NAMES | {"address": 1.0},
        raised_by=({"street": (*_OTHER_STREET, MISSING_LEVEL)},),
        fixed_odds=0.3,
    ),
    "coincidence": Hypothesis(
        "two strangers of the same name, each with an SSN of their own",
        _NAMES | dict.fromkeys(("middle_name", "birth_date", "ssn", "address"), 1.0),
        raised_by=(
            {"ssn": ("different",), "street": ("different", MISSING_LEVEL, NO_FIELD)},
            {"ssn": ("different",), "street": _OTHER_STREET, "postcode": ("different",)},
        ),
        fixed_odds=0.3,
    ),
    "branch": Hypothesis(
        "two branches of one organisation",
        {"organization": 1.0, "address": 1.0, "phone": 0.9, "email": 0.9},
        raised_by=({"organization": ("part", "alike"), "street": _OTHER_STREET},),
        fixed_odds=0.3,
    ),
}
