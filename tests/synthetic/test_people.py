import numpy as np
import pytest

from policyfold.synthetic import typos
from policyfold.synthetic.draws import texts
from policyfold.synthetic.people import SECOND_CHILD, SsnRegistry, make_people


@pytest.fixture(scope="module")
def batches():
    rng, registry = np.random.default_rng(1), SsnRegistry()
    return [make_people(rng, 20_000, registry) for _ in range(2)]


def test_no_two_people_share_an_ssn_even_across_batches(batches):
    ssns = np.concatenate([people.ssn for people in batches])
    assert len(np.unique(ssns)) == len(ssns)
    assert (ssns % 10**4 > 0).all()
    assert (ssns // 10**4 % 100 > 0).all()


def test_twins_share_a_birth_date_and_often_have_consecutive_ssns(batches):
    people = batches[0]
    twins = np.flatnonzero((people.role == SECOND_CHILD) & (people.born == np.roll(people.born, 1)))
    assert len(twins) > 200
    assert 0.35 < (people.ssn[twins] == people.ssn[twins - 1] + 1).mean() < 0.65
    assert (people.first_name[twins] != people.first_name[twins - 1]).all()
    assert np.mean([people.first_name[twin][0] == people.first_name[twin - 1][0] for twin in twins]) > 0.25


def test_a_junior_has_his_fathers_name_and_home(batches):
    people = batches[0]
    sons, fathers = people.suffix == "Jr", people.suffix == "Sr"
    assert sons.sum() > 200
    for values in (people.household, people.first_name, people.middle_name, people.last_name):
        assert (values[sons] == values[fathers]).all()
    assert (people.born[sons] > people.born[fathers]).all()


@pytest.mark.parametrize(
    ("typo", "outcomes"),
    [
        (typos.transposed, {"aDn", "Dna"}),
        (typos.dropped, {"an", "Dn", "Da"}),
        (typos.doubled, {"DDan", "Daan", "Dann"}),
        (typos.wrong_key, {"San", "Fan", "Dsn", "Dab", "Dam"}),
    ],
)
def test_a_typo_gives_exactly_the_expected_misspellings(typo, outcomes):
    typed = typos.mistype(np.random.default_rng(1), texts(["Dan"] * 200 + ["Bartholomew"]), {typo: 1.0})
    assert set(typed[:-1]) == outcomes
