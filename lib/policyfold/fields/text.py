"""The cleaning steps that all kinds share, on Arrow arrays. "" stands for a missing value."""

from collections.abc import Callable, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from policyfold.arrays import Flags, Strings, flags

# These are also names of real people, so a name column keeps them unless their case stands out.
NULL_LIKE_NAMES = ("NULL", "NA", "NAN", "NIL")
_PLACEHOLDERS = (
    *("N/A", "N.A.", "N\\A", "#N/A", "<NA>", "\\N", "(NULL)", "<NULL>", "(BLANK)", "NONE", "TBD"),
    *("UNKNOWN", "UNK", "MISSING", "REFUSED", "NOT PROVIDED", "NOT GIVEN", "NOT AVAILABLE", "NOT KNOWN"),
    *("NOT APPLICABLE", "NO NAME", "FNU", "LNU", "NMN", "NMI", "XXX", "XXXX", "SAME", "ON FILE"),
    *("DONT KNOW", "DON'T KNOW", "DECLINED", "NO MIDDLE NAME", "(NONE)", "(NMN)", "(NMI)"),
)
# Letters that Unicode does not decompose into a base and an accent.
_PLAIN_SPELLINGS = {"ß": "SS", "ẞ": "SS", "Ø": "O", "Ł": "L", "Đ": "D", "Æ": "AE", "Œ": "OE", "Þ": "TH"}


def fold(values: Strings) -> Strings:
    """Convert to upper case and remove Latin accents. Marks that other scripts need are kept."""
    if pc.all(pc.string_is_ascii(values)).as_py():
        return pc.ascii_trim_whitespace(pc.ascii_upper(values))
    values = pc.utf8_upper(pc.utf8_normalize(values, "NFKD"))
    values = replace(values, r"[\x{0300}-\x{036F}\p{Cf}]", "")
    for letter, spelling in _PLAIN_SPELLINGS.items():
        values = pc.replace_substring(values, letter, spelling)
    return pc.utf8_trim_whitespace(values)


def is_placeholder(folded: Strings) -> Flags:
    return is_one_of(folded, _PLACEHOLDERS)


def without_placeholders(raw: Strings) -> Strings:
    """Blank the raw values that are placeholders, or NULL in capitals."""
    return blank(raw, is_placeholder(fold(raw)) | is_one_of(raw, ["NULL", "null"]))


def is_filled(values: Strings) -> Flags:
    return flags(pc.not_equal(values, ""))


def is_one_of(values: Strings, words: tuple[str, ...] | list[str]) -> Flags:
    return flags(pc.is_in(values, value_set=pa.array(words, pa.string())))


def matches(values: Strings, pattern: str) -> Flags:
    return flags(pc.match_substring_regex(values, pattern))


def replace(values: Strings, pattern: str, replacement: str) -> Strings:
    return pc.replace_substring_regex(values, pattern, replacement)


def extract(values: Strings, pattern: str) -> list[Strings]:
    """Return an array for each named group of the pattern, with "" where it does not match."""
    return [pc.fill_null(part, "") for part in pc.extract_regex(values, pattern).flatten()]


def blank(values: Strings, where: Flags) -> Strings:
    """Replace the flagged values with ""."""
    return pc.if_else(pa.array(where), "", values) if where.any() else values


def either(first: Strings, second: Strings) -> Strings:
    """Return `first`, or `second` where that is ""."""
    return pc.if_else(pc.equal(first, ""), second, first)


def joined(*parts: Strings) -> Strings:
    """Join the parts of each value with spaces, leaving out the blank ones."""
    filled = (pc.if_else(pc.equal(part, ""), pa.scalar(None, pa.string()), part) for part in parts)
    # Arrow drops a row in which every part is null, so there is always a last one.
    return tidy(pc.binary_join_element_wise(*filled, "", " ", null_handling="skip"))


def repeated(value: str, count: int) -> Strings:
    return pa.repeat(pa.scalar(value, pa.string()), count)


def where(condition: Flags, values: Strings, otherwise: Strings) -> Strings:
    return pc.if_else(pa.array(condition), values, otherwise) if condition.any() else otherwise


def on_rows(rows: Flags, compute: Callable[..., Strings], values: Strings, *others: Strings) -> Strings:
    """Replace the flagged values with `compute` of them and of `others`. The rest cost nothing."""
    if not rows.any():
        return values
    mask = pa.array(rows)
    return pc.replace_with_mask(values, mask, compute(*(one.filter(mask) for one in (values, *others))))


def by_distinct(values: Strings, compute: Callable[[Strings], list[Strings]]) -> list[Strings]:
    """Return `compute(values)`, with the work done once for each distinct value."""
    encoded = values.dictionary_encode()
    return [part.take(encoded.indices) for part in compute(encoded.dictionary)]


def words(values: Strings, keep: str = "") -> Strings:
    """Keep letters, digits and the characters in `keep`, with one space between words."""
    values = replace(values, r"['’`]", "")
    spaced = replace(values, rf"[^\p{{L}}\p{{N}}\p{{M}}{keep} ][^\p{{L}}\p{{N}}\p{{M}}{keep}]*", " ")
    return tidy(spaced)


def tidy(values: Strings) -> Strings:
    """Trim the values, and collapse runs of spaces."""
    has_run = flags(pc.match_substring(values, "  "))
    return pc.utf8_trim(on_rows(has_run, lambda runs: replace(runs, "  +", " "), values), " ")


def characters(values: Strings) -> Strings:
    """Keep only letters and digits, without the `.0` that a spreadsheet adds to a number."""
    return replace(values, r"\.0$|[^\p{L}\p{N}]", "")


def translate(values: Strings, spellings: Mapping[str, str]) -> Strings:
    """Replace each whole value that `spellings` lists."""
    at = pc.index_in(values, value_set=pa.array(list(spellings)))
    return pc.coalesce(pa.array(list(spellings.values())).take(at), values)


def translate_words(values: Strings, spellings: Mapping[str, str]) -> Strings:
    """Replace each word that `spellings` lists."""
    split = pc.split_pattern(values, " ")
    return pc.binary_join(pa.ListArray.from_arrays(split.offsets, translate(split.values, spellings)), " ")
