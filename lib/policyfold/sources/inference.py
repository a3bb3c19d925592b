"""Decides which columns are the id and the fields: as configured, or else as their headers say."""

from collections.abc import Mapping

from policyfold.config.columns import Columns
from policyfold.config.errors import RefusedError
from policyfold.config.settings import FieldSettings, Settings
from policyfold.sources.headers import OWNER_ID, RECORD_ID, is_known, recognise, squeezed

CHANGE_FEED_COLUMNS = ("_change_type", "_commit_version", "_commit_timestamp")
# A client has one of each, so a second column is probably about someone else.
_SINGLE_KINDS = ("ssn", "birth_date", "given_name")
_TEXT_WHEN_ALONE = (None, "address", "street", "organization")


def resolve_columns(header: list[str], settings: Settings, vocabulary: Mapping[str, str]) -> Columns:
    """Apply the settings to a header, and infer what they leave open.

    `vocabulary` maps each kind to the pattern of its usual headers. Raises RefusedError if a column is
    missing or ambiguous, or if none describes a client.
    """
    _check_kinds(settings, vocabulary)
    configured = {"id": settings.id, "recency": settings.recency}
    wanted = {name: setting for setting, name in configured.items() if name}
    wanted |= dict.fromkeys(settings.fields, "[fields]")
    taken = {_require(name, setting, header, vocabulary) for name, setting in wanted.items()}
    free = [name for name in header if name not in taken and name not in CHANGE_FEED_COLUMNS]
    record_id = _infer_id(free) if settings.id is None else settings.id or None
    fields = settings.fields or _infer_fields([name for name in free if name != record_id], vocabulary)
    if not fields:
        raise RefusedError(
            f"No column is recognised as describing a client. {_describe(header, vocabulary)}\n"
            'Name the columns under [fields] in a configuration, as in: surname = { kind = "surname" }'
        )
    ignored = [name for name in header if name not in {*taken, record_id, *fields}]
    return Columns(id=record_id, recency=settings.recency or None, fields=fields, ignored=ignored)


def find_column(name: str, header: list[str]) -> str | None:
    """Return the header of that name, or else the only one that differs from it in case and spacing."""
    if name in header:
        return name
    alike = [column for column in header if squeezed(column) == squeezed(name)]
    return alike[0] if len(alike) == 1 else None


def _check_kinds(settings: Settings, vocabulary: Mapping[str, str]) -> None:
    for name, field in settings.fields.items():
        if field.kind not in vocabulary:
            raise RefusedError(
                f"Unknown kind `{field.kind}` for the field `{name}`. The kinds are: {', '.join(vocabulary)}."
            )


def _require(name: str, setting: str, header: list[str], vocabulary: Mapping[str, str]) -> str:
    column = find_column(name, header)
    if column is None:
        raise RefusedError(
            f"The input has no column `{name}`, which `{setting}` names. {_describe(header, vocabulary)}"
        )
    return column


def _describe(header: list[str], vocabulary: Mapping[str, str]) -> str:
    # In a file without a header these would be a client's values, so show them only if some look right.
    if sum(is_known(name, vocabulary) for name in header) >= min(2, len(header)):
        return f"The columns are: {_listed(header)}."
    return (
        f"The header has {len(header)} columns, and few usual names or none. "
        "A CSV file must have a header; if it was misread, set `separator` or `header_line`."
    )


def _infer_id(names: list[str]) -> str | None:
    for pattern in (RECORD_ID, OWNER_ID):
        # Repeated headers are numbered, but still count as candidates.
        candidates = [name for name in names if pattern.fullmatch(squeezed(name.split(" (")[0]))]
        if len(candidates) > 1:
            raise RefusedError(
                f"More than one column could be the record id: {_listed(candidates)}.\n"
                f'Choose one in a configuration, as in: id = "{candidates[0]}"'
            )
        if candidates:
            return candidates[0]
    return None


def _infer_fields(names: list[str], vocabulary: Mapping[str, str]) -> dict[str, FieldSettings]:
    found = {name: meaning for name in names if (meaning := recognise(name, vocabulary))}
    kinds = {name: kind for name, (kind, _) in found.items()}
    if len(names) == 1 and kinds.get(names[0]) in _TEXT_WHEN_ALONE:
        return {names[0]: FieldSettings(kind="text")}
    _refuse_duplicates(kinds)
    bare = [name for name, (_, core) in found.items() if core in ("address", "addr")]
    kinds |= dict.fromkeys(bare, _bare_address_kind({kinds[name] for name in kinds if name not in bare}))
    return {name: FieldSettings(kind=kind) for name, kind in kinds.items()}


def _bare_address_kind(other_kinds: set[str]) -> str:
    """`ADDRESS` is the street when the rest of the address, but no street, has columns of its own."""
    return "street" if other_kinds & {"city", "postcode"} and "street" not in other_kinds else "address"


def _refuse_duplicates(kinds: Mapping[str, str]) -> None:
    for single in _SINGLE_KINDS:
        duplicates = [name for name, kind in kinds.items() if kind == single]
        if len(duplicates) > 1:
            raise RefusedError(
                f"More than one column could be the client's {single}: {_listed(duplicates)}.\n"
                "List the columns to use under [fields] in a configuration, as in: "
                f'"{duplicates[0]}" = {{ kind = "{single}" }}'
            )


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
