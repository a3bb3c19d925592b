"""Cleans streets to one spelling, after USPS Publication 28. A unit comes last, after a `#`."""

import pyarrow.compute as pc

from policyfold.arrays import Strings
from policyfold.fields import text
from policyfold.fields.spellings import STREET_WORDS

# Unit words that are also words of street names, and so count only before a number or a letter.
NUMBERED_UNITS = (
    "BLDG|BUILDING|FL|FLR|FLOOR|DEPT|DEPARTMENT|HNGR|HANGAR|LOT|OFC|OFFICE|PIER|SLIP|SPC|SPACE|STOP|TRLR"
    "|TRAILER|PMB|PH"
)
_BARE_UNITS = {
    **{"BASEMENT": "BSMT", "FRONT": "FRNT", "LOBBY": "LBBY", "LOWER": "LOWR", "UPPER": "UPPR"},
    **{"PENTHOUSE": "PH", "OFFICE": "OFC", "REAR": "REAR", "SIDE": "SIDE"},
}
BARE_UNITS = "|".join(sorted({*_BARE_UNITS, *_BARE_UNITS.values()}))
_NO_STREET = (
    r"^\D*\b(UNKNOWN|UNK|UNDELIVERABLE|HOMELESS|TRANSIENT|GENERAL DELIVERY|GEN DEL|SAME AS|SEE NOTES?"
    r"|DO NOT MAIL|RETURN(ED)? MAIL|ADDRESS|ADDR|ABODE|CONFIDENTIAL)\b\D*$"
)
# Unlike HWY or RD, these are not followed by a number of their own.
_TOWN_STREET = "ST|AVE|DR|LN|CT|PL|BLVD|CIR|TER|WAY"
_REWRITES = (
    (r"^(C O|ATTN|CARE OF) \D*?(\d|P ?O BOX)", r"\2"),
    (r"^(POST OFFICE BOX|P ?O ?BOX|P ?O ?B|P ?O (BX|DRAWER)|BOX|BX) ?#? ?(\d)", r"PO BOX \3"),
    (r"^(RURAL (RTE|RT|DELIVERY)|R ?R|RFD|RD) ?#? ?(\d+)\b", r"RR \3"),
    (r"^(HWY CONTRACT( RTE)?|STAR RTE|HCR?) ?#? ?(\d+)\b", r"HC \3"),
    (r"(\d) (BOX|BX) #? ?(\d)", r"\1 #\3"),
    (r" (\d+)(ST|ND|RD|TH) (FL|FLR|FLOOR)\b", r" #\1"),
    (rf"(\S \S+) ({NUMBERED_UNITS}) (#|\d|[A-Z]\d*\b)", r"\1 #\3"),
    (r"#[# ]*((NO|NBR|NUMBER)\b[# ]*)?", "#"),
    (r"^(#\S+) (\d+ .+)", r"\2 \1"),
    (rf"^(\d+ .+ ({_TOWN_STREET})) (NO |NBR )?(\d+[A-Z]?|[A-Z]\d+)$", r"\1 #\4"),
    (r"#(\d+) ([A-Z])$|#([A-Z]) (\d+)$", r"#\1\2\3\4"),
    *(
        (rf" ({_TOWN_STREET}|RD) #?({long}|{short})$", rf" \1 #{short}")
        for long, short in _BARE_UNITS.items()
    ),
)
# A street that does not match this has nothing for the rewrites to do.
_UNUSUAL = rf"^\D|#|\d\w?$|\b(BOX|BX|{NUMBERED_UNITS}|{BARE_UNITS})\b"


def clean_street(values: Strings) -> Strings:
    """Clean folded streets, such as "Apt 9, 215 Canal Street" to "215 CANAL ST #9"."""
    street = text.translate_words(text.words(pc.replace_substring(values, "#", " # "), "#"), STREET_WORDS)
    return text.on_rows(text.matches(street, _UNUSUAL), _rewritten, street)


def _rewritten(streets: Strings) -> Strings:
    streets = text.blank(streets, text.matches(streets, _NO_STREET))
    for pattern, replacement in _REWRITES:
        streets = text.replace(streets, pattern, replacement)
    return streets
