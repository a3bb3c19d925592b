"""Every kind of column. A kind's headers, cleaning, comparison levels and key parts share a module."""

from policyfold.fields.kinds import addresses, contacts, dates, names
from policyfold.fields.kinds import free_text as labels
from policyfold.fields.kinds import identifiers as numbers

KINDS = {
    kind.name: kind
    for module in (names, numbers, dates, addresses, contacts, labels)
    for kind in module.KINDS
}
HEADERS = {name: kind.headers for name, kind in KINDS.items()}
