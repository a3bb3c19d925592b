import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from rapidfuzz.distance import OSA

from policyfold.config.errors import RefusedError
from policyfold.synthetic import store
from policyfold.synthetic.demo import demo_store, demo_truth
from policyfold.synthetic.store import POLICIES, generate, generate_tables


@pytest.fixture(scope="module")
def records():
    policies, truth = generate_tables(20_000, 1)
    frame = policies.to_pandas().fillna("").apply(lambda column: column.str.upper())
    return frame.assign(client=truth["client"].to_numpy(), ssn=frame.ssn.str.replace("-", ""))


@pytest.fixture(scope="module")
def pairs(records):
    both = records.merge(records, on="client", suffixes=("", "_other"))
    return both[both.policy_id < both.policy_id_other]


@pytest.mark.parametrize("rows", [0, 1, 2, 7, 601])
def test_a_store_has_exactly_the_rows_asked_for(tmp_path, rows):
    result = generate(rows, 3, tmp_path)
    policies, truth = pq.read_table(result.policies), pq.read_table(result.truth)
    assert policies.schema == POLICIES
    assert len(set(policies["policy_id"].to_pylist())) == len(policies) == result.rows == rows
    assert truth["policy_id"].equals(policies["policy_id"])
    assert result.clients == len(set(truth["client"].to_pylist()))
    assert sorted(tmp_path.iterdir()) == [result.policies, result.truth]


def test_the_seed_decides_the_store():
    assert generate_tables(500, 1) == generate_tables(500, 1)
    assert generate_tables(500, 1)[0] != generate_tables(500, 2)[0]


def test_a_clients_records_are_scattered_over_the_whole_file(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "CHUNK_ROWS", 1_000)
    monkeypatch.setattr(store, "PILE_ROWS", 1_500)
    monkeypatch.setattr(store, "ROW_GROUP_ROWS", 500)
    result = generate(6_000, 1, tmp_path)
    truth = pd.read_parquet(result.truth).reset_index()
    couples = truth.groupby("client")["index"].agg(["size", "min", "max"]).query("size == 2")
    # Two points drawn uniformly lie a third of the range apart on average.
    assert (couples["max"] - couples["min"]).mean() / 6_000 == pytest.approx(1 / 3, abs=0.04)
    assert abs(np.corrcoef(truth["index"], truth.client.str[1:].astype(int))[0, 1]) < 0.05
    assert (truth.policy_id.nunique(), truth.client.nunique()) == (6_000, result.clients)
    assert pq.read_metadata(result.policies).num_row_groups >= 12


@pytest.mark.parametrize(
    ("rows", "seed", "cause"), [(-1, 1, "rows"), (1.5, 1, "rows"), (10**10, 1, "at most"), (5, -1, "seed")]
)
def test_bad_arguments_are_refused_and_nothing_is_written(tmp_path, rows, seed, cause):
    with pytest.raises(RefusedError, match=cause):
        generate(rows, seed, tmp_path / "store")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["policies.parquet", "truth.parquet"])
def test_existing_files_are_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(RefusedError, match="already exists"):
        generate(5, 1, tmp_path)
    with pytest.raises(RefusedError, match="Cannot write"):
        generate(5, 1, tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_clients_surnames_prefixes_and_towns_have_long_tails(records):
    sizes = records.client.value_counts()
    assert 2 < sizes.mean() < 2.5
    assert sizes.max() > 20
    assert "SMITH" in records.last_name.value_counts().index[:2]
    assert records.last_name.nunique() > 4_000
    assert (records.ssn.str[:3] == "268").mean() > 0.02
    assert records.city.value_counts(normalize=True).iloc[0] > 0.05


def test_a_clients_records_differ_as_typed_ones_do(pairs):
    ssns = pairs[(pairs.ssn.str.len() == 9) & (pairs.ssn != pairs.ssn_other)]
    assert sum(sorted(a) == sorted(b) for a, b in zip(ssns.ssn, ssns.ssn_other, strict=True)) > 200
    assert (
        sum(OSA.distance(a, b) == 1 for a, b in zip(pairs.last_name, pairs.last_name_other, strict=True))
        > 500
    )
    assert ((pairs.first_name == pairs.last_name_other) & (pairs.first_name != "")).sum() > 100
    assert ((pairs.first_name == "ROBERT") & pairs.first_name_other.isin(["BOB", "ROB", "BOBBY"])).any()
    assert ((pairs.suffix == "JR") & (pairs.suffix_other == "")).any()
    assert (pairs.last_name.str.contains("-") & ~pairs.last_name_other.str.contains("-")).any()
    swapped = pairs.dob.str[:5] + pairs.dob.str[8:] + pairs.dob.str[4:7]
    assert ((swapped == pairs.dob_other) & (swapped != pairs.dob)).sum() > 100
    assert 0.15 < (pairs.zip.str[:5] != pairs.zip_other.str[:5]).mean() < 0.4


def test_strangers_share_fillers_and_an_agents_address(records):
    assert records[records.ssn == "000000000"].client.nunique() > 50
    addressed = records[records.street.str.match(r"\d")]
    assert addressed.groupby(["street", "zip"]).client.nunique().max() > 20
    assert records.ssn.str.fullmatch(r"(XXXXX)?\d{4}").mean() > 0.01


def test_every_birth_date_is_a_real_date(records):
    dates = records.dob[records.dob != ""]
    readings = [
        pd.to_datetime(dates, format=one, errors="coerce").notna() for one in ("%Y-%m-%d", "%m/%d/%y")
    ]
    assert (readings[0] | readings[1] | dates.str.fullmatch(r"\d{4}")).all()


@pytest.mark.parametrize(
    ("column", "pattern"),
    [
        *(
            ("first_name", pattern)
            for pattern in ("^MRS", "^BABY GIRL", "^SPOUSE", "^DR", "^WM", "^MOHAMED", r"^\w\.? \w\w")
        ),
        *(("last_name", pattern) for pattern in (" MD$", "^DOE$")),
        *(("ssn", pattern) for pattern in ("^99999[0-8]", "^123450000", r"^9\d\d7\d{5}")),
        *(("dob", pattern) for pattern in (r"^\d{4}$", "/", "^198.-01-01")),
        *(("street", pattern) for pattern in ("^ADDRESS UNKNOWN", "^APT", " SPC ", " RDG ")),
    ],
)
def test_a_store_has_the_hard_cases(records, column, pattern):
    assert records[column].str.contains(pattern).any()


def test_a_store_without_ssns_is_otherwise_the_same():
    with_ssns, without = (store.generate_tables(500, 4, ssn=ssn) for ssn in (True, False))
    assert without == (with_ssns[0].drop(["ssn"]), with_ssns[1])


def test_the_demo_store_has_the_generators_shape():
    assert demo_store().schema == POLICIES
    assert demo_truth().schema == store.TRUTH
    assert demo_store()["policy_id"].equals(demo_truth()["policy_id"])
    assert (len(demo_store()), len(demo_truth()["client"].unique())) == (16, 7)
