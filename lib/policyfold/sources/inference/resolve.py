"""Applies a source's settings to its header, and infers what they leave open."""

from policyfold.config.columns import UNNAMED, Columns
from policyfold.config.errors import RefusedError
from policyfold.config.schema import METHOD_VERSION, ROW_VALUES
from policyfold.config.settings import FieldSettings, SourceSettings
from policyfold.fields.date_text import day_first_votes
from policyfold.fields.headers.header_words import header_words, squeezed
from policyfold.fields.headers.meanings import is_known, is_recency, is_role, schema_names
from policyfold.fields.kinds import KINDS
from policyfold.sources.inference.field_kinds import infer_kinds
from policyfold.sources.inference.id_columns import constant_sequences, infer_id, infer_policy
from policyfold.sources.inference.row_sample import RowSample

CHANGE_FEED_COLUMNS = ("_change_type", "_commit_version", "_commit_timestamp")


def resolve_columns(
    sample: RowSample, settings: SourceSettings, stored: Columns | None = None, source: str = UNNAMED
) -> Columns:
    """Return the columns of the source with that name. `stored` are those of the last run that read it.

    They stand while the header and the settings do, so that another night's sample cannot change them.
    Raises RefusedError if a column is missing or ambiguous, or if none describes a client.
    """
    header = [name for name in sample.header if name not in CHANGE_FEED_COLUMNS]
    is_current = stored and stored.version == METHOD_VERSION and stored.settings == settings
    if stored and is_current and _has_header(stored, header):
        return _with_date_orders(stored, sample) if stored.birth_date_day_first is None else stored
    free = _unconfigured(header, settings)
    columns = _row_columns(free, sample, settings, stored)
    used = {find_column(name, header) for name in (*columns.id, *columns.headers.values())}
    free = [name for name in free if name not in used]
    fields = settings.fields or {
        name: FieldSettings(kind=kind) for name, kind in infer_kinds(free, sample, source).items()
    }
    _check_fields(fields, sample)
    if stored and fields == stored.fields:
        fields = stored.fields  # Moving columns about is no change.
    ignored = [name for name in free if name not in fields]
    found = {
        "fields": fields,
        "names": schema_names({name: field.kind for name, field in fields.items()}),
        "ignored": ignored,
        "constant_sequences": constant_sequences(ignored, sample)
        if columns.id == [columns.policy] and settings.id is None
        else {},
    }
    return _with_date_orders(columns.model_copy(update=found), sample)


def _unconfigured(header: list[str], settings: SourceSettings) -> list[str]:
    """Return the columns that no setting names. Raises RefusedError if one names a column that is absent."""
    wanted = {getattr(settings, setting): setting for setting in ROW_VALUES}
    wanted |= dict.fromkeys(settings.id_parts, "id") | dict.fromkeys(settings.fields, "[fields]")
    taken = {_require(name, setting, header) for name, setting in wanted.items() if name}
    return [name for name in header if name not in taken]


def _row_columns(
    free: list[str], sample: RowSample, settings: SourceSettings, stored: Columns | None
) -> Columns:
    """Return Columns with the id, the policy, the role and the recency, and no fields yet."""
    record_id = settings.id_parts
    # A part of the id may be the policy's number or the role too.
    policy = infer_policy(free + record_id) if settings.policy is None else settings.policy
    role = _only(list(filter(is_role, free + record_id))) if settings.role is None else settings.role
    recency = _infer_recency(free, sample) if settings.recency is None else settings.recency
    if settings.id is None:
        # Records keep their ids even if another column would be chosen today.
        record_id = stored.id if stored and stored.settings.id is None else []
        if not record_id or not all(find_column(name, sample.header) for name in record_id):
            named = [find_column(name, sample.header) if name else None for name in (policy, settings.role)]
            record_id = infer_id([*free, *filter(None, named[1:])], sample, named[0])
    return Columns(
        id=record_id,
        policy=policy or None,
        role=role or None,
        recency=recency or None,
        fields={},
        names={},
        settings=settings,
        version=METHOD_VERSION,
    )


def columns_of_changes(
    sample: RowSample, settings: SourceSettings, stored: Columns | None, source: str = UNNAMED
) -> Columns:
    """Do as `resolve_columns` for upserts and deletions, which must have the values of the stored rows."""
    if stored is None:
        raise RefusedError(
            "The output holds no run of this source to apply changes to. "
            "Run on a whole snapshot first, without --changes."
        )
    used = [*stored.id, *stored.headers.values()]
    if stored.settings == settings and all(find_column(name, sample.header) for name in used):
        return stored
    columns = resolve_columns(sample, settings, stored, source)
    if (columns.headers, columns.id) != (stored.headers, stored.id):
        raise RefusedError(
            f"Changes must have the columns of the last run ({', '.join(dict.fromkeys(used))}). "
            "To change them, run on a whole snapshot, without --changes."
        )
    return columns


def find_column(name: str, header: list[str]) -> str | None:
    """Return the header of that name, or else the only one that differs from it in case and spacing."""
    if name in header:
        return name
    return _only([column for column in header if squeezed(column) == squeezed(name)])


def _only(names: list[str]) -> str | None:
    return names[0] if len(names) == 1 else None


def _has_header(columns: Columns, header: list[str]) -> bool:
    known = {*columns.id, *columns.headers.values(), *columns.ignored}
    return {find_column(name, header) for name in known} == set(header)


def _infer_recency(names: list[str], sample: RowSample) -> str | None:
    found = [name for name in names if is_recency(name) and not sample.column(name).contradicts("birth_date")]
    return min(found, key=lambda name: ("last" not in header_words(name), name), default=None)


def _with_date_orders(columns: Columns, sample: RowSample) -> Columns:
    """Decide whether dates such as 03/04/1970 have the day first: as configured, or as the others show."""

    def votes(names: list[str]) -> list[int]:
        counts = [day_first_votes(sample.raw(find_column(name, sample.header) or name)) for name in names]
        return [sum(count[at] for count in counts) for at in range(3)]

    birth, recency = columns.settings.birth_date_day_first, columns.settings.recency_day_first
    if birth is None:
        day_first, month_first, unsure = votes(
            [one for one, field in columns.fields.items() if field.kind == "birth_date"]
        )
        birth = None if unsure and day_first == month_first else day_first > month_first
    if recency is None and columns.recency:
        day_first, month_first, _ = votes([columns.recency])
        recency = True if day_first and not month_first else None
    return columns.model_copy(update={"birth_date_day_first": birth, "recency_day_first": recency})


def _check_fields(fields: dict[str, FieldSettings], sample: RowSample) -> None:
    for name, field in fields.items():
        if field.kind not in KINDS:
            raise RefusedError(
                f"Unknown kind `{field.kind}` for the field `{name}`. The kinds are: {', '.join(KINDS)}."
            )
        if (
            field.kind == "ssn"
            and sample.column(find_column(name, sample.header) or name).are_32_bit_floats()
        ):
            raise RefusedError(
                f"The column `{name}` was saved as 32-bit floating-point numbers, which round an SSN's "
                "last digits. Export it as text or as integers."
            )
    if not any(KINDS[field.kind].comparisons or field.kind == "birth_year" for field in fields.values()):
        raise RefusedError(
            f"No column is recognised as describing a client. {_describe(sample.header)}\n"
            'Name the columns under [fields] in a configuration, as in: surname = { kind = "surname" }'
        )


def _require(name: str, setting: str, header: list[str]) -> str:
    column = find_column(name, header)
    if column is None:
        raise RefusedError(f"The input has no column `{name}`, which `{setting}` names. {_describe(header)}")
    return column


def _describe(header: list[str]) -> str:
    # In a file without a header these would be a client's values, so show them only if some look right.
    if sum(map(is_known, header)) >= min(2, len(header)):
        return f"The columns are: {', '.join(f'`{name}`' for name in header)}."
    return (
        f"The header has {len(header)} columns, and few usual names or none. "
        "A CSV file must have a header; if it was misread, set `separator` or `header_line`."
    )
