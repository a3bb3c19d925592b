"""Turns a table's rows into rows of raw values: an id, the values as text, and the row's first fault."""

from collections.abc import Collection

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T

from policyfold.config.columns import UNNAMED, Columns
from policyfold.config.errors import RefusedError
from policyfold.config.toml_text import toml_value
from policyfold.fields.headers.meanings import is_recency
from policyfold.sources.as_text import NOT_SCALAR, as_digits, as_text, as_value, has_lost_digits, is_not_utf8
from policyfold.sources.change_feed import change_fault, change_type, commit_version, latest_changes
from policyfold.sources.inference.resolve import CHANGE_FEED_COLUMNS, find_column
from policyfold.sources.recency import with_recency
from policyfold.sources.source import Fault, RawTable, Source
from policyfold.spark.session import parallelism

MAX_VALUE_LENGTH = 2000
_NUMBER_KINDS = ("ssn", "identifier", "phone", "postcode", "birth_date")
# Ids give these a meaning. `%` comes first, so that it is not encoded twice.
_ENCODED = {"%": "%25", ":": "%3A", "/": "%2F", "#": "%23"}

Cell = tuple[str, T.DataType]


def as_source(
    table: RawTable,
    columns: Columns,
    name: str = UNNAMED,
    *,
    changes: bool = False,
    others: Collection[str] = (),
) -> Source:
    """Select and cast the `columns` of the source with that name. `others` name the store's other sources.

    Raises RefusedError for a missing id, or a type with no text.
    """
    frame, cells = _select(table, columns)
    frame, faults = _with_id(
        frame, table, [(part, cells[part]) for part in columns.id], name, changes=changes
    )
    if name == UNNAMED:
        faults += [_clash_with(other) for other in others if other != UNNAMED]
    texts: list[str] = []
    for value, header in columns.headers.items():
        texts.append(alias := "recency" if value == "recency" else f"t{len(texts)}")
        if value == "recency":
            frame, found = with_recency(
                frame, *cells[header], columns.recency_day_first, is_time=is_recency(header)
            )
            found.append(_too_long(header, alias))
        else:
            is_number = value in columns.names.values() and columns.fields[header].kind in _NUMBER_KINDS
            frame = frame.selectExpr(
                "*", f"{(as_digits if is_number else as_value)(*cells[header])} AS {alias}"
            )
            found = [_too_long(header, alias), *[_lost_digits(header, cells[header])] * is_number]
        faults += found
    if not table.is_decoded:
        is_bad = is_not_utf8(f"concat_ws(' ', id, {', '.join(texts)})", frame.sparkSession.version)
        faults.insert(
            0,
            Fault(F.expr(is_bad), "The row of {record} holds bytes that are not UTF-8. Export it as UTF-8."),
        )
    if changes:
        faults += [
            _second_party(header, cells[header], columns)
            for header in columns.constant_sequences
            if header in cells
        ]
    faults.append(change_fault(table.header, changes=changes))
    rows = _rows(frame, texts, faults, table.header if changes else None)
    if changes:
        rows, faults = latest_changes(rows, faults)
    elif table.needs_spreading:
        rows = rows.repartition(parallelism(rows.sparkSession), "record_id")
    return Source(name, columns, rows, faults, is_change_feed=changes)


def id_prefix(source: str) -> str:
    """Return what the ids of a named source start with."""
    return source.translate(str.maketrans(_ENCODED)) + ":"


def _select(table: RawTable, columns: Columns) -> tuple[DataFrame, dict[str, Cell]]:
    """Return the columns in use, and the internal name and the type of each."""
    sequences = [name for name in columns.constant_sequences if name in table.header]
    headers = (*columns.id, *columns.headers.values(), *sequences)
    places = {name: table.header.index(find_column(name, table.header) or name) for name in headers}
    feed = [at for at, name in enumerate(table.header) if name in CHANGE_FEED_COLUMNS]
    frame = table.select(sorted({*places.values(), *feed}))
    schema = frame.schema
    cells = {name: (f"c{at}", schema[f"c{at}"].dataType) for name, at in places.items()}
    for name, (_, kind) in cells.items():
        if isinstance(kind, NOT_SCALAR):
            raise RefusedError(
                f"The column `{name}` has the type {kind.typeName()}, not text, a number "
                "or a date. Convert it, or list the columns to use under [fields] without it."
            )
    return frame, cells


def _with_id(
    frame: DataFrame, table: RawTable, parts: list[tuple[str, Cell]], source: str, *, changes: bool
) -> tuple[DataFrame, list[Fault]]:
    """Add `id`: the source's name and a colon if it has one, then the id's parts, joined by slashes."""
    if not parts and (changes or not table.has_positions):
        raise RefusedError(
            f"{'Changes need' if changes else 'A table or DataFrame needs'} an id column, and none was "
            'recognised. Name it in a configuration, as in: id = "policy_id"'
        )
    faults, texts = [], [as_text(*cell) for _, cell in parts]
    for (name, cell), text in zip(parts, texts, strict=True):
        advice = "Give every record an id, or set `id` to another column."
        is_blank = F.expr(f"coalesce(trim({text}), '') = ''")
        faults.append(Fault(is_blank, f"The id column `{name}` is blank in at least one record. {advice}"))
        is_marked = F.expr(f"contains({text}, chr(31))")
        faults.append(
            Fault(is_marked, f"The id column `{name}` holds the control character U+001F. {advice}")
        )
        faults.append(_too_long(name, text))
        if isinstance(cell[1], T.FractionalType):
            faults.append(_lost_digits(name, cell))
    if not parts:
        frame, texts = _with_positions(frame, is_one_chunk=table.is_one_chunk), ["position"]
    if source != UNNAMED or len(texts) > 1:
        for character, code in _ENCODED.items():
            texts = [f"replace({text}, '{character}', '{code}')" for text in texts]
    own = F.expr(f"concat_ws('/', {', '.join(texts)})")
    return frame.withColumn(
        "id", own if source == UNNAMED else F.concat(F.lit(id_prefix(source)), own)
    ), faults


def _with_positions(frame: DataFrame, *, is_one_chunk: bool) -> DataFrame:
    """Number the rows from 0, through the files in order of name, however Spark splits them."""
    ordered = frame.withColumn("order", F.monotonically_increasing_id())
    if is_one_chunk:
        return ordered.withColumn("position", F.col("order").cast("string"))
    sizes = frame.groupBy("chunk").count()
    rows_before = F.sum("count").over(Window.partitionBy(F.lit(0)).orderBy("chunk")) - F.col("count")
    starts = sizes.select("chunk", rows_before.alias("start"))
    within = F.row_number().over(Window.partitionBy("chunk").orderBy("order")) - 1
    numbered = ordered.withColumn("within", within).join(F.broadcast(starts), "chunk", "inner")
    return numbered.withColumn("position", F.expr("string(start + within)"))


def _clash_with(source: str) -> Fault:
    return Fault(
        F.col("id").startswith(id_prefix(source)),
        f"The id of {{record}} starts like those of the source `{source}`. Give that source another name.",
    )


def _second_party(name: str, cell: Cell, columns: Columns) -> Fault:
    """Keep a policy's second party from being taken for an edit of its first, which has the same id."""
    return Fault(
        F.expr(f"trim({as_value(*cell)})") != columns.constant_sequences[name],
        f"The `{name}` of {{record}} shows a further party to its policy, but the id is "
        f"`{columns.policy}` alone. Run on a whole snapshot, with: id = {toml_value([*columns.id, name])}",
    )


def _lost_digits(name: str, cell: Cell) -> Fault:
    return Fault(
        F.expr(has_lost_digits(*cell)),
        f"The column `{name}` holds floating-point numbers too large to be exact, as in {{record}}, so "
        "digits are lost. Export it as text or as integers.",
    )


def _too_long(name: str, text: str) -> Fault:
    # The bytes are tested first, since their number is known at once and characters must be counted.
    return Fault(
        F.expr(f"octet_length({text}) > {MAX_VALUE_LENGTH} AND length({text}) > {MAX_VALUE_LENGTH}"),
        f"The column `{name}` of {{record}} holds more than {MAX_VALUE_LENGTH:,} characters, the limit.",
    )


def _rows(
    frame: DataFrame, texts: list[str], faults: list[Fault], change_header: list[str] | None
) -> DataFrame:
    """Select the columns of `Source.rows`."""
    # Cleaned and golden records are joined with this control character.
    values = [
        f"replace(coalesce({alias}, ''), chr(31), ' ') AS v{index}" for index, alias in enumerate(texts)
    ]
    selected = [*map(F.expr, ["id AS record_id", *values]), _first_fault(faults).alias("fault")]
    if change_header:
        selected += [
            change_type(change_header).alias("change"),
            commit_version(change_header).alias("version"),
        ]
    return frame.select(*selected)


def _first_fault(faults: list[Fault]) -> Column:
    first = F.when(faults[0].condition, 0)
    for index, fault in enumerate(faults[1:], 1):
        first = first.when(fault.condition, index)
    return first
