"""Questions about a CSV file's raw lines, which its parsed rows can no longer answer. Each costs one scan."""

import re

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from policyfold.config.encodings import UNDECODABLE
from policyfold.sources.listing import Part

_ODD_QUOTES = """contains(value, '"') AND (octet_length(value) - octet_length(replace(value, '"'))) % 2 = 1"""


def any_open_quote(spark: SparkSession, parts: list[Part]) -> bool:
    """Whether any line ends inside quotes."""
    # Counting reads all splits at once, where a search for the first would try one split alone.
    return _lines(spark, parts).where(_ODD_QUOTES).count() > 0


def any_unclosed_quote(spark: SparkSession, parts: list[Part], separator: str, encoding: str) -> bool:
    """A value that spans lines leaves two lines with an odd number of quotes, and the second closes it."""
    line = F.col("value")
    if encoding.startswith("utf-16"):
        line = F.replace(line, F.lit("\0"))
    odd = _lines(spark, parts).select(line.alias("value")).where(_ODD_QUOTES)
    between = re.escape(separator)
    closes = F.col("value").rlike(f'^(?:[^"]++|"")*+" *(?:{between}|$)')
    # An inch mark inside an unquoted value opens nothing.
    opens = F.col("value").rlike(f'(?:^|{between}) *"(?:[^"]++|"")*+$')
    counts = odd.select(
        F.count_if(opens & ~closes).alias("opened"), F.count_if(closes).alias("closed")
    ).collect()[0]
    return bool(counts.open_output > counts.closed)


def any_bad_utf8(spark: SparkSession, parts: list[Part]) -> bool:
    """Tell bad bytes from a replacement character that the file really holds."""
    # `replace` compares bytes and removes only real ones; `rlike` decodes, and makes new ones of bad bytes.
    without_real = F.replace(F.col("value"), F.lit(UNDECODABLE), F.lit(" "))
    return not _lines(spark, parts).where(without_real.rlike(UNDECODABLE)).isEmpty()


def _lines(spark: SparkSession, parts: list[Part]) -> DataFrame:
    return spark.read.text([part.pattern for part in parts])
