import random
from dataclasses import replace

import pandas as pd

from policyfold.spark.workspace import Workspace
from policyfold.tables.folder import Folder
from policyfold.tables.scratch import Scratch
from policyfold.updates.ids import contested_id_events
from policyfold.updates.inheritance import OVERLAP, inherit


def test_ids_are_inherited_alike_in_one_task_and_in_many(spark, tmp_path):
    rng = random.Random(5)
    pairs = {(10 * part + rng.randint(1, 2), f"{part}{rng.choice('ab')}") for part in list(range(12)) * 4}
    overlaps = pd.DataFrame([(*pair, rng.randint(0, 2), 2) for pair in sorted(pairs)], columns=OVERLAP)
    work = Workspace(spark, Scratch.new(Folder(spark, str(tmp_path)), 0).checkpoint, 2, len(overlaps))
    spread = contested_id_events(
        replace(work, one_task_rows=0, one_task_edges=20), spark.createDataFrame(overlaps)
    )
    assert sorted(map(tuple, spread.collect())) == sorted(
        inherit(overlaps).itertuples(index=False, name=None)
    )
