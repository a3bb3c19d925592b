from pathlib import Path

import pandas as pd
import pytest

from in_memory import clusters, generated, group, people
from noisy_addresses import mistyped_addresses, swapped_addresses
from pairwise import pairwise
from policyfold.clustering.constraints import Override

# Invented people, model-written and model-labelled.
HARD_CASES = pd.read_csv(Path(__file__).with_name("hard_cases.csv"), dtype=str, keep_default_na=False)
FATHER = "Walter|E|Drummond|Sr|318-40-2207|1951-11-23|77 Tanager Ln|Morton|61550"
SON = "Walter|E|Drummond|Jr|352-81-9046|1979-06-02|77 Tanager Ln|Morton|61550"
EITHER = "Walter|E|Drummond||||77 Tanager Ln|Morton|61550"


def sets(*groups):
    return {frozenset(members) for members in groups}


def check_invariants(grouped, ids):
    assert sorted(grouped.index) == sorted(ids)
    by_group = grouped.reset_index().groupby("first_id")
    assert (by_group["is_centroid"].sum() == 1).all()
    assert (by_group["size"].first() == by_group.size()).all()
    assert (by_group["record_id"].min() == by_group.size().index).all()
    assert grouped["score"].between(0, 1).all()
    assert (grouped["golden"].notna() == grouped["is_centroid"]).all()


@pytest.mark.parametrize("seed", [21, 22])
def test_hard_cases_planted_in_a_store_have_no_false_or_missed_pair(seed):
    policies, truth = generated(20_000, seed)
    store = pd.concat([policies.assign(truth=truth), HARD_CASES], ignore_index=True)
    grouped = group(store.drop(columns="truth")).join(store.set_index("policy_id")["truth"])
    check_invariants(grouped, store["policy_id"])
    hard = grouped[grouped["first_id"].isin(grouped["first_id"][HARD_CASES["policy_id"]])]
    assert pairwise(hard["truth"], hard["first_id"]).f1 == 1
    overall = pairwise(grouped["truth"], grouped["first_id"])
    assert overall.f1 > 0.99
    assert overall.precision > 0.998


def test_priors_alone_group_a_tiny_store():
    assert pairwise(HARD_CASES["truth"], group(HARD_CASES.drop(columns="truth"))["first_id"]).f1 == 1


def test_row_order_changes_nothing():
    policies = generated(3_000, 5)[0]
    shuffled = group(policies.sample(frac=1, random_state=1)).sort_index()
    pd.testing.assert_frame_equal(group(policies).sort_index().loc[:, :"doubt"], shuffled.loc[:, :"doubt"])


def test_ids_change_no_grouping():
    policies = generated(3_000, 5)[0].drop(columns="policy_id")
    backwards = group(policies[::-1])["first_id"].to_numpy()[::-1]
    assert pairwise(group(policies)["first_id"], backwards).f1 == 1


@pytest.mark.parametrize(
    ("rows", "groups"),
    [([FATHER], 1), ([FATHER] * 500, 1), (["||||||||"] * 200, 200), (["James||||||||"] * 200, 200)],
    ids=["one row", "identical", "blank", "too sparse"],
)
def test_degenerate_stores(rows, groups):
    grouped = group(people(*rows))
    check_invariants(grouped, map(str, range(len(rows))))
    assert grouped["first_id"].nunique() == groups


def test_a_record_that_fits_two_clients_joins_neither_and_bridges_nothing():
    grouped = group(people(FATHER, SON, EITHER))
    assert clusters(grouped) == sets("0", "1", "2")
    assert grouped.loc["2", "reason"] == "fits two clients"
    assert clusters(group(people(FATHER, EITHER))) == sets("01")


def test_a_chain_of_small_edits_is_not_one_client():
    letters, rows = list("ABCDEFGHIJKLMNOP"), []
    for step in range(1_500):
        letters[step % 16] = chr(65 + (step * step // 7 + step // 16) % 26)
        rows.append(f"{''.join(letters[:8])}||{''.join(letters[8:])}||{300_000_000 + step}|||Peoria|")
    assert group(people(*rows))["size"].max() < 100


def test_one_client_with_very_many_different_records_stays_whole():
    rows = [FATHER.replace("77 Tanager", f"{number} Road {number}") for number in range(4_000)]
    assert group(people(*rows))["first_id"].nunique() == 1


def test_overrides_bind_whole_groups():
    store = people(FATHER, FATHER.replace("Walter", "Walt"), SON, SON.replace("Walter", "Walt"))
    assert clusters(group(store)) == sets("01", "23")
    assert clusters(group(store, overrides=[Override("1", "3", "same")])) == sets("0123")
    assert clusters(group(store, overrides=[Override("0", "1", "different")])) == sets("0", "1", "23")
    both = [Override("1", "3", "same"), Override("0", "2", "different")]
    grouped = group(store, overrides=both)["first_id"]
    assert grouped["1"] == grouped["3"]
    assert grouped["0"] != grouped["2"]


def test_an_override_parts_identical_records_and_takes_the_case_off_review():
    grouped = group(people(FATHER, FATHER), overrides=[Override("0", "1", "different")])
    assert clusters(grouped) == sets("0", "1")
    assert grouped["doubt"].isna().all()


def grouped_texts(texts, similarity=None):
    config = {"fields": {"place": {"kind": "text", "similarity": similarity}}}
    return group(pd.DataFrame({"place": texts}), config)["first_id"]


def test_ten_noisy_addresses_give_ten_clusters():
    exact = sum(grouped_texts(swapped_addresses(10, 5, seed)[0]).nunique() == 10 for seed in range(100))
    print(f"exactly 10 clusters in {exact} of 100 trials")
    assert exact >= 90


@pytest.mark.parametrize(
    ("similarity", "least"),
    [(None, 0.95), ("needleman_wunsch", 0.7), ("jaro_winkler", 0.7), ("levenshtein", 0.7)],
)
def test_a_thousand_noisy_addresses(similarity, least):
    texts, truth = swapped_addresses(1_000, 5, 3)
    f1 = pairwise(truth, grouped_texts(texts, similarity)).f1
    print(f"F1 {f1:.4f} with {similarity or 'the default similarity'}")
    assert f1 >= least


def test_noisy_addresses_with_ordinary_typos_are_told_from_neighbours_with_the_same_digits():
    texts, truth = mistyped_addresses(500, 5, 3)
    f1 = pairwise(truth, grouped_texts(texts)).f1
    print(f"F1 {f1:.4f} with ordinary typos")
    assert f1 >= 0.97


def test_anagrams_are_not_rewarded_unless_the_column_has_them():
    texts = ["1204 Oak Ave", "4021 Oak Ave", "1240 Oak Ave", "1204 Oak Avenue"]
    assert grouped_texts(texts).tolist() == ["0", "1", "2", "0"]


def test_texts_that_differ_in_a_number_stay_apart_and_abbreviations_do_not():
    texts = ["12 Elm Street", "14 Elm Street", "12 ELM ST.", "Acme Tools, Inc.", "ACME TOOLS"]
    assert grouped_texts(texts).tolist() == ["0", "1", "0", "3", "3"]


def test_a_lone_column_of_numbers_or_first_names_is_not_matched_loosely():
    ssns = pd.DataFrame({"ssn": ["318-40-2207", "318402207", "318-40-2270"]})
    assert clusters(group(ssns)) == sets("01", "2")
    assert len(clusters(group(pd.DataFrame({"first_name": ["Ann", "Ann"]})))) == 2


def test_an_initial_does_not_bridge_two_relatives():
    home = "64 Pinfold Lane|Dunmore|18512"
    store = people(
        f"Theo||Varga|||1984-05-17|{home}",
        f"Tessa||Varga|||1987-09-23|{home}",
        f"T||Varga|||1987-09-23|{home}",
    )
    assert clusters(group(store)) == sets("0", "12")
