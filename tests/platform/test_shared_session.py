"""The example configurations, at the same time, in a session that belongs to the user."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import policyfold
from policyfold.synthetic.demo import demo_store
from published import group_ids, rows

CONF = Path(__file__).parents[2] / "conf"


def session_state(spark):
    # Delta itself keeps the version of its last commit among the settings.
    settings = {name: value for name, value in spark.sql("SET").collect() if "lastCommitVersion" not in name}
    return settings, spark.sql("SHOW TABLES").collect()


def test_two_runs_at_once_disturb_neither_each_other_nor_the_session(spark, tmp_path):
    store = demo_store().to_pandas().set_index("policy_id", drop=False)
    store["updated_at"] = [f"2020-01-{day + 1:02}" for day in range(len(store))]
    stores = {"learned": store, "weighted": store.loc[["P01", "P02", "P05", "P06", "P16"]]}
    in_step = threading.Barrier(len(stores), timeout=300)

    def run(name):
        records = spark.createDataFrame(stores[name], ", ".join(f"{column} string" for column in store))
        try:
            policyfold.run(records, tmp_path / name, CONF / f"{name}.toml", on_stage=lambda _: in_step.wait())
        except Exception:
            in_step.abort()
            raise

    before = session_state(spark)
    with ThreadPoolExecutor() as pool:
        list(pool.map(run, stores))

    assert session_state(spark) == before
    assert group_ids(tmp_path / "weighted") == {"P01": 1, "P02": 1, "P05": 2, "P06": 2, "P16": 3}
    assert sorted(size for (size,) in rows(tmp_path / "learned", "groups", "size")) == [1, 2, 2, 2, 2, 3, 4]
    assert (6, "Carmel") in rows(tmp_path / "learned", "clients", "group_id", "city")
