"""Cases after public reports of wrong matches. Invented people, model-written and model-labelled."""

from pathlib import Path

import pandas as pd
import pytest

from in_memory import clusters, generated, group
from planted_cases import failures, planted, without_ssns

CASES = ["split", "one-line", "further"]


def read(name):
    return pd.read_csv(Path(__file__).with_name("real_life") / f"{name}.csv", dtype=str, na_filter=False)


def groups_when_planted(cases, ssns):
    store = planted(generated(20_000, 21)[0], cases)
    return group(store.drop(columns="ssn") if ssns == "no column" else store)["first_id"]


@pytest.mark.parametrize("ssns", ["given", "blank", "no column"])
@pytest.mark.parametrize("name", CASES)
def test_planted_cases_have_no_wrong_merge_and_no_miss(name, ssns):
    cases = read(name) if ssns == "given" else without_ssns(read(name))
    assert failures(cases, groups_when_planted(cases, ssns)) == ([], [])


@pytest.mark.parametrize("name", CASES[:2])
def test_the_cases_come_right_with_no_store_around_them(name):
    cases = read(name)
    grouped = group(cases.drop(columns=["case", "needs_ssn", "client"]))
    assert failures(cases, grouped["first_id"]) == ([], [])


@pytest.mark.parametrize("ssns", ["given", "no column"])
def test_people_with_few_names_who_were_all_born_on_1_january_stay_apart(ssns):
    cases = read("born-1-january")
    assert groups_when_planted(cases, ssns)[cases["policy_id"]].nunique() >= 598


@pytest.mark.parametrize("name", ["fathers-and-sons", "units"])
def test_namesakes_stay_apart_in_a_file_of_a_few_rows(name):
    rows = read(name).drop(columns="expected", errors="ignore")
    assert len(clusters(group(rows))) == len(rows)
