"""`demo`: runs the whole job on a small built-in store."""

from contextlib import ExitStack
from dataclasses import dataclass
from tempfile import TemporaryDirectory

import pandas as pd

from policyfold.config.errors import RefusedError
from policyfold.pipeline import run
from policyfold.spark.session import is_local
from policyfold.stages.job import OnStage
from policyfold.synthetic.demo import demo_store
from policyfold.tables.output import Address, open_output
from policyfold.tables.runs import Run


@dataclass(frozen=True)
class Demo:
    """`records` are the store's rows, group by group, with `group_id`, `is_centroid` and `score`."""

    run: Run
    records: pd.DataFrame

    def _repr_html_(self) -> str:
        return self.records.to_html(index=False, na_rep="")


def demo(output: Address | None = None, *, on_stage: OnStage | None = None) -> Demo:
    """Group 16 built-in records, and return the run with the records and their groups.

    The tables are kept only if `output` is given. `on_stage` is called with each stage's name. Raises
    RefusedError if Spark is not local and there is no `output`.
    """
    store: pd.DataFrame = demo_store().to_pandas()
    with ExitStack() as stack:
        address = output or stack.enter_context(TemporaryDirectory(prefix="policyfold-"))
        out = stack.enter_context(open_output(address, warm_up=True))
        if output is None and not is_local(out.spark):
            raise RefusedError("This Spark is not local, so the demo needs an output that it can reach.")
        source = out.spark.createDataFrame(store, ", ".join(f"{name} string" for name in store.columns))
        published = run(source, address, on_stage=on_stage)
        rows = out.read("membership").select("group_id", "record_id", "is_centroid", "score").collect()
    membership = pd.DataFrame(rows, columns=["group_id", "policy_id", "is_centroid", "score"])
    records = membership.merge(store, on="policy_id").sort_values(["group_id", "policy_id"])
    return Demo(published, records.fillna("").reset_index(drop=True))
