"""Tells from its words whether a name is a person's, a trust's or an organisation's."""

import re

from policyfold.fields.names.name_words import (
    AMBIGUOUS_WORDS,
    PARTICLES,
    SUFFIXES,
    TITLES,
    TRADE_WORDS,
    given_name_odds,
    is_given_name,
    is_surname,
    words_of,
)

PERSON, TRUST, ORGANIZATION = "person", "trust", "organization"
TRUST_WORDS = (
    r"TRUST|TRST|REVOCABLE|IRREVOCABLE|(FAMILY|FAM|LIVING|LIV|REV|IRREV) TR|UTD|UAD|U A DTD|ILIT|QPRT"
)
_COMPANY_PHRASES = r"L L [CP]|REAL ESTATE|TRUST CO"
# A name that does not match this has no word that `type_by_words` looks for.
TYPE_WORDS = (
    rf"\b({'|'.join(sorted(TRADE_WORDS | AMBIGUOUS_WORDS))}|{TRUST_WORDS})\b"
    r"|\bL\.? ?L\.? ?[CP]\b|\b[LP]\.[PC]\b|\bREAL ESTATE\b"
)
_NO_NAME = frozenset(f"{TITLES}|{SUFFIXES}".split("|"))


def type_by_words(name: str, *, has_birth_date: bool = False) -> str:
    """Return the type that a name's words show. A birth date tips a doubtful name towards a person."""
    words = words_of(name)
    # As the first word, these are initials or a given name.
    words = words[1:] if words[:1] in (["PC"], ["LP"], ["CO"]) else words
    line, proper = " ".join(words), [word for word in words if len(word) > 1 and word not in _NO_NAME]
    if len(words) < 2:
        return PERSON
    is_company = re.search(rf"\b({_COMPANY_PHRASES}|LLC|LLP|INC|CORP|LTD|COMPANY|BANK)\b", line)
    if re.search(rf"\b({TRUST_WORDS})\b", line) and (not is_company or {"TRUSTEE", "TTEE"} & set(words)):
        others = [word for word in proper if word != "TRUST"]
        is_named_so = len(others) == 1 and "TRUST" in proper
        is_named_so = is_named_so and (proper[0] == "TRUST" or (has_birth_date and is_given_name(others[0])))
        return PERSON if is_named_so else TRUST
    if re.search(rf"\b({_COMPANY_PHRASES})\b", line):
        return ORGANIZATION
    if TRADE_WORDS.intersection(words):
        return PERSON if _is_named_like_a_trade(proper, has_birth_date=has_birth_date) else ORGANIZATION
    is_doubtful = AMBIGUOUS_WORDS.intersection(words) and not has_birth_date
    return ORGANIZATION if is_doubtful and not _has_a_persons_shape(proper) else PERSON


def could_be_a_person(name: str) -> bool:
    """Say whether a name holds a given name, or else nothing but surnames."""
    words = [word for word in words_of(name) if word not in _NO_NAME and word not in PARTICLES.split("|")]
    return any(given_name_odds(word) > 1 for word in words) or all(map(is_surname, words))


def _is_named_like_a_trade(words: list[str], *, has_birth_date: bool) -> bool:
    """Tell "Hoa Nguyen" and "James Council" from "Elm Park HOA" and "Acme Corp"."""
    trade = [word for word in words if word in TRADE_WORDS]
    if len(trade) > 1 or not (is_surname(trade[0]) or is_given_name(trade[0])):
        return False
    is_first = words[0] == trade[0] and is_given_name(trade[0])
    return has_birth_date or is_first or (len(words) == 2 and max(map(given_name_odds, words)) > 1)


def _has_a_persons_shape(words: list[str]) -> bool:
    """Tell "Charlotte Church" and "Church, Mary Ann" from "Church of the Redeemer" and "Smith Auto"."""
    others = [word for word in words if word not in AMBIGUOUS_WORDS and word not in ("AND", "OR")]
    trade = {word for word in words if word in AMBIGUOUS_WORDS}
    if len(trade) > 1 or not all(map(is_surname, trade)) or {"OF", "THE"}.intersection(words):
        return False
    if not others or is_given_name(others[0]):
        return True
    # A given name that the census lacks is no surname either.
    return not is_surname(others[0]) and len(others) <= (1 if "CO" in trade else 2)
