from itertools import count

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from in_memory import fit, generated
from policyfold.blocking import blocks
from policyfold.clustering.constraints import Overrides
from policyfold.clustering.one_table import cluster_table
from policyfold.spark.workspace import Workspace
from policyfold.stages.clean import clean_into_batches
from policyfold.stages.connected_components import neighbourhoods
from policyfold.stages.learn import learn
from policyfold.stages.refine import resolve


@pytest.fixture
def checkpoint(spark, tmp_path):
    numbers = count()

    def write_and_read(frame, name):
        path = str(tmp_path / f"{name}{next(numbers)}")
        frame.write.parquet(path)
        return spark.read.schema(frame.schema).parquet(path)

    return write_and_read


@pytest.mark.parametrize("max_shuffle_blocks", [128, 2], ids=["direct", "relayed"])
def test_many_tasks_give_what_one_table_in_memory_gives(spark, checkpoint, monkeypatch, max_shuffle_blocks):
    monkeypatch.setattr(blocks, "CROWDED_SIZE", 5)
    policies = generated(4_000, 9)[0]
    table, model = fit(policies)
    assert model.crowded_blocks
    ids = policies["policy_id"]
    overrides = Overrides(same=((ids[0], ids[1]),), different=((ids[2], ids[3]),))
    expected = cluster_table(table, model, overrides).to_pandas()

    work = Workspace(
        spark, checkpoint, slots=3, rows=len(table), one_task_rows=0, max_shuffle_blocks=max_shuffle_blocks
    )
    typed = table.select(["record_id", "typed"]).to_pandas().sample(frac=1, random_state=0)
    cleaned = clean_into_batches(spark.createDataFrame(typed).repartition(2), model.layout).checkpoint(
        checkpoint, "cleaned"
    )
    assert learn(work, cleaned, model.columns, model.settings).model_dump() == model.model_dump()
    resolution = resolve(work, cleaned, model, overrides)
    found = checkpoint(resolution.records, "settled").toPandas()

    counts = resolution.counts(resolution.records)
    columns = [name for name in found.columns if name != "keys"]
    pd.testing.assert_frame_equal(
        *(side[columns].set_index("record_id").sort_index() for side in (found, expected))
    )
    assert counts == {name: expected[name].sum() for name in counts}


def test_contraction_over_many_tasks_agrees_with_scipy(spark, checkpoint):
    random = np.random.default_rng(0)
    nodes = random.integers(-(2**62), 2**62, 3_000)
    # One long chain, and a sparse random graph.
    ends = np.concatenate([[np.arange(39), np.arange(1, 40)], random.integers(40, 3_000, (2, 1_000))], axis=1)
    ends = ends[:, ends[0] != ends[1]]
    left, right = np.sort(nodes[ends], axis=0)
    links = spark.createDataFrame(pd.DataFrame({"left": left, "right": right, "strength": 1.0}))

    work = Workspace(spark, checkpoint, slots=3, rows=len(nodes), one_task_rows=0, one_task_edges=100)
    placed = neighbourhoods(work, links, len(left))[0].toPandas().set_index("leader")["neighbourhood"]

    labels = connected_components(
        coo_matrix((np.ones(len(left)), tuple(ends)), (3_000, 3_000)), directed=False
    )[1]
    smallest = pd.Series(nodes, nodes).groupby(labels).transform("min")
    assert placed.to_dict() == smallest[np.union1d(left, right)].to_dict()


def test_a_component_too_large_for_one_task_loses_its_weakest_links_and_they_are_counted(spark, checkpoint):
    strengths = [9.0, np.inf, 9.0, 1.0, 9.0, 9.0, 9.0]
    chain = pd.DataFrame({"left": range(7), "right": range(1, 8), "strength": strengths})
    work = Workspace(spark, checkpoint, slots=1, rows=8, one_task_edges=4)
    placed, counts = neighbourhoods(work, spark.createDataFrame(chain), len(chain))
    assert [row.neighbourhood for row in sorted(placed.collect())] == [0] * 4 + [4] * 4
    assert counts == {"cut_links": 1}
