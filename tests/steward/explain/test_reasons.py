import pandas as pd
import pytest

from in_memory import fit, generated, people
from policyfold.clustering.constraints import Override
from policyfold.clustering.one_table import cluster_table
from policyfold.steward.explain.reasons import Case
from policyfold.synthetic.demo import demo_store

WEIGHTED = {"fields": {"last_name": {"kind": "surname", "weight": 1}, "ssn": {"kind": "ssn", "weight": 3}}}


def case_of(groups, config=None, applied=()):
    table, model = fit(demo_store().to_pandas(), config)
    members = table.to_pandas().merge(pd.DataFrame(groups.items(), columns=["record_id", "group_id"]))
    return Case(model, members.set_index("record_id", drop=False), list(applied))


@pytest.mark.parametrize(
    ("met", "same_component", "decided_by"),
    [(False, False, "never met"), (True, True, "fits two clients"), (True, False, "not linked")],
)
def test_a_pair_that_would_pass_is_apart_for_another_reason(met, same_component, decided_by):
    reason = case_of({"P01": 1, "P02": 2}).for_apart("P01", "P02", met=met, same_component=same_component)
    assert reason.decided_by == decided_by


def test_strangers_are_apart_by_their_score_whether_or_not_they_met():
    reason = case_of({"P01": 1, "P05": 2}).for_apart("P01", "P05", met=False, same_component=False)
    assert reason.decided_by == "score"
    assert "never met" in reason.sentence


def test_an_override_elsewhere_in_the_group_takes_no_credit():
    case = case_of({"P01": 1, "P02": 1, "P16": 1}, applied=[Override("P01", "P16", "same")])
    assert case.for_together("P01", "P02").decided_by == "score"
    assert case.for_one("P16").decided_by == "override"


def grouped_case(frame):
    table, model = fit(frame)
    members = cluster_table(table, model)[0].to_pandas().set_index("record_id", drop=False)
    return Case(model, members.assign(group_id=members["first_id"]), [])


def test_a_members_score_is_the_one_in_membership():
    policies = generated(3_000, 5)[0]
    copies = policies[:300].assign(policy_id="copy of " + policies["policy_id"])
    case = grouped_case(pd.concat([policies, copies]))
    members = case.members[case.members["size"] > 1]
    has_copy = members["record_id"].isin(policies["policy_id"][:300])
    chosen = (
        members.nsmallest(8, "score"),
        members[has_copy].nsmallest(8, "score"),
        members.nlargest(3, "size"),
    )
    for member in pd.concat(chosen).itertuples():
        assert case.for_one(member.record_id).comparisons[0].score == member.score


def test_the_breakdown_names_the_likeliest_alternative_and_shows_dates_as_iso():
    home = "27 Chestnut St|Columbus|43201"
    case = grouped_case(people(f"Chester||Watts|||1946-10-07|{home}", f"Chester||Watts|||6/16/73|{home}"))
    (pair,) = case.for_apart("0", "1", met=True, same_component=True).comparisons
    assert (pair.rival, pair.hypothesis) == ("namesake", "namesake")
    assert (
        "a parent and a child of the same name, who could also share given_name, surname, address"
        in pair.alternative
    )
    assert ["birth_date", "1946-10-07", "1973-06-16", "a generation apart"] in [
        row[:4] for row in pair.section().rows
    ]


def test_weighted_shares_add_up_to_the_score():
    (pair,) = case_of({"P01": 1, "P02": 1}, WEIGHTED).for_together("P01", "P02").comparisons
    assert sum(field.weight for field in pair.fields) == pytest.approx(pair.score, abs=1e-6)
    assert (pair.threshold, pair.fields[1].left) == (0.75, ["***-**-7305"])


def test_one_shared_field_is_too_little():
    reason = case_of({"P01": 1, "P04": 2}, WEIGHTED).for_apart("P01", "P04", met=True, same_component=True)
    assert reason.decided_by == "too little in common"
