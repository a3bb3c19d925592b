import json
from dataclasses import asdict
from itertools import combinations

import pandas as pd
import pytest

import policyfold
from pairwise import pairwise
from policyfold.cli import main
from published import rows


@pytest.fixture(scope="module")
def labelled(store):
    """A truth that disagrees both ways, and lacks some records."""
    wrong = {"P02": "C2", "P16": "C1", "Z3": "someone else", "512-34-8871": "C3"}
    truth = store.truth.assign(client=store.truth["policy_id"].map(wrong).fillna(store.truth["client"]))[7:]
    columns = ["record_id", "group_id", "leader_id", "score"]
    membership = pd.DataFrame(rows(store.out, "membership", *columns), columns=columns)
    return membership.merge(truth.rename(columns={"policy_id": "record_id"}))


@pytest.fixture(scope="module")
def result(store, labelled, tmp_path_factory):
    path = tmp_path_factory.mktemp("truth") / "truth.csv"
    path.write_text(labelled[["record_id", "client"]].to_csv(index=False) + "gone,C1\n")
    return policyfold.evaluate(store.out, path)


def test_pairwise_figures_equal_a_count_in_memory(result, labelled):
    expected = asdict(pairwise(labelled["client"], labelled["group_id"]))
    assert {name: json.loads(result.to_json())[name] for name in expected} == pytest.approx(expected)
    assert min(result.false_pairs, result.missed_pairs) > 0


def test_bcubed_is_the_mean_over_records(result, labelled):
    def size(*by):
        return labelled.groupby(list(by))["record_id"].transform("size")

    assert result.bcubed_precision == pytest.approx((size("client", "group_id") / size("group_id")).mean())
    assert result.bcubed_recall == pytest.approx((size("client", "group_id") / size("client")).mean())


def test_misses_that_never_met_share_no_leader_and_no_key(spark, store, result, labelled):
    state = spark.read.format("delta").load(str(store.out / "state_records")).where("keys IS NOT NULL")
    keys = {row.leader_id: {*row["keys"], row.leader_id} for row in state.collect()}
    never = sum(
        one.group_id != other.group_id and not keys[one.leader_id] & keys[other.leader_id]
        for _, client in labelled.groupby("client")
        for one, other in combinations(client.itertuples(), 2)
    )
    assert 0 < result.never_met == never < result.missed_pairs
    assert result.unexamined_misses == 0


def test_a_higher_threshold_sets_weakly_held_records_apart(result, labelled):
    highest, recalls = result.thresholds[-1], [point.recall for point in result.thresholds]
    leaves = labelled["score"].between(result.threshold, highest.threshold, inclusive="left")
    found = labelled["record_id"].where(leaves, labelled["group_id"].astype(str))
    assert highest.recall == pytest.approx(pairwise(labelled["client"], found).recall)
    assert recalls == sorted(recalls, reverse=True)
    assert recalls[0] > result.recall


def test_examples_are_false_and_missed_pairs_with_no_whole_ssn(store, result, labelled):
    by_id = labelled.replace("512-34-8871", "***-**-8871").set_index("record_id")[["group_id", "client"]]

    def distinct(pairs):
        return {tuple(by_id.loc[[one.record_id for one in pair]].nunique()) for pair in pairs}

    assert (distinct(result.false_examples), distinct(result.missed_examples)) == ({(1, 2)}, {(2, 1)})
    shown = str(result) + result._repr_html_() + result.to_json()
    assert not [
        ssn for ssn in store.records["ssn"].dropna() if sum(map(str.isdigit, ssn)) > 7 and ssn in shown
    ]


def test_ids_that_do_not_fit_are_reported(result):
    assert (result.unlabelled_records, result.unknown_ids) == (7, 1)
    assert "name no record: 1." in str(result)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,client\nnobody,1\n", "none of the records"),
        ("id,client\nP01,1\nP01,2\n", "repeated: P01"),
        ("id,client,more\nP01,1,2\n", "needs two columns"),
    ],
)
def test_an_unusable_truth_is_refused(store, tmp_path, capsys, text, message):
    (tmp_path / "truth.csv").write_text(text)
    with pytest.raises(SystemExit, match="2"):
        main(["evaluate", str(store.out), "--truth", str(tmp_path / "truth.csv"), "--json"])
    assert message in capsys.readouterr().err
