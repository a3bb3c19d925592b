import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from in_memory import cleaned_table, clusters, fit, generated, group
from policyfold.arrays import as_array, distinct_pairs, hash_text, integers
from policyfold.blocking.candidate_pairs import candidate_pairs
from policyfold.blocking.keys import key_lists
from policyfold.config.errors import RefusedError
from policyfold.scoring.model import Model


@pytest.fixture(scope="module")
def learned():
    policies, truth = generated(20_000, 11)
    table, model = fit(policies)
    return model, model.parse_without_fillers(as_array(table["cleaned"])), pd.factorize(truth)[0]


def levels(columns, one, other, kinds=None):
    names = columns.split()
    config = kinds and {
        "fields": {name: {"kind": kind} for name, kind in zip(names, kinds.split(), strict=True)}
    }
    table, model = fit(pd.DataFrame([one.split("|"), other.split("|")], columns=names), config)
    breakdown = model.scorer.breakdown(model.parse_without_fillers(as_array(table["cleaned"])), 0, 1)
    found = zip(model.layout.fields, breakdown.levels, strict=True)
    return {
        field.name: level for field, level in found if level != "missing" and model.layout.is_given(field)
    }


@pytest.mark.parametrize(
    ("one", "other", "given", "surname"),
    [
        ("Robert|Lee", "Bob|Lee", "nickname", "equal"),
        ("Robert|Sanchez", "R.|Sanchez Mendoza", "initial", "part"),
        ("Marisol|Etxeberria", "Etxeberria|Marisol", "swapped", "swapped"),
        ("George|Borde", "Borde|Carol", "different", "swapped"),
        ("Corinne|De La Cruz", "Corrine|Delacruz", "sounds alike", "equal"),
        ("Tobias|Smith-Jones", "Tobais|Jones", "slip", "part"),
        ("William|Lee", "Wm.|Lee", "nickname", "equal"),
        ("Ronald|Lee", "Donald|Lee", "another name", "equal"),
        ("Kathy|Lee", "Kathi|Lee", "slip", "equal"),
        ("Xiao Ling|Zhuang", "Xiaoling|Zhuang", "part", "equal"),
        ("F. Scott|Lee", "Scott|Lee", "middle name", "equal"),
        ("Mary Ann|Lee", "Mary Lee|Ward", "equal", "middle name"),
        ("Amy|Lee", "Lorraine May|Lee", "different", "equal"),
        ("伟|王", "娜|王", "different", "equal"),
    ],
)
def test_names_are_compared_by_the_errors_that_names_have(one, other, given, surname):
    assert levels("first last", one, other) == {"given_name": given, "surname": surname}


@pytest.mark.parametrize(
    ("column", "one", "other", "level"),
    [
        ("ssn", "361-24-6683", "631-24-6683", "slip"),
        ("ssn", "361-24-6683", "361-24-6684", "consecutive"),
        ("ssn", "361-24-0683", "XXX-XX-0683", "partial"),
        ("ssn", "XXX-XX-6683", "6683", "partial"),
        ("ssn", "123-45-0000", "123-45-0000", "never issued"),
        ("ssn", "361-24-6683", "361-24-0683", "slip"),
        ("ssn", "912-78-4461", "243-31-5167", "not comparable"),
        ("dob", "1844", "1845", "1 year apart"),
        ("dob", "1837", "1878", "many years apart"),
        ("dob", "1946-10-07", "1973-06-16", "a generation apart"),
        ("ssn", "000-12-3456", "000-12-3456", "never issued"),
        ("dob", "1951-06-14", "1971-06-14", "typo of decades"),
        ("street", "120 N Main St", "120 S Main St", "same road"),
        ("street", "310 W 24th St", "310 W 25th St", "same road"),
        ("street", "17 Quarry Rd 204", "17 Quarry Rd 310", "other unit"),
        ("street", "210 Bluff St", "Bluff St", "no number"),
        ("dob", "1975-10-03", "1975-03-10", "equal"),
        ("dob", "1975-09-03", "1975-09-13", "slip"),
        ("street", "210 Bluff St Apt 3", "210 Bluff Street", "slip"),
        ("street", "210 Bluff St Apt 3", "210 Bluff St #4", "other unit"),
        ("street", "210 Bluff St", "212 Bluff St", "same road"),
        ("phone", "702-221-2412", "221-2412", "same local number"),
        ("email", "jjones@example.com", "jjones@example.org", "same mailbox"),
    ],
)
def test_other_kinds_are_compared_by_theirs(column, one, other, level):
    assert list(levels(f"last {column}", f"|{one}", f"|{other}").values()) == [level]


def test_whole_names_and_addresses_meet_split_ones():
    found = levels(
        "name address first last street city zip",
        "Lee, Ann|9 Wharf Street, Salem OR 97301|||||",
        "||Ann|Lee|9 Wharf St|Salem|97301",
        "full_name address given_name surname street city postcode",
    )
    assert found == dict.fromkeys(["given_name", "surname", "street", "postcode", "city"], "equal")


def test_a_previous_address_counts_as_an_address():
    found = levels("street previous", "9 Wharf St|1 Elm Rd", "1 Elm Road|", "street street")
    assert found == {"street": "equal"}


def test_a_rare_name_weighs_more_than_a_common_one(learned):
    model = learned[0]
    named = pd.DataFrame({"last_name": ["Smith", "Etxeberria"], "policy_id": ["1", "2"]})
    table = cleaned_table(named.reindex(columns=generated(20_000, 11)[0].columns), model)
    records = model.parse_without_fillers(as_array(table["cleaned"]))
    common, rare = (max(model.scorer.breakdown(records, at, at).weights) for at in (0, 1))
    assert rare > common + 3


def test_scores_are_calibrated(learned):
    model, records, client = learned
    keys = key_lists(records, model.global_keys)
    pairs = candidate_pairs(pa.table({"key": keys.flatten(), "leader_hash": keys.value_parent_indices()}))
    pairs = pairs.filter(integers(pairs["oversized"]) == 0)
    left, right = distinct_pairs(integers(pairs["left"]), integers(pairs["right"]))
    chance = model.scorer.normalize(model.scorer.score_within(records, left, right))
    same, band = client[left] == client[right], np.digitize(chance, [0.01, 0.2, 0.8, 0.99])
    # In the middle the scores are low on purpose: the fixed hypotheses hold doubtful pairs apart.
    for number, (below, above) in enumerate(
        [(0.002, 0.002), (0.06, 0.06), (0.05, 0.2), (0.01, 0.06), (0.002, 0.002)]
    ):
        assert -below < same[band == number].mean() - chance[band == number].mean() < above


def test_relatives_are_learned_to_be_common_only_where_they_are(learned):
    policies, truth = generated(20_000, 11)
    home = policies.groupby(truth.to_numpy())["last_name"].transform("first").str.upper()
    one_of_each_family = truth.isin(truth.groupby(home).first())
    alone = fit(policies[one_of_each_family])[1].parameters
    families = learned[0].parameters
    assert (
        alone.relatives["housemate"].odds / alone.odds
        < families.relatives["housemate"].odds / families.odds / 4
    )


def test_fillers_are_found_from_the_data_and_ignored():
    policies = generated(3_000, 5)[0].copy()
    policies.loc[::20, "ssn"] = "402-77-1593"
    policies.loc[1::20, "dob"] = "1971-03-15"
    policies.loc[2::20, ["street", "zip"]] = ["1 Agency Plaza", "61614"]
    table, model = fit(policies)
    records = model.parse_without_fillers(as_array(table["cleaned"]))
    for start, comparison in enumerate(["ssn", "birth_date", "street"]):
        assert not records.fields[model.layout.index_of(comparison)].lengths[start::20].any()
        assert model.filler_counts()[comparison] >= 1
    assert "402771593" not in model.to_json()


def test_a_model_survives_json_and_pickling(learned):
    model, records, _ = learned
    pairs = np.arange(500), np.arange(500)[::-1]
    for copy in (Model.model_validate_json(model.to_json()), pickle.loads(pickle.dumps(model))):
        assert (copy.scorer.score_within(records, *pairs) == model.scorer.score_within(records, *pairs)).all()


@pytest.mark.parametrize("column", ["first_name", "last_name", "ssn", "dob", "street", "zip"])
@pytest.mark.parametrize("damage", [lambda value: "", lambda value: "7" + value[1:]], ids=["blank", "typo"])
def test_no_single_typo_or_blank_hides_a_record(learned, column, damage):
    model = learned[0]
    whole_records = generated(20_000, 11)[0].dropna(
        subset=["first_name", "last_name", "ssn", "dob", "street"]
    )[:200]
    damaged = whole_records.assign(**{column: whole_records[column].fillna("").map(damage)})
    keys = [
        key_lists(
            model.parse_without_fillers(as_array(cleaned_table(side, model)["cleaned"])),
            model.global_keys,
        ).to_pylist()
        for side in (whole_records, damaged)
    ]
    assert all(set(one) & set(other) for one, other in zip(*keys, strict=True))


def test_given_keys_replace_the_chosen_ones():
    policies = generated(3_000, 5)[0]
    keys = [["prefix(ssn, 5)"], ["soundex(last_name)", "dob"]]
    assert fit(policies, {"keys": keys})[1].keys == keys
    assert len(clusters(group(policies, {"keys": keys}))) < 0.6 * len(policies)


@pytest.mark.parametrize(
    ("key", "cause"), [("prefix(ssn)", "prefix.field, n"), ("soundex(nome)", "`nome` is not")]
)
def test_a_bad_key_is_refused(key, cause):
    with pytest.raises(RefusedError, match=cause):
        fit(generated(3_000, 5)[0][:10], {"keys": [[key]]})


def test_the_stored_hash_never_changes():
    assert (hash_text(""), hash_text("Muñoz 314159265")) == (0, 3412207894810393826)


@pytest.mark.parametrize(("similarity", "is_typo"), [("jaro_winkler", True), ("levenshtein", False)])
def test_a_named_similarity_decides_what_is_a_typo(similarity, is_typo):
    fields = {"last": {"kind": "surname", "similarity": similarity}, "ssn": {"kind": "ssn"}}
    table, model = fit(pd.DataFrame({"last": ["Whitlock", "Whitlockson"], "ssn": ""}), {"fields": fields})
    found = model.scorer.breakdown(model.parse_without_fillers(as_array(table["cleaned"])), 0, 1).levels
    assert (found[model.layout.index_of("surname")] == "slip") == is_typo


def test_a_model_is_outgrown_by_twice_the_records_that_it_was_learned_from(learned):
    assert [learned[0].is_outgrown(records) for records in (40_000, 40_001)] == [False, True]
    assert [learned[0].replace(learned_from=20).is_outgrown(records) for records in (100, 101)] == [
        False,
        True,
    ]
