"""Every kind of column. A kind's headers, cleaning, comparison levels and key parts share a module."""

from policyfold.fields.kinds import (
    addresses,
    contacts,
    dates,
    free_text,
    identifiers,
    names,
    organizations,
    sexes,
)

_MODULES = (names, sexes, identifiers, dates, addresses, contacts, organizations, free_text)
KINDS = {kind.name: kind for module in _MODULES for kind in module.KINDS}
