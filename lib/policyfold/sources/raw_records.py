"""Turns a table's rows into raw records: an id, the values as text, and the row's first fault."""

from dataclasses import replace

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T

from policyfold.config.columns import FIELD_SEPARATOR, Columns
from policyfold.config.errors import RefusedError
from policyfold.config.settings import Settings
from policyfold.sources.change_feed import change_fault, change_type, commit_version, latest_changes
from policyfold.sources.inference import find_column
from policyfold.sources.recency import TIMESTAMPS, with_recency
from policyfold.sources.source import Fault, RawTable, Source
from policyfold.spark.session import parallelism

MAX_VALUE_LENGTH = 2000
_PLAIN_NUMBER = "0." + "#" * 38
# From here on a float cannot hold every whole number.
_EXACT_UP_TO: dict[type, int] = {T.FloatType: 2**24, T.DoubleType: 2**53}

Cell = tuple[str, T.DataType]


def as_source(table: RawTable, columns: Columns, settings: Settings, *, changes: bool) -> Source:
    """Select and cast the `columns`. Raises RefusedError for a missing id, or a type with no text."""
    cells = _cells(table, columns)
    frame, id_faults = _with_id(table, columns.id, cells, changes=changes)
    texts = [f"t{index}" for index in range(len(columns.fields))]
    named = list(zip(columns.fields, texts, strict=True))
    frame = frame.selectExpr("*", *(f"{_as_value(*cells[name])} AS {alias}" for name, alias in named))
    faults = [*id_faults, *(_too_long(name, alias) for name, alias in named)]
    faults.append(change_fault(table.header, changes=changes))
    if columns.recency:
        frame, recency_faults = with_recency(frame, *cells[columns.recency], settings.recency_day_first)
        texts, faults = [*texts, "recency"], [*faults, *recency_faults]
    # A row reports only its first fault, so a suspicion must not hide a certainty.
    faults = sorted(
        [*_table_faults(table, cells.get(columns.id or "")), *faults],
        key=lambda fault: fault.confirm is not None,
    )
    rows = _rows(frame, texts, faults, table.header if changes else None)
    if changes:
        rows, faults = latest_changes(rows, faults)
    elif table.needs_spreading:
        rows = rows.repartition(parallelism(rows.sparkSession), "record_id")
    return Source(columns, rows, faults, is_change_feed=changes)


def _cells(table: RawTable, columns: Columns) -> dict[str, Cell]:
    """Return the internal name and the type of each column in use."""
    schema = table.frame.schema
    cells = {}
    for name in filter(None, (columns.id, columns.recency, *columns.fields)):
        field = schema[f"c{table.header.index(find_column(name, table.header) or name)}"]
        if isinstance(field.dataType, T.ArrayType | T.MapType | T.BinaryType):
            raise RefusedError(
                f"The column `{name}` has the type {field.dataType.typeName()}, not text, a number "
                "or a date. Convert it, or list the columns to use under [fields] without it."
            )
        cells[name] = field.name, field.dataType
    return cells


def _table_faults(table: RawTable, id_cell: Cell | None) -> list[Fault]:
    """Show no id in a message about a shifted row, unless the id is in the first column."""
    if id_cell is None or id_cell[0] == "c0":
        return table.faults
    return [
        replace(fault, message=fault.message.replace("{record}", "a record"))
        if fault.shifts_columns
        else fault
        for fault in table.faults
    ]


def _with_id(
    table: RawTable, name: str | None, cells: dict[str, Cell], *, changes: bool
) -> tuple[DataFrame, list[Fault]]:
    if name is None:
        if changes or not table.has_positions:
            raise RefusedError(
                f"{'Changes need' if changes else 'A table or DataFrame needs'} an id column, and none was "
                'recognised. Name it in a configuration, as in: id = "policy_id"'
            )
        return _with_positions(table), []
    faults = [
        Fault(
            F.expr("coalesce(trim(id), '') = ''"),
            f"The id column `{name}` is blank in at least one record. "
            "Give every record an id, or set `id` to another column.",
        ),
        Fault(
            F.expr(_has_lost_digits(*cells[name])),
            f"The id column `{name}` holds floating-point numbers too large to be exact, as in {{record}}. "
            "Export it as text or as integers.",
        ),
        _too_long(name, "id"),
    ]
    return table.frame.selectExpr("*", f"{_as_text(*cells[name])} AS id"), faults


def _with_positions(table: RawTable) -> DataFrame:
    """Number the rows from 0, through the files in order of name, however Spark splits them."""
    frame = table.frame.withColumn("order", F.monotonically_increasing_id())
    if table.is_one_chunk:
        return frame.withColumn("id", F.col("order").cast("string"))
    sizes = table.frame.groupBy("chunk").count()
    rows_before = F.sum("count").over(Window.partitionBy(F.lit(0)).orderBy("chunk")) - F.col("count")
    starts = sizes.select("chunk", rows_before.alias("start"))
    within = F.row_number().over(Window.partitionBy("chunk").orderBy("order")) - 1
    numbered = frame.withColumn("within", within).join(F.broadcast(starts), "chunk", "inner")
    return numbered.withColumn("id", F.expr("string(start + within)"))


def _too_long(name: str, alias: str) -> Fault:
    return Fault(
        F.expr(_is_too_long(alias)),
        f"The column `{name}` of {{record}} holds more than {MAX_VALUE_LENGTH:,} characters, the limit.",
    )


def _is_too_long(alias: str) -> str:
    """Test the bytes first, since their number is known at once and characters must be counted."""
    return f"octet_length({alias}) > {MAX_VALUE_LENGTH} AND length({alias}) > {MAX_VALUE_LENGTH}"


def _or_blank(alias: str) -> str:
    return f"if({alias} IS NULL OR {_is_too_long(alias)}, '', {alias})"


def _rows(
    frame: DataFrame, texts: list[str], faults: list[Fault], change_header: list[str] | None
) -> DataFrame:
    """Select the columns of `Source.rows`. An oversized value is blanked here, before any Python worker."""
    values = [
        f"replace({_or_blank(alias)}, '{FIELD_SEPARATOR}', ' ') AS v{index}"
        for index, alias in enumerate(texts)
    ]
    record_id = f"{_or_blank('id')} AS record_id"
    selected = [*map(F.expr, [record_id, *values]), _first_fault(faults).alias("fault")]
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


def _as_text(name: str, kind: T.DataType) -> str:
    """Cast to text, with no `.0` or exponent in a number. NaN, which is pandas' blank, becomes null."""
    if isinstance(kind, T.DecimalType):
        return f"format_number({name}, '{_PLAIN_NUMBER}')"
    if isinstance(kind, T.FractionalType):
        # Widening a 32-bit float directly would add digits to its fraction.
        narrow = isinstance(kind, T.FloatType)
        number = f"if({name} % 1 = 0, double({name}), double(string({name})))" if narrow else name
        return f"if(isnan({name}), NULL, format_number({number}, '{_PLAIN_NUMBER}'))"
    return f"string({name})"


def _as_value(name: str, kind: T.DataType) -> str:
    """Do as `as_text`, but keep only the day of a timestamp."""
    return f"string(date({name}))" if isinstance(kind, TIMESTAMPS) else _as_text(name, kind)


def _has_lost_digits(name: str, kind: T.DataType) -> str:
    """Test whether a float is too large to hold a whole number exactly."""
    limit = _EXACT_UP_TO.get(type(kind))
    return f"NOT isnan({name}) AND abs({name}) >= {limit}" if limit else "false"
