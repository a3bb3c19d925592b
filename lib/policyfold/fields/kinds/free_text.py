"""Categories and free text."""

import numpy as np
import pyarrow as pa

from policyfold.arrays import Flags, Floats, Ints
from policyfold.fields import text
from policyfold.fields.comparison import HOUSEMATE, NAMESAKE, TWIN, TYPO, Comparison, Kind, Level
from policyfold.fields.similarity import edits, ratio, shared_words
from policyfold.fields.spellings import standard_text
from policyfold.fields.value_parts import part_hashes, same_part
from policyfold.fields.vocabulary import Vocabulary


def _digit_sets(values: Vocabulary) -> Ints:
    return part_hashes(Vocabulary(text.replace(values.strings, r"\D", "")), "letters")


def _numbers(values: Vocabulary) -> Vocabulary:
    """Keep the digits in order, less a postcode at the end, which the rest of an address implies."""
    without_postcode = text.replace(values.strings, r"(\d.*\pL.*[^\d#]) ?\d{4,6}( \d{4})?$", r"\1")
    is_unit = text.matches(values.strings, r"\b(APT|UNIT|STE|SUITE|BOX|NO) \d+$")
    return Vocabulary(text.replace(text.where(is_unit, values.strings, without_postcode), r"\D", ""))


def word_orders(values: Vocabulary) -> Vocabulary:
    """Sort each value's words."""
    return Vocabulary(pa.array([" ".join(sorted(value.split())) for value in values.texts], pa.string()))


def _likeness(values: Vocabulary, left: Ints, right: Ints) -> Floats:
    standard = values.feature(standard_text)
    views = (values.unspaced, standard.unspaced, standard.feature(word_orders))
    return np.asarray(np.max([ratio(view.texts[left], view.texts[right]) for view in views], axis=0))


def text_similarity(values: Vocabulary, left: Ints, right: Ints, *, shuffles: bool = False) -> Floats:
    """Score pairs of codes from 0 to 1 by their best `ratio` over abbreviations and word orders.

    The score is lowered when their numbers differ. With `shuffles`, characters may be anywhere: it is
    raised for texts with the very same ones, and the order of digits does not matter.
    """
    likeness = _likeness(values, left, right)
    if shuffles:
        # Long texts hardly ever hold the very same characters by chance.
        is_anagram = same_part(values, left, right, "letters") & (values.lengths[left] >= 8)
        likeness = np.where(is_anagram, 1 - (1 - likeness) / 5, likeness)
    # "12 Elm St" and "14 Elm St" are one keystroke apart, but are different places.
    digits = values.feature(_digit_sets) if shuffles else values.feature(_numbers).hashes
    return np.asarray(likeness * np.where(digits[left] != digits[right], 0.8, 1))


def has_number_typo(values: Vocabulary, left: Ints, right: Ints, least_likeness: float) -> Flags:
    """Flag the pairs that are that much alike, and whose numbers are one edit apart."""
    is_near = edits(values.feature(_numbers), left, right) == 1
    is_near[is_near] = _likeness(values, left[is_near], right[is_near]) >= least_likeness
    return np.asarray(is_near)


def _compare_texts(values: Vocabulary, left: Ints, right: Ints) -> dict[str, Flags]:
    likeness = text_similarity(values, left, right)
    within = shared_words(values.texts[left], values.texts[right]) == 1
    return {TYPO: likeness >= 0.88, "part": within, "alike": likeness >= 0.72}


TEXT_LEVELS = (
    Level("equal", 0.7, 1e-5, term_frequency=True),
    Level(TYPO, 0.15, 2e-5, term_frequency=True),
    Level("part", 0.05, 5e-4, is_ranked=False),
    Level("alike", 0.05, 0.003, agrees=False, lookalikes={HOUSEMATE: 0.3}),
    Level("different", 0.05, 0.996, agrees=False),
)
TEXT_KEY_PARTS = ("letters({})", *(f"grams({{}}, {draw})" for draw in range(1, 4)))
TEXT = Comparison(
    "text",
    TEXT_LEVELS,
    _compare_texts,
    TEXT_KEY_PARTS,
    shared_with={HOUSEMATE: 0.1},
    can_change=True,
    distinctive=True,
    is_text=True,
    pooled=False,
)
CATEGORY = Comparison(
    "category",
    (Level("equal", 0.85, 0.1, term_frequency=True), Level("different", 0.15, 0.9, agrees=False)),
    lambda values, left, right: {"different": left != right},
    ("{}",),
    shared_with={HOUSEMATE: 0.3, TWIN: 0.5, NAMESAKE: 0.5},
    can_change=True,
    identifying=False,
    pooled=False,
)

KINDS = (
    Kind(
        "category",
        "",
        (CATEGORY,),
        lambda values: [text.translate(text.words(values), {"MALE": "M", "FEMALE": "F"})],
    ),
    Kind("text", "text", (TEXT,), lambda values: [text.words(values)]),
)
