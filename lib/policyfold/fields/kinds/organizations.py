"""The names of organisations and trusts. Rare words weigh most, and legal forms nothing."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from math import log2

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import Prefix

from policyfold.arrays import Flags, Floats, Ints, Strings, integers
from policyfold.fields import text
from policyfold.fields.comparison import TYPO, Comparison, Kind
from policyfold.fields.kinds.free_text import TEXT_KEY_PARTS, TEXT_LEVELS
from policyfold.fields.names.name_words import TRADE_WORDS
from policyfold.fields.profiles import FieldValues
from policyfold.fields.similarity import edits, pairwise
from policyfold.fields.spellings import without_legal_form
from policyfold.fields.value_parts import same_part
from policyfold.fields.vocabulary import Vocabulary

# IRREVOCABLE is not among these, since one person may have a trust of each sort.
_TRUST_FORMS = r"\b(REVOCABLE|REVOC|REV|LIVING|LIV|LVG|FAMILY|FAM|AGREEMENT|TRUSTEES?|TTEES?)\b"
_TRUST_DATE = r" (U A D|U A|U T D|UAD|UA|UTD|DTD|DATED)\b.*"
_NUMBER = r"\d|\b(?:I{1,3}|IV)\b"
_PRIOR_NAMES, _TRADE_WORD_SHARE, _MAX_COMMON = 1_000, 0.1, 5_000
_TELLING_BITS = 6  # shared words that weigh less than this are in too many names to suggest one
_MAX_WORDS = 24  # that are compared of one name, since each is compared with every one of the other's


def _clean_organization(values: Strings) -> list[Strings]:
    names = text.words(values)
    is_trust = text.matches(names, r"\b(TRUST|TRST|TR)\b")
    if is_trust.any():
        trusts = text.replace(text.replace(names, _TRUST_DATE, ""), _TRUST_FORMS, "")
        names = text.where(is_trust, text.tidy(text.replace(trusts, r"\b(TRST|TR)\b", "TRUST")), names)
    return [without_legal_form(names)]


def word_weights(names: list[str]) -> dict[str, float]:
    """Return the inverse document frequency of the words that several of the distinct `names` hold.

    The entry "" is for any other word.
    """
    total = len(names) + _PRIOR_NAMES
    counts = Counter(word for name in names for word in set(name.split()))
    common = sorted(((-count, word) for word, count in counts.items() if count > 1))[:_MAX_COMMON]
    return {word: round(log2(total / -count), 2) for count, word in common} | {"": round(log2(total), 2)}


@dataclass(frozen=True, eq=False)
class _WordWeights:
    learned: Mapping[str, float]

    def of(self, words: Strings) -> Floats:
        """Weigh words. One such as SERVICES is common even in a store too small to show it."""
        listed = {"": log2(_PRIOR_NAMES)} | dict(self.learned)
        at = pc.index_in(words, value_set=pa.array(list(listed))).fill_null(0)
        weights = np.array(list(listed.values()))[integers(at)]
        is_trade = text.is_one_of(words, sorted({"TRUST", *TRADE_WORDS}))
        return np.where(is_trade, np.minimum(weights, -log2(_TRADE_WORD_SHARE)), weights)


def _words(names: Vocabulary) -> FieldValues:
    """Return a row for each name, with an entry for each of its words."""
    split = pc.list_slice(pc.split_pattern(names.strings, " "), 0, _MAX_WORDS)
    encoded = split.flatten().dictionary_encode()
    codes = integers(encoded.indices)
    return FieldValues(
        Vocabulary(encoded.dictionary), integers(pc.list_value_length(split)), codes, np.ones_like(codes)
    )


def _is_long_word(words: Vocabulary) -> Flags:
    return text.matches(words.strings, r"^\p{L}{4,}$")


def _are_same_word(words: Vocabulary, left: Ints, right: Ints) -> Flags:
    """Allow for a typo in a long word and for a word cut short, but for no change in a number."""
    same, is_long = np.equal(left, right), words.feature(_is_long_word)
    # One typo spares either the first letter or the last.
    could_be = same_part(words, left, right, "prefix", 1) | same_part(words, left, right, "last", 1)
    at = np.flatnonzero(~same & could_be & is_long[left] & is_long[right])
    one, other = left[at], right[at]
    common_start = pairwise(words.texts[one], words.texts[other], Prefix.similarity)
    is_cut_short = common_start == np.minimum(words.lengths[one], words.lengths[other])
    same[at] = is_cut_short | (edits(words, one, other) <= 1)
    return np.asarray(same)


def _overlap(words: FieldValues, weight: Floats, left: Ints, right: Ints) -> tuple[Floats, Floats]:
    """Weigh, for each pair of names, the left one's words that the right one has, and those that it lacks."""
    pair, entry = words.positions(left)
    own, other_entry = words.positions(right[pair])
    ours, theirs = words.codes[entry], words.codes[other_entry]
    same = np.flatnonzero(_are_same_word(words.values, ours[own], theirs))
    # A mistyped word looks rare, so the commoner spelling gives the weight.
    shared = np.zeros(len(entry))
    np.maximum.at(shared, own[same], np.minimum(weight[ours[own[same]]], weight[theirs[same]]))
    alone = weight[ours] * (np.bincount(own[same], minlength=len(entry)) == 0)
    return np.bincount(pair, shared, len(left)).astype(float), np.bincount(pair, alone, len(left)).astype(
        float
    )


def _weights(words: Vocabulary, weights: _WordWeights) -> Floats:
    return weights.of(words.strings)


def _digits(values: Vocabulary) -> Ints:
    """Hash the digits and the Roman numerals of each name."""
    numbered = text.blank(values.strings, ~text.matches(values.strings, _NUMBER))
    return Vocabulary(text.replace(numbered, f"({_NUMBER})|.", r"\1")).hashes


def _compare(weights: _WordWeights, values: Vocabulary, left: Ints, right: Ints) -> dict[str, Flags]:
    words, digits = values.feature(_words), values.feature(_digits)
    weight = words.values.feature(_weights, weights)
    shared, only_left = _overlap(words, weight, left, right)
    _, only_right = _overlap(words, weight, right, left)
    jaccard = shared / np.maximum(shared + only_left + only_right, 1e-9)
    # "Elm Holdings II" and "Elm Holdings III" are one keystroke apart, but are two companies.
    same_number = digits[left] == digits[right]
    one_typo = (edits(values.unspaced, left, right) <= 1) & (values.lengths[left] >= 8)
    return {
        TYPO: same_number & ((jaccard == 1) | one_typo),
        "part": same_number
        & (jaccard >= 0.3)
        & ((np.minimum(only_left, only_right) == 0) | (jaccard >= 0.7)),
        # "Cooper" may be short for "Peter Cooper Dual Language Academy".
        "alike": (jaccard >= 0.3)
        | (shared >= np.maximum(_TELLING_BITS, 1.5 * np.minimum(only_left, only_right))),
    }


def with_word_weights(comparison: Comparison, weights: Mapping[str, float]) -> Comparison:
    """Return the comparison of organisations that uses a store's `word_weights`."""
    return replace(comparison, find_levels=partial(_compare, _WordWeights(weights)))


ORGANIZATION = Comparison(
    "organization",
    TEXT_LEVELS,
    partial(_compare, _WordWeights({})),
    TEXT_KEY_PARTS,
    distinctive=True,
    is_text=True,
)

KINDS = (
    Kind(
        "organization",
        "organization, organization name, company, company name, business, business name, entity name, "
        "firm name, trust name",
        (ORGANIZATION,),
        _clean_organization,
    ),
)
