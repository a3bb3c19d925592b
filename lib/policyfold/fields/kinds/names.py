"""People's names. A title or a given name also shows a sex."""

from functools import reduce

import pyarrow.compute as pc

from policyfold.arrays import Flags, Ints, Strings, flags
from policyfold.fields import text
from policyfold.fields.comparison import (
    HOUSEMATE,
    NAMESAKE,
    PARTIAL,
    TWIN,
    TYPO,
    Comparison,
    Kind,
    Level,
)
from policyfold.fields.kinds.sexes import SEX, marked_as_guessed, sex_of_title
from policyfold.fields.names import likeness, name_words
from policyfold.fields.names.name_words import PARTICLES, SUFFIXES
from policyfold.fields.names.parsing import (
    NameParts,
    first_word,
    parse_full_names,
    parse_given_names,
    parse_surnames,
    split_full_name,
)
from policyfold.fields.names.stock_names import without_stock_forenames, without_stock_pairs
from policyfold.fields.profiles import VALUE_SEPARATOR
from policyfold.fields.vocabulary import Vocabulary

_GENERATIONS = {
    **{"JUNIOR": "JR", "JNR": "JR", "SENIOR": "SR", "SNR": "SR"},
    **{"1ST": "I", "2ND": "II", "3RD": "III", "4TH": "IV", "5TH": "V"},
}
_SAME_GENERATION = {"II": "JR", "I": "SR"}


def _clean_suffix(values: Strings) -> list[Strings]:
    """Keep the generation of "Jr., MD"."""
    words = text.translate_words(text.words(pc.replace_substring(values, ".", "")), _GENERATIONS)
    return text.extract(words, rf"\b(?P<suffix>{SUFFIXES}|I|V)\b")


def _clean_middle(values: Strings) -> list[Strings]:
    """Return the middle name, less a particle as in "del Rosario", and a suffix that stands with it."""
    middle, suffix = text.extract(
        text.words(values), rf"^(?:(?:{PARTICLES}) )*(?P<middle>.*?)(?:(?:^| )(?P<suffix>{SUFFIXES}))?$"
    )
    return [middle, *_clean_suffix(suffix)]


def _clean_surname(values: Strings) -> list[Strings]:
    surname, suffix = parse_surnames(values)
    return [text.words(surname), *_clean_suffix(suffix)]


def _clean_forenames(parts: NameParts) -> list[Strings]:
    """Return the given name, suffix, middle name and sex. A second given name is a middle name."""
    forenames, newborns_sex, birth_order = without_stock_forenames(
        text.words(text.joined(parts.given, parts.middle))
    )
    forenames = text.replace(forenames, r"^(DA|DE|DI|LA|LE|MC) (\pL\pL)", r"\1\2")  # De Andre is DeAndre
    # nameparser takes the "Wife of" of "Wife of Norbert" for a title.
    given, middle = first_word(text.blank(forenames, text.matches(parts.title, r"(?i)\bOF$")))
    title = text.words(parts.title)
    usual_sex = name_words.usual_sexes(given)
    # "Mrs Chester Applewhite" is Chester's wife.
    is_husbands = text.matches(title, r"\bMRS\b") & text.is_one_of(usual_sex, ["M"])
    with_nickname = pc.binary_join_element_wise(given, text.words(parts.nickname), VALUE_SEPARATOR)
    return [
        text.blank(pc.utf8_trim(with_nickname, VALUE_SEPARATOR), is_husbands),
        text.either(_clean_suffix(parts.suffix)[0], birth_order),
        text.blank(_clean_middle(text.without_placeholders(middle))[0], is_husbands),
        reduce(text.either, (sex_of_title(title), newborns_sex, marked_as_guessed(usual_sex))),
    ]


def _clean_full(values: Strings) -> list[Strings]:
    parts = parse_full_names(values)
    given, surname = without_stock_pairs(parts.given, text.words(parts.surname))
    given, suffix, middle, sex = _clean_forenames(parts._replace(given=given))
    return [given, middle, surname, suffix, sex]


def _whole_given_name(values: Strings) -> Strings:
    parts = parse_given_names(values)
    return text.words(text.joined(parts.given, parts.middle))


def _generations(values: Vocabulary) -> Ints:
    return Vocabulary(text.translate(values.strings, _SAME_GENERATION)).hashes


def _compare_suffixes(values: Vocabulary, left: Ints, right: Ints) -> dict[str, Flags]:
    generation = values.feature(_generations)
    return {"equal": generation[left] == generation[right]}


def _joined_middle_names(columns: list[Strings]) -> Strings:
    """Join the "Ann" of a given name "Mary Ann" to the middle name. A repeat is left out."""
    return reduce(
        lambda one, other: text.joined(one, text.blank(other, flags(pc.equal(one, other)))), columns
    )


def _initials(**lookalikes: float) -> tuple[Level, Level]:
    return (
        Level("initial", 0.95, 0.07, form=PARTIAL, term_frequency=True, lookalikes=lookalikes),
        Level("other initial", 0.05, 0.93, form=PARTIAL, agrees=False),
    )


GIVEN = Comparison(
    "given_name",
    (
        Level("equal", 0.82, 0.005, term_frequency=True),
        Level("part", 0.01, 0.0001, is_ranked=False, term_frequency=True),
        Level("nickname", 0.05, 0.001, is_ranked=False, term_frequency=True, lookalikes={TWIN: 0.02}),
        Level(TYPO, 0.06, 0.001, term_frequency=True, lookalikes={TWIN: 0.05}),
        Level("sounds alike", 0.015, 0.0003, term_frequency=True, lookalikes={TWIN: 0.03}),
        Level("swapped", 0.01, 0.0005, is_ranked=False),
        Level("middle name", 0.005, 0.001, is_ranked=False, lookalikes={HOUSEMATE: 0.005, TWIN: 0.03}),
        Level("alike", 0.012, 0.003, lookalikes={TWIN: 0.2}),
        Level("another name", 0.003, 0.002, agrees=False, lookalikes={TWIN: 0.2, HOUSEMATE: 0.02}),
        *_initials(twin=0.3, housemate=0.15),
        Level("different", 0.015, 0.98, agrees=False, most_m=0.25),
    ),
    likeness.compare_given_names,
    ("{}", "soundex({})", "prefix({}, 1)"),
    shared_with={NAMESAKE: 1.0},
    own_levels={"initial": likeness.is_initial},
    population=name_words.given_name_frequencies,
)
MIDDLE = Comparison(
    "middle_name",
    (
        Level("equal", 0.92, 0.01, term_frequency=True),
        Level("alike", 0.06, 0.005, lookalikes={TWIN: 0.05}),
        Level("another name", 0.003, 0.002, agrees=False, lookalikes={TWIN: 0.2}),
        Level("given name", 0.01, 0.005, is_ranked=False),
        *_initials(),
        Level("a surname", 0.01, 0.05, agrees=False, is_ranked=False),
        Level("different", 0.01, 0.98, agrees=False, most_m=0.05),
    ),
    likeness.compare_middle_names,
    ("prefix({}, 1)",),
    shared_with={NAMESAKE: 0.8},
    pool=_joined_middle_names,
    identifying=False,
    own_levels={"initial": likeness.is_initial},
    population=name_words.given_name_frequencies,
)
SURNAME = Comparison(
    "surname",
    (
        Level("equal", 0.8, 0.001, term_frequency=True),
        Level(TYPO, 0.07, 0.0003, term_frequency=True),
        Level("part", 0.02, 0.0001, is_ranked=False, term_frequency=True),
        Level("sounds alike", 0.015, 0.0001, term_frequency=True),
        Level("swapped", 0.01, 0.0001, is_ranked=False),
        Level("middle name", 0.005, 0.0001, is_ranked=False),
        Level("alike", 0.015, 0.002),
        *_initials(),
        Level("different", 0.065, 0.996, agrees=False),
    ),
    likeness.compare_surnames,
    ("{}", "soundex({})", "last({}, 4)", "prefix({}, 2)"),
    shared_with={HOUSEMATE: 0.8, TWIN: 1.0, NAMESAKE: 1.0},
    can_change=True,
    own_levels={"initial": likeness.is_initial},
    population=name_words.surname_frequencies,
)
SUFFIX = Comparison(
    "suffix",
    (
        Level("equal", 0.998, 0.4),
        Level(
            "different", 0.002, 0.6, agrees=False, conflicts=True, most_m=0.004, lookalikes={NAMESAKE: 1.0}
        ),
    ),
    _compare_suffixes,
    identifying=False,
)
NAME_PARTS = ("given_name", "middle_name", "surname", "suffix")

KINDS = (
    Kind(
        "given_name",
        "first name, given name, fore name, christian name, f name, first, given",
        (GIVEN, SUFFIX, MIDDLE, SEX),
        lambda values: _clean_forenames(parse_given_names(values)),
        is_name=True,
        clean_whole=_whole_given_name,
    ),
    Kind(
        "middle_name",
        "middle name, middle initial, middle name initial, m name, m initial, middle, mi",
        (MIDDLE, SUFFIX),
        _clean_middle,
        is_name=True,
    ),
    Kind(
        "surname",
        "last name, surname, sur name, family name, l name, last",
        (SURNAME, SUFFIX),
        _clean_surname,
        is_name=True,
    ),
    Kind("suffix", "suffix, name suffix, generation, generation suffix", (SUFFIX,), _clean_suffix),
    Kind(
        "full_name",
        "name",
        (GIVEN, MIDDLE, SURNAME, SUFFIX, SEX),
        _clean_full,
        parts=NAME_PARTS,
        split=split_full_name,
        clean_whole=lambda values: text.words(text.joined(*split_full_name(values))),
    ),
)
