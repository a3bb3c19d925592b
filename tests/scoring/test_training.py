import numpy as np
import pandas as pd
import pytest

from in_memory import fit, generated, group, people
from pairwise import pairwise
from policyfold.arrays import as_array
from policyfold.synthetic import census, typos
from policyfold.synthetic.draws import digits, texts


def strangers(count, seed=0):
    rng = np.random.default_rng(seed)
    female, born = rng.random(count) < 0.5, rng.integers(-14_000, 12_000, count).astype("datetime64[D]")
    names = {"first": census.given_names(rng, female), "last": census.surnames(rng, count)}
    return pd.DataFrame(names | {"dob": born.astype(str).astype(object)}), rng


def weights(frame, config, one, other):
    table, model = fit(frame, config)
    found = model.scorer.breakdown(model.parse_without_fillers(as_array(table["cleaned"])), one, other)
    return dict(zip((field.name for field in model.layout.fields), found.weights, strict=True))


def kinds(**columns):
    return {"fields": {name: {"kind": kind} for name, kind in columns.items()}}


def test_copies_that_each_have_exactly_one_error_are_found():
    store, rng = strangers(9_000)
    copies = store[:1_000].copy()
    for at, name in enumerate(("first", "last")):
        copies.loc[at::3, name] = typos.mistype(rng, texts(copies[name][at::3]), typos.WORD_TYPOS)
    copies.loc[2::3, "dob"] = [date[:-1] + str(int(date[-1]) % 8 + 1) for date in copies["dob"][2::3]]
    both = pd.concat([store, copies])
    found = pairwise(both.index, group(both)["first_id"])
    assert found.precision > 0.98
    assert found.recall > 0.93


def test_a_day_on_which_too_many_were_born_tells_only_the_year():
    store, _ = strangers(5_000)
    store.loc[::25, "dob"] = store["dob"][::25].str[:4] + "-06-30"
    table, model = fit(store)
    assert model.heaped_days == ["0630"]
    dates = model.parse_without_fillers(as_array(table["cleaned"])).fields[
        model.layout.index_of("birth_date")
    ]
    assert dates.of_row(0) == [store["dob"][0][:4] + "0000"]
    assert fit(strangers(5_000)[0])[1].heaped_days == []


def test_a_name_that_its_holders_other_records_contradict_is_a_filler():
    policies = generated(3_000, 5)[0].copy()
    policies.loc[::40, "first_name"] = "Informant"
    table, model = fit(policies)
    given = model.parse_without_fillers(as_array(table["cleaned"])).fields[
        model.layout.index_of("given_name")
    ]
    assert not given.lengths[::40].any()
    assert given.lengths[policies["first_name"] == "James"].all()


def test_a_category_that_a_finer_one_implies_is_not_counted_twice():
    store, rng = strangers(4_000)
    town = np.append([7, 7], rng.integers(200, size=len(store) - 2))
    store = store.assign(town="T" + digits(town), county="C" + digits(town // 10))
    store["plan"] = "P" + digits(np.append([3, 3], rng.integers(20, size=len(store) - 2)))
    config = kinds(first="given_name", last="surname", town="category", county="category", plan="category")
    found = weights(store, config, 0, 1)
    assert found["category county"] < 0.5
    assert min(found["category town"], found["category plan"]) > 3


def test_names_that_go_together_weigh_less_than_their_parts():
    store, _ = strangers(5_000)
    store.loc[:39, ["first", "last"]] = "Wei", "Zhang"
    store.loc[40:79, "first"], store.loc[80:119, "last"] = "Oren", "Tallis"
    store.loc[40:41, "last"] = "Tallis"
    assert weights(store, None, 0, 1)["given_name"] < weights(store, None, 40, 41)["given_name"] - 4


def test_a_category_that_households_share_is_learned():
    policies, truth = generated(20_000, 11)
    usual = (
        policies.fillna("").groupby(truth.to_numpy())["last_name"].transform(lambda names: names.mode()[0])
    )
    store = policies.assign(agent=pd.util.hash_array(usual.str.upper().to_numpy()) % 50, plan=truth.str[-2:])
    config = kinds(first_name="given_name", last_name="surname", ssn="ssn", dob="birth_date", street="street")
    config["fields"] |= kinds(agent="category", plan="category")["fields"]
    relatives = fit(store.astype({"agent": str}), config)[1].parameters.relatives
    assert relatives["housemate"].shared["category plan"] < 0.1
    assert min(relatives[kind].shared["category agent"] for kind in ("housemate", "twin", "namesake")) > 0.5


@pytest.mark.parametrize("name", ["John|Smith", "Maria|Garcia"])
def test_a_name_alone_is_not_enough_in_a_store_too_small_to_show_how_common_it_is(name):
    store = people(f"{name}||", f"{name}||", "Ann|Lee|1970-03-04|9 Elm St", columns="first last dob street")
    assert group(store)["first_id"].nunique() == 3


def test_agreeing_with_one_of_many_values_weighs_less_than_with_the_only_one():
    policies = generated(3_000, 5)[0]
    streets = ["9 Wharf St"] * 2 + [
        f"{n}1 {road} Rd" for n, road in enumerate(["Elm", "Fen", "Kiln", "Dune"])
    ]
    table, model = fit(pd.concat([pd.DataFrame({"street": streets, "policy_id": list("abcdef")}), policies]))
    records = model.parse_without_fillers(as_array(table["cleaned"]))
    profiles = records.merge(np.array([0, 1, 1, 2, 3, 4, 5]), np.array([0, 1, 2, 2, 2, 2, 2]), 3)
    only, one_of_many = (
        model.scorer.breakdown(profiles, 0, at).weights[model.layout.index_of("street")] for at in (1, 2)
    )
    assert one_of_many == pytest.approx(only - np.log2(5), abs=0.01)
