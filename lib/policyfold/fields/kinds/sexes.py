"""A person's sex: stated in a column of its own, or shown by a title or a given name."""

from functools import reduce

from policyfold.arrays import Flags, Ints, Strings
from policyfold.fields import text
from policyfold.fields.comparison import (
    HOUSEMATE,
    NAMESAKE,
    NOT_COMPARABLE,
    PARTIAL,
    TWIN,
    Comparison,
    Kind,
    Level,
)
from policyfold.fields.value_parts import same_part
from policyfold.fields.vocabulary import Vocabulary

_SEXES = {
    **dict.fromkeys(("MALE", "MAN", "MR", "MISTER", "MASTER", "SIR", "FR", "FATHER", "BROTHER"), "M"),
    **dict.fromkeys(
        ("FEMALE", "WOMAN", "MRS", "MS", "MISS", "MADAM", "DAME", "LADY", "SISTER", "MOTHER"), "F"
    ),
}
_UNKNOWN_SEXES = ["U", "0", "9", "OTHER", "UNSPECIFIED", "UNDESIGNATED", "DECLINED", "NOT SPECIFIED"]
GUESSED = "?"  # follows a sex that only the given name shows


def sex_of_title(titles: Strings) -> Strings:
    """Return M or F for a title such as MR or SISTER, and a blank for any other."""
    return text.extract(text.translate_words(titles, _SEXES), r"\b(?P<sex>[MF])\b")[0]


def marked_as_guessed(sexes: Strings) -> Strings:
    """Mark sexes that only a given name shows, so that they weigh less than stated ones."""
    return text.replace(sexes, "(.)", rf"\1{GUESSED}")


def _clean_sex(values: Strings) -> list[Strings]:
    sexes = text.translate(text.characters(values), _SEXES)
    return [text.blank(sexes, text.is_one_of(sexes, _UNKNOWN_SEXES))]


def _is_guessed(values: Vocabulary) -> Flags:
    return text.is_one_of(values.strings, [sex + GUESSED for sex in "MF"])


def _is_code(values: Vocabulary) -> Flags:
    return ~text.matches(values.strings, "^[MF]")


def _compare_sexes(values: Vocabulary, left: Ints, right: Ints) -> dict[str, Flags]:
    guessed, code = values.feature(_is_guessed), values.feature(_is_code)
    same, has_guess = same_part(values, left, right, "prefix", 1), guessed[left] | guessed[right]
    return {
        NOT_COMPARABLE: code[left] != code[right],
        "equal by name": same & has_guess,
        "different by name": has_guess,
        "equal": same,
    }


def _stated_sex_first(columns: list[Strings]) -> Strings:
    stated = [text.blank(column, _is_guessed(Vocabulary(column))) for column in columns]
    return reduce(text.either, [*stated, *columns])


SEX = Comparison(
    "sex",
    (
        Level("equal", 0.996, 0.5),
        Level("equal by name", 0.98, 0.5, form=PARTIAL),
        Level(NOT_COMPARABLE, 1, 1, form="code", agrees=False),
        Level("different by name", 0.02, 0.5, form=PARTIAL, agrees=False, conflicts=True, most_m=0.1),
        Level("different", 0.004, 0.5, agrees=False, conflicts=True, most_m=0.01),
    ),
    _compare_sexes,
    shared_with={HOUSEMATE: 0.3, TWIN: 0.5, NAMESAKE: 0.95},
    identifying=False,
    partial=_is_guessed,
    own_levels={"equal by name": _is_guessed},
    pool=_stated_sex_first,
)

KINDS = (Kind("sex", "sex", (SEX,), _clean_sex),)
