"""Reads CSV files, in parallel wherever that is safe."""

import re
from collections import defaultdict
from functools import reduce
from operator import or_

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from policyfold.config.encodings import UNDECODABLE, corrections, spark_charset
from policyfold.config.errors import RefusedError
from policyfold.config.settings import Settings
from policyfold.sources.csv_header import CsvLayout, find_layout, wrong_encoding
from policyfold.sources.headers import distinct_names
from policyfold.sources.listing import Part, heads
from policyfold.sources.source import Fault, RawTable, chunk_column

# Spark does not split a smaller file anyway.
SMALL_BYTES = 4 * 2**20
_ODD_QUOTES = """contains(value, '"') AND (octet_length(value) - octet_length(replace(value, '"'))) % 2 = 1"""
_PADDING = '[\\s"\ufeff]'


def read_csv(spark: SparkSession, parts: list[Part], settings: Settings) -> RawTable:
    """Plan the reading of CSV parts as one table. Raises RefusedError if their headers differ."""
    layouts = _layouts(spark, parts, settings)
    first = next(iter(layouts))
    header = distinct_names(list(first.header))
    is_small = all(part.size is not None and part.size <= SMALL_BYTES for part in parts)
    split = not is_small and _can_split(spark, parts, settings)
    frames = [_scan(spark, files, layout, header, settings, split=split) for layout, files in layouts.items()]
    return RawTable(
        frame=reduce(lambda left, right: left.unionByName(right), frames),
        header=header,
        faults=_faults(spark, parts, first, settings),
        has_positions=True,
        is_one_chunk=len(parts) == 1 and not split,
        needs_spreading=not is_small and not split,
    )


def _layouts(spark: SparkSession, parts: list[Part], settings: Settings) -> dict[CsvLayout, list[Part]]:
    """Group the parts by layout. They may order their columns differently, but must have the same ones."""
    layouts = defaultdict(list)
    for part, head in zip(parts, heads(spark, parts), strict=True):
        if layout := find_layout(part.path, head, settings):
            layouts[layout].append(part)
    if not layouts:
        raise RefusedError(f"{parts[0].path} is empty: it has no header and no records.")
    first, *others = layouts
    for other in others:
        if sorted(other.header) != sorted(first.header):
            raise RefusedError(
                f"{layouts[other][0].path} and {layouts[first][0].path} have different headers. "
                "Every file in the folder must name the same columns."
            )
    return layouts


def _can_split(spark: SparkSession, parts: list[Part], settings: Settings) -> bool:
    """Say whether the files can be cut at any line, which they can if no quoted value has a line break."""
    if settings.encoding.startswith("utf-16") or any(part.is_compressed for part in parts):
        return False
    return not _any_open_quote(spark, parts)


def _scan(
    spark: SparkSession,
    parts: list[Part],
    layout: CsvLayout,
    header: list[str],
    settings: Settings,
    *,
    split: bool,
) -> DataFrame:
    cells = [f"c{header.index(name)}" for name in distinct_names(list(layout.header))]
    frame = spark.read.csv(
        [part.pattern for part in parts],
        schema=", ".join(f"{name} string" for name in [*cells, "malformed"]),
        sep=layout.separator.replace("\\", "\\\\"),
        encoding=spark_charset(settings.encoding),
        header=True,
        multiLine=not split,
        # Left to itself Spark expects the first line's ending throughout. The CR of CRLF is trimmed as space.
        lineSep=None if split else layout.line_end,
        escape='"',
        ignoreLeadingWhiteSpace=True,
        ignoreTrailingWhiteSpace=True,
        mode="PERMISSIVE",
        columnNameOfCorruptRecord="malformed",
    )
    misread, meant = corrections(settings.encoding)
    mended = [_translated(name, misread, meant) for name in cells] if misread else cells
    frame = frame.select(*mended, "malformed", chunk_column())
    # Using every cell also keeps Spark from pruning columns, which would hide a ragged row.
    frame = frame.withColumn("whole", F.concat_ws("", *cells))
    return frame.where(_is_record(layout))


def _translated(name: str, misread: str, meant: str) -> Column:
    """Correct a column's misread characters. That is slow, so ASCII values skip it."""
    is_ascii = F.expr(f"octet_length({name}) = length({name})")
    return F.when(is_ascii, F.col(name)).otherwise(F.translate(name, misread, meant)).alias(name)


def _is_record(layout: CsvLayout) -> Column:
    """Test that a row is not empty, a title, or the header, which files joined end to end repeat."""
    is_empty = F.expr("trim(whole) IN ('', chr(26)) AND NOT coalesce(malformed, '') RLIKE '[0-9A-Za-z]'")
    return ~reduce(or_, map(_is_row, (*layout.titles, layout.header)), is_empty)


def _is_row(cells: tuple[str, ...]) -> Column:
    # Looking for one word first spares nearly every record the regular expression.
    word = max(re.findall(r"\w+", " ".join(cells)), key=len, default="")
    bare = re.sub(_PADDING, "", "".join(cells), flags=re.ASCII)
    return F.col("whole").contains(word) & (F.regexp_replace("whole", _PADDING, "") == bare)


def _faults(spark: SparkSession, parts: list[Part], layout: CsvLayout, settings: Settings) -> list[Fault]:
    encoding = settings.encoding
    return [
        Fault(
            F.col("malformed").isNotNull(),
            f"The row of {{record}} does not have the header's {len(layout.header)} columns. "
            f"The file may be cut off, or a value may hold {layout.separator!r} or a quote without being "
            "quoted. If the columns are separated by something else, set `separator`.",
            shifts_columns=True,
        ),
        Fault(
            F.col("whole").contains(UNDECODABLE),
            f"The row of {{record}} holds {wrong_encoding(encoding)}",
            lambda: encoding != "utf-8" or _any_bad_utf8(spark, parts),
        ),
        Fault(
            F.col("whole").contains("\n") | F.col("whole").contains("\r"),
            "A quote is opened and never closed, in or after {record}, and swallows the rows that follow.",
            lambda: _any_unclosed_quote(spark, parts, layout.separator, encoding),
        ),
    ]


def _any_open_quote(spark: SparkSession, parts: list[Part]) -> bool:
    """Say whether any line ends inside quotes."""
    # Counting reads all splits at once, where a search for the first would try one split alone.
    return _lines(spark, parts).where(_ODD_QUOTES).count() > 0


def _any_unclosed_quote(spark: SparkSession, parts: list[Part], separator: str, encoding: str) -> bool:
    """Say whether more lines open a quoted value than close one."""
    line = F.col("value")
    if encoding.startswith("utf-16"):
        line = F.replace(line, F.lit("\0"))
    odd = _lines(spark, parts).select(line.alias("value")).where(_ODD_QUOTES)
    between = re.escape(separator)
    closes = F.col("value").rlike(f'^(?:[^"]++|"")*+" *(?:{between}|$)')
    # An inch mark inside an unquoted value opens nothing.
    opens = F.col("value").rlike(f'(?:^|{between}) *"(?:[^"]++|"")*+$')
    opened, closed = odd.select(F.count_if(opens & ~closes), F.count_if(closes)).collect()[0]
    return bool(opened > closed)


def _any_bad_utf8(spark: SparkSession, parts: list[Part]) -> bool:
    """Tell bad bytes from a replacement character that the file really holds."""
    # `replace` compares bytes and removes only real ones; `rlike` decodes, and makes new ones of bad bytes.
    without_real = F.replace(F.col("value"), F.lit(UNDECODABLE), F.lit(" "))
    return not _lines(spark, parts).where(without_real.rlike(UNDECODABLE)).isEmpty()


def _lines(spark: SparkSession, parts: list[Part]) -> DataFrame:
    return spark.read.text([part.pattern for part in parts])
