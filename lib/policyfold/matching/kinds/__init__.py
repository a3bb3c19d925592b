"""Every kind of column. A kind's headers, cleaning, grades and key parts stand together in one module."""

from policyfold.matching.kinds import addresses, contacts, dates, labels, names, numbers

KINDS = {
    kind.name: kind
    for module in (names, numbers, dates, addresses, contacts, labels)
    for kind in module.KINDS
}
HEADERS = {name: kind.headers for name, kind in KINDS.items()}
