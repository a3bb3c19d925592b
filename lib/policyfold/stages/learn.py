"""The learning stage: Spark finds shared values and draws the sample, and the driver fits the model."""

from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as sf

from policyfold.config.columns import Columns
from policyfold.config.settings import Settings
from policyfold.matching.fillers import SLOT_BITS, is_crowd, mark_columns
from policyfold.matching.layout import Layout
from policyfold.matching.learning.learn import learn_model
from policyfold.matching.learning.sample import MAX_BLOCK, Sample, Shares
from policyfold.matching.model import Model
from policyfold.stages.workspace import Workspace

_MAX_FILLERS = 200_000  # the most widely shared; the model travels with every task


def learn(work: Workspace, cleaned: DataFrame, columns: Columns, settings: Settings) -> Model:
    layout = Layout.of(columns)
    with ThreadPoolExecutor(1) as pool:
        sample = pool.submit(_sample, cleaned, Shares.of(work.rows, layout))
        fillers = _crowded(work, _marks(cleaned, layout), layout) if mark_columns(layout) else []
    return learn_model(
        Model(columns=columns, settings=settings, learned_from=work.rows, fillers=sorted(fillers)),
        sample.result(),
    )


def with_new_fillers(
    work: Workspace, model: Model, changed: DataFrame, everything: DataFrame
) -> tuple[Model, DataFrame | None]:
    """The model with the values that tonight's changes made fillers, and the ids of all who hold them."""
    layout = model.layout
    if not mark_columns(layout) or len(model.fillers) >= _MAX_FILLERS:
        return model, None
    tonight = work.join(
        _marks(everything, layout), _marks(changed, layout).select("mark"), "mark", "left_semi"
    )
    found = _crowded(work, tonight, layout)
    new = sorted(set(found) - set(model.fillers))
    if not new:
        return model, None
    marks = work.spark.createDataFrame([(mark,) for mark in new], "mark long")
    holders = _marks(everything, layout, "record_id").join(sf.broadcast(marks), "mark", "left_semi")
    return model.replace(fillers=sorted([*model.fillers, *new])), holders.select("record_id")


def _sample(cleaned: DataFrame, shares: Shares) -> Sample:
    drawn = cleaned.where(sf.col("single_draw") < shares.single).select("cleaned")
    if shares.single < 1:
        place = sf.dense_rank().over(Window.partitionBy("block_draw").orderBy("single_draw"))
        blocks = cleaned.where(sf.col("block_draw") < shares.blocks).select("cleaned", place.alias("place"))
        drawn = drawn.union(blocks.where(sf.col("place") <= MAX_BLOCK).select("cleaned")).distinct()
    return Sample.of(pa.array(drawn.toPandas()["cleaned"], pa.string()), shares)


def _marks(cleaned: DataFrame, layout: Layout, beside: str = "initials") -> DataFrame:
    marks = cleaned.select(sf.explode(sf.array(*mark_columns(layout))).alias("mark"), beside)
    return marks.where(sf.col("mark") != 0)


def _crowded(work: Workspace, marks: DataFrame, layout: Layout) -> list[int]:
    crowds = sf.array(*(sf.lit(slot.facet.crowd or 0) for slot in layout.slots))
    crowd = crowds[sf.col("mark").bitwiseAND(SLOT_BITS).cast("int")]
    given, surnames = _count_bits("bits & 4294967295"), _count_bits("shiftright(bits, 32)")
    held = (
        marks.repartition(work.tasks, "mark").groupBy("mark").agg(sf.expr("bit_or(initials)").alias("bits"))
    )
    crowded = held.where(is_crowd(given, surnames, crowd))
    return [row.mark for row in crowded.orderBy(given.desc(), "mark").limit(_MAX_FILLERS).collect()]


def _count_bits(expression: str) -> Column:
    return sf.expr(f"bit_count({expression})")
