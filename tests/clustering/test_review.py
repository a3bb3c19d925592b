import pytest

from in_memory import generated, group, people
from policyfold.clustering.constraints import Override

COLUMNS = "first_name last_name suffix sex ssn dob street zip"
USUAL = "Walter|Drummond|Sr|M|318-40-2207|1951-11-23|77 Tanager Ln|61550"


@pytest.mark.parametrize(
    ("usual", "odd", "reason", "copies"),
    [
        ("318-40-2207", "552-81-9046", "conflicting SSN", 1),
        ("318-40-2207", "552-81-9046", "conflicting SSN", 2),
        ("1951-11-23", "1957-06-14", "conflicting birth date", 1),
        ("|Sr|", "|Jr|", "conflicting suffix", 1),
        ("|M|", "|F|", "conflicting sex", 1),
        ("|M|", "|F|", "conflicting sex", 2),
    ],
)
def test_a_merge_against_a_conflict_goes_to_review(usual, odd, reason, copies):
    moved = USUAL.replace("77 Tanager Ln", "9 Wharf St")
    store = people(USUAL, USUAL, moved, *[USUAL.replace(usual, odd)] * copies, columns=COLUMNS)
    grouped = group(store)
    assert grouped["first_id"].nunique() == 1
    (case,) = grouped[grouped["reason"] == reason].itertuples()
    assert {case.Index, case.other_record_id} & {"3", "4"}
    assert {case.Index, case.other_record_id} & {"0", "1", "2"}
    decided = group(store, overrides=[Override(case.Index, case.other_record_id, "same")])
    assert reason not in decided["reason"].tolist()


@pytest.mark.parametrize(
    ("usual", "near"), [("2207", "2270"), ("318-40", "912-78"), ("11-23", "01-01"), ("Sr", "I")]
)
def test_a_typo_an_itin_or_a_bare_year_is_no_conflict(usual, near):
    grouped = group(people(USUAL, USUAL.replace(usual, near), columns=COLUMNS))
    assert grouped["first_id"].nunique() == 1
    assert not grouped["reason"].fillna("").str.startswith("conflicting").any()


def test_the_first_rows_are_the_likeliest_errors_and_do_not_tie():
    policies, truth = generated(20_000, 11)
    grouped, client = group(policies), truth.set_axis(policies["policy_id"])
    cases = grouped.dropna(subset="doubt").sort_values("doubt", ascending=False)
    is_one_client = client[cases.index].to_numpy() == client[cases["other_record_id"]].to_numpy()
    is_error = is_one_client != (cases["first_id"] == cases["other_first_id"]).to_numpy()
    assert is_error[:40].mean() > 0.7
    assert is_error[len(cases) // 2 :].mean() < 0.03
    assert (cases["doubt"] == cases["doubt"].max()).sum() <= 2
