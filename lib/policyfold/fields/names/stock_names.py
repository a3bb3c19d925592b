"""Names that stand in for one that is not known: Baby Girl, Spouse, John Doe, FNU. All text is folded."""

import pyarrow as pa

from policyfold.arrays import Strings
from policyfold.fields import text
from policyfold.fields.names.name_words import is_surname, word_set
from policyfold.fields.names.parsing import first_word

_ROLES = sorted(
    word_set(
        """SPOUSE WIFE HUSBAND PARTNER CHILD CHILDREN DAUGHTER DEPENDENT DEPENDANT INSURED OWNER
        POLICYHOLDER BENEFICIARY DRIVER MEMBER CUSTOMER CLIENT PATIENT RESIDENT OCCUPANT TENANT ANONYMOUS
        UNIDENTIFIED UNNAMED UNKNOWN UNK TEST"""
    )
)
# "First name unknown" and "last name unknown", which US papers give to a person who has only one name.
NO_GIVEN_NAME, NO_SURNAME = ["FNU", "NFN"], ["LNU", "NLN"]
STOCK_SURNAMES = ["DOE", "TEST", *NO_SURNAME]
_WITH_DOE = ["JOHN", "JANE", "J", "TEST", ""]
_SEXES = {"BOY": "M", "BB": "M", "MALE": "M", "GIRL": "F", "BG": "F", "FEMALE": "F"}
_BIRTH_ORDER = {"1": "A", "2": "B", "3": "C", "4": "D", "ONE": "A", "TWO": "B", "THREE": "C"}
_BABY, _SEX = "(?:BABY|INFANT|NEWBORN|TWIN|TRIPLET|CHILD|DEPENDENT) ?", "BOY|GIRL|MALE|FEMALE"
# A hospital may add the mother's name: "Girl1Renee".
_NEWBORN = (
    rf"^(?:{_BABY})*(?P<sex>{_SEX}|BB|BG|) ?(?:{_BABY})*(?P<order>[1-4]|[A-D]\b|ONE\b|TWO\b|THREE\b|).*$"
)
_IS_NEWBORN = rf"^((({_BABY})+({_SEX})?|{_SEX})(\b|\d)|(BB|BG) ?([1-4]|[A-D]\b|$))"


def without_stock_forenames(forenames: Strings) -> list[Strings]:
    """Blank stock given names. Return the rest, and a newborn's sex and its letter in a multiple birth."""
    is_newborn = text.matches(forenames, _IS_NEWBORN)
    sex, order = text.extract(text.blank(forenames, ~is_newborn), _NEWBORN)
    is_role = text.is_one_of(first_word(forenames)[0], _ROLES) | text.matches(forenames, r"\bOF\b")
    kept = text.blank(forenames, is_newborn | is_role)
    return [kept, text.translate(sex, _SEXES), text.translate(order, _BIRTH_ORDER)]


def without_stock_pairs(given: Strings, surname: Strings) -> list[Strings]:
    """Blank John Doe, and put the one name of "FNU Wahyuni" or "Wahyuni LNU" in both places."""
    is_nobody = text.is_one_of(surname, ["DOE", "TEST"]) & text.is_one_of(given, _WITH_DOE)
    no_given, no_surname = text.is_one_of(given, NO_GIVEN_NAME), text.is_one_of(surname, NO_SURNAME)
    only = text.where(no_given, text.blank(surname, no_surname), text.blank(given, ~no_surname))
    first, rest = first_word(only)
    # A known surname may be a whole family's, and so cannot stand for a given name.
    first = text.on_rows(no_given & text.is_filled(only) & ~text.is_filled(rest), _unless_a_surname, first)
    has_one = no_given | no_surname
    parts = text.where(has_one, first, given), text.where(has_one, text.either(rest, only), surname)
    return [text.blank(part, is_nobody) for part in parts]


def _unless_a_surname(words: Strings) -> Strings:
    return pa.array(["" if is_surname(word) else word for word in words.to_pylist()], pa.string())
