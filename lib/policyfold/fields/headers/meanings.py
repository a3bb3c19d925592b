"""What a header says that its column holds, and about whom."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from policyfold.fields.headers.header_words import header_words, squeezed
from policyfold.fields.kinds import KINDS
from policyfold.fields.kinds.addresses import ADDRESS_KINDS
from policyfold.fields.names.name_words import word_set

CLIENT_WORDS = ("insured", "holder", "member", "applicant", "customer", "client", "person", "party")
# These parties are the client only in a source that is plainly about them. In a CRM the owner is the agent.
OTHER_PARTIES = (
    *("driver", "patient", "subscriber", "employee", "voter", "annuitant", "claimant", "dependent"),
    *("owner", "contact", "beneficiary", "payer", "account"),
)
_CLIENT, _PARTIES = {*CLIENT_WORDS}, {*CLIENT_WORDS, *OTHER_PARTIES}
_PLACES = ("home", "mailing", "billing", "secondary")
_QUALIFIERS = word_set("ws primary main named legal current previous other optional required of the") | {
    *_PLACES
}
_NOISE = word_set("number code id text value description label abbreviation full plus")
_NUMBER = word_set("id number key reference")
_ADDRESS_PARTS = {*ADDRESS_KINDS} - {"address"}
_STREET_LINE = word_set("address street line")


class Meaning(NamedTuple):
    kind: str
    party: str = ""  # one of CLIENT_WORDS or OTHER_PARTIES, or "" if the header names none
    phrase: str = ""  # the usual header that it matched


@cache
def _phrases() -> dict[frozenset[str], Meaning]:
    listed = ((kind.name, phrase.strip()) for kind in KINDS.values() for phrase in kind.headers.split(","))
    return {word_set(phrase): Meaning(kind, phrase=phrase) for kind, phrase in listed if phrase}


def recognise(header: str) -> Meaning | None:
    """Return what a header means, or None if it has a word that may make it about something else."""
    line = " ".join(header_words(header))
    line = re.sub(r"\bfirst (?=named)|\bpolicy (?=holder|owner)|(?<=zip )(code )?5\b", "", line)
    line = {"fn": "first", "line": "last"}.get(line, line) if len(squeezed(header)) == 2 else line
    if re.match(r"(?i)(ph|ins)(?![a-z])\W*_*[a-z]", header) and _by_phrase(frozenset(line.split()[1:]), ""):
        line = "insured " + line.partition(" ")[2]  # Before a field, these are not a phone or insurance.
    parties = "|".join(_PARTIES)
    if re.search(rf"secondary ({parties}|named)|({parties}) 0*[2-9]|zip (code )?(plus )?4", line):
        return None
    words = {word for word in line.split() if not word.isdigit()} - _QUALIFIERS
    party = next((word for word in (*OTHER_PARTIES, *CLIENT_WORDS) if word in words), "")
    content = words - _PARTIES
    if "license" in content:
        content, party = content | {"driver"}, "" if party == "driver" else party
    if later_line := content and content <= _STREET_LINE and re.search(r"\b0*([2-9])$", line):
        return Meaning("unit", party) if later_line[1] == "2" else None
    meaning = Meaning("full_name", party) if words and not content else _by_phrase(frozenset(content), party)
    # `NAME2` is a second person, or the rest of a long name.
    is_second_name = (
        meaning and meaning.kind == "full_name" and re.search(r"\b0*[2-9]\b", line) and is_current(header)
    )
    return None if is_second_name else meaning


def _by_phrase(content: frozenset[str], party: str) -> Meaning | None:
    """Look the words up, and then again without those that add nothing, as in `email address`."""
    noise = content & _NOISE
    for kept in (noise, *({word} for word in sorted(noise)), set[str]()):
        words = content - noise | kept
        found = _phrases().get(words) or _phrases().get(words - {"address"})
        if found and (words == word_set(found.phrase) or found.kind in (*_ADDRESS_PARTS, "email")):
            return None if _is_key(found, noise - kept) else found._replace(party=party)
    return None


def _is_key(meaning: Meaning, other_words: frozenset[str]) -> bool:
    """Say whether a header is for a key to another table, as `address_id` and `company_code` are."""
    if meaning.kind in ("organization", "address") or "name" in meaning.phrase:
        return bool(other_words & {"id", "number", "code"})
    return "id" in other_words and meaning.kind not in ("ssn", "identifier", "email")


def kind_despite_other_words(header: str) -> str | None:
    """Return the kind that a header would have without its unknown words: `agent_phone` is a phone."""
    words = set(header_words(header))
    fitting = [phrase for phrase in _phrases() if phrase <= words]
    return _phrases()[max(fitting, key=len)].kind if fitting else None


def id_rank(header: str) -> int | None:
    """Rank a header as a row's id: 0 for a record's, 1 for a policy's, 2 or 3 for an owner's. Else None."""
    words = set(header_words(header))
    subject = " ".join(sorted(words - _NUMBER))
    if words in ({"id"}, {"uuid"}, {"guid"}) or (
        words & _NUMBER and subject in ("record", "row", "unique", "public")
    ):
        return 0
    if subject == "policy":
        return 1
    if words & _NUMBER and subject in ("client", "customer", "account", "member", "contract", "certificate"):
        return 2
    is_owners = subject in _PARTIES | {"entity", "lead", "medical record", "holder policy"}
    return 3 if subject == "mrn" or (words & _NUMBER and is_owners) else None


def is_policy(header: str) -> bool:
    words = set(header_words(header))
    return id_rank(header) == 1 or (bool(words & _NUMBER) and words - _NUMBER == {"contract"})


def is_sequence(header: str) -> bool:
    """Say whether a header may number the rows of a policy, as `DRVR_SEQ` and `Party No` do."""
    words = set(header_words(header))
    return "sequence" in words or (
        "number" in words and bool(words & (_PARTIES | {"line", "item"})) and len(words) == 2
    )


def is_role(header: str) -> bool:
    return set(header_words(header)) - _NOISE - _PARTIES - {"policy", "type", "name"} == {"role"}


def is_recency(header: str) -> bool:
    """Say whether a header says "last changed"."""
    others = word_set("last date time at on of utc record row policy system") | _CLIENT
    return set(header_words(header)) - others == {"updated"}


def is_known(header: str) -> bool:
    """Say whether this is a usual name for a field or an id."""
    meaning = recognise(header)
    # A record's role or state, such as INSURED or MI, could be a header too, and does not count.
    return bool(meaning and meaning.phrase and len(squeezed(header)) > 2) or id_rank(header) is not None


def place_of(header: str) -> int:
    """Say which of a client's addresses a header is about, as an index into _PLACES."""
    return max((at for at, place in enumerate(_PLACES) if place in header_words(header)), default=0)


def is_current(header: str) -> bool:
    """Say whether a header is for the client's present value, and not a previous or an alternative one."""
    return not _age_prefix(header)


def _age_prefix(header: str) -> str:
    return next((f"{word}_" for word in ("previous", "other") if word in header_words(header)), "")


def schema_names(kinds: Mapping[str, str]) -> dict[str, str]:
    """Return the name in the schema for each header, given its kind. The headers' order does not matter.

    The name is the kind, as in `surname`, `previous_surname` or `phone_2`. A kind whose columns are not
    pooled takes the name of what the column holds, such as `passport`.
    """
    places = sorted(
        {place_of(one) for one, kind in kinds.items() if kind in _ADDRESS_PARTS and is_current(one)}
    )
    names: dict[str, str] = {}
    seen = Counter[str]()
    for header in sorted(kinds, key=lambda one: (place_of(one), header_words(one), one)):
        kind, name = kinds[header], _age_prefix(header) + kinds[header]
        if not KINDS[kind].is_pooled:
            name = _own_name(header, kind)
        elif kind in _ADDRESS_PARTS and is_current(header):
            # The parts of one address get one number.
            seen[name] = max(seen[name], places.index(place_of(header)))
        seen[name] += 1
        while (numbered := name if seen[name] == 1 else f"{name}_{seen[name]}") in names.values():
            seen[name] += 1
        names[header] = numbered
    return {header: names[header] for header in kinds}


def _own_name(header: str, kind: str) -> str:
    meaning = recognise(header)
    if meaning and meaning.kind == kind:
        return meaning.phrase.replace(" ", "_")
    # The kind comes first, so that a category called `state` is not taken for the address's.
    return f"{kind}_{squeezed(header)}"


def distinct_names(header: list[str]) -> list[str]:
    """Give each column a name that no other has. Blank and repeated headers are numbered."""
    names = [name.strip() or f"column {position}" for position, name in enumerate(header, 1)]
    totals, seen = Counter(names), Counter[str]()
    for position, name in enumerate(names):
        if totals[name] > 1:
            seen[name] += 1
            names[position] = f"{name} ({seen[name]})"
    return names if len(set(names)) == len(names) else distinct_names(names)
