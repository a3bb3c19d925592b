"""Grouping a DataFrame, with nothing published and nothing remembered."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Self

from pyspark.sql import DataFrame, SparkSession

from policyfold.config.errors import RefusedError
from policyfold.config.settings import Config, load_settings
from policyfold.sources.reader import read_source
from policyfold.spark.session import is_local
from policyfold.stages.job import Clock, Job
from policyfold.tables.location import Location
from policyfold.tables.output import Address, open_location
from policyfold.tables.run import Configuration
from policyfold.tables.scratch import Scratch
from policyfold.updates.affected import fresh_scope
from policyfold.updates.grouped import group_records
from policyfold.updates.ids import assign_ids
from policyfold.updates.input import take_in
from policyfold.updates.plan import GROUP_COLUMNS, membership_rows


@dataclass(frozen=True)
class Grouping:
    """The two tables, which hold no personal data and can be read until `close()`."""

    membership: DataFrame
    groups: DataFrame
    close: Callable[[], None] = field(repr=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def group(df: DataFrame, config: Config = None, scratch: Address | None = None) -> Grouping:
    """Group the records of `df` by client. `scratch` is a location like OUT, needed unless Spark is local."""
    settings = load_settings(config)
    if not hasattr(df, "sparkSession"):
        raise RefusedError(f"`group` takes a Spark DataFrame, not a {type(df).__name__}. Files go to `run`.")
    source = read_source(df.sparkSession, df, settings)
    with ExitStack() as until_closed:
        location = _scratch_location(df.sparkSession, scratch, until_closed)
        personal, results = Scratch.new(location, "group"), Scratch.new(location, "group")
        until_closed.callback(results.drop)
        try:
            job = Job(personal, Configuration(settings=settings, columns=source.columns), Clock())
            run_input = take_in(job, source, allow_shrink=False)
            affected = fresh_scope(job, run_input)
            grouped = group_records(job, affected)
            named = assign_ids(job, run_input, affected, grouped)
            membership = results.checkpoint(membership_rows(job, grouped, named), "membership")
            groups = results.checkpoint(named.rows.select(*GROUP_COLUMNS), "groups")
        finally:
            personal.drop()
        return Grouping(membership, groups, until_closed.pop_all().close)


def _scratch_location(spark: SparkSession, scratch: Address | None, stack: ExitStack) -> Location:
    if scratch is None:
        if not is_local(spark):
            raise RefusedError(
                "This Spark is not local, so `group` needs `scratch`: a folder or URI that every executor "
                "can reach, or table:catalog.schema."
            )
        scratch = tempfile.mkdtemp(prefix="policyfold-")
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
    return open_location(spark, scratch)
