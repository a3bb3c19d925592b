"""Recognises what a column holds from its header."""

import re
from collections import Counter
from collections.abc import Mapping

_NUMBER = "(id|no|nr|nbr|num|number|key|ref|reference)"
RECORD_ID = re.compile(f"(record|rec|row|unique|policy|pol){_NUMBER}|id|policy|uuid|guid")
# These name a record only when nothing else does: beside a policy number they repeat.
OWNER_ID = re.compile(f"(client|customer|cust|account|acct|member|contract|certificate){_NUMBER}")

# Words that leave a header about the client. Any other word (agent, spouse) makes it about someone else.
_CLIENT = ("insured", "client", "customer", "cust", "policyholder", "holder", "member", "applicant", "person")
_WHICH = ("primary", "secondary", "main", "named", "legal", "native", "alternate", "alternative", "alt")
_WHEN = ("previous", "prev", "former", "prior", "old", "current")
_WHERE = ("home", "mailing", "residential", "residence", "permanent", "physical", "billing")
_QUALIFIERS = (*_CLIENT, *(f"{word}s" for word in _CLIENT), *_WHICH, *_WHEN, *_WHERE)
_HINTS = ("mmddyyyy", "ddmmyyyy", "yyyymmdd", "optional", "required", *"123456789")

_ANOTHER_CLIENT = re.compile(f"secondary({'|'.join(_CLIENT)})|({'|'.join(_CLIENT)})[2-9]")
_LATER_ADDRESS_LINE = re.compile("(address|addr|street|line)(line|ln)?[2-9]$")


def squeezed(header: str) -> str:
    """Return a header in lower case, with only its letters and digits."""
    return "".join(filter(str.isalnum, header.lower()))


def recognise(header: str, vocabulary: Mapping[str, str]) -> tuple[str, str] | None:
    """Return the header's kind and its core: the squeezed name without qualifiers such as `insured`.

    `vocabulary` maps each kind to the pattern of its usual headers. An unknown header gives None.
    """
    name = squeezed(header)
    if _ANOTHER_CLIENT.search(name) or _LATER_ADDRESS_LINE.search(name):
        return None
    for core in _cores(name):
        for kind, pattern in vocabulary.items():
            if re.fullmatch(pattern, core):
                return kind, core
    return None


def is_known(header: str, vocabulary: Mapping[str, str]) -> bool:
    """Say whether this is a usual name for a field or an id."""
    name = squeezed(header)
    return bool(RECORD_ID.fullmatch(name) or OWNER_ID.fullmatch(name) or recognise(header, vocabulary))


def distinct_names(header: list[str]) -> list[str]:
    """Give each column a name that no other has. Blank and repeated headers are numbered."""
    names = [name.strip() or f"column {position}" for position, name in enumerate(header, 1)]
    totals, seen = Counter(names), Counter[str]()
    for position, name in enumerate(names):
        if totals[name] > 1:
            seen[name] += 1
            names[position] = f"{name} ({seen[name]})"
    return names if len(set(names)) == len(names) else distinct_names(names)


def _cores(name: str) -> list[str]:
    """List every way to strip qualifiers off either end of the name, longest result first."""
    found, pending = {name}, [name]
    while pending:
        core = pending.pop()
        shorter = {core.removeprefix(word) for word in _QUALIFIERS}
        shorter |= {core.removesuffix(word) for word in (*_QUALIFIERS, *_HINTS)}
        pending += shorter - found
        found |= shorter
    return sorted(filter(None, found), key=lambda core: (-len(core), core))
