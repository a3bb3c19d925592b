"""A closer value never scores lower, whatever the other fields show."""

import random
from functools import cache

import numpy as np
import pandas as pd
import pytest

from in_memory import cleaned_table, fit, generated
from policyfold.arrays import as_array

# Each column has a common and a rare value, and then others from the closest to the farthest.
LADDERS = {
    "first_name": [["James", "Jamws", "Jqmws", "Ulrich"], ["Thaddeus", "Thaddeys", "Thqddeys", "Orville"]],
    "middle_name": [["Lee", "Lse", "Orson"], ["R", "Q"]],
    "last_name": [
        ["Smith", "Smitj", "Snitj", "Okonjo"],
        ["Vasterling", "Vasterlimg", "Vastrrlimg", "Okonjo"],
    ],
    "suffix": [["Jr", "Sr"]],
    "ssn": [["361-24-6683", "361-24-6783", "361-25-6783", "371-25-6783", "548-90-1127"], ["6683", "1127"]],
    "dob": [
        ["1975-10-23", "1975-10-24", "1975-11-24", "1978-06-15", "1941-06-15"],
        ["1944", "1945", "1946", "1948", "1955", "1971"],
    ],
    "street": [["210 Bluff St #3", "210 Blufg St #3", "210 Bluff St #9", "214 Bluff St #3", "77 Quarry Ln"]],
    "city": [["Galesburg", "Galesbirg", "Salem"]],
    "state": [["OH", "OR"]],
    "zip": [["43069", "43068", "97301"]],
}


@cache
def model_of(rows):
    return fit(generated(20_000, 11)[0][:rows])[1]


def pairs_with_a_ladder(rng, column):
    """Draw a record, and others that differ from it alike in every column but one."""
    ladders = {name: rng.choice(choices) for name, choices in LADDERS.items()}
    other = {name: rng.choice([*ladder, ladder[0], ladder[0], ""]) for name, ladder in ladders.items()}
    first = {name: ladder[0] for name, ladder in ladders.items()}
    return [first, *(other | {column: value} for value in ladders[column])]


@pytest.mark.parametrize("rows", [20, 20_000])
@pytest.mark.parametrize("column", LADDERS)
def test_a_closer_value_never_scores_lower(rows, column):
    rng = random.Random(column)
    model, trials = model_of(rows), [pairs_with_a_ladder(rng, column) for _ in range(500)]
    frame = pd.DataFrame([row for trial in trials for row in trial])
    frame.insert(0, "policy_id", frame.index.astype(str))
    records = model.parse_without_fillers(as_array(cleaned_table(frame, model)["cleaned"]))
    trial = np.repeat(np.arange(len(trials)), list(map(len, trials)))
    first = np.searchsorted(trial, trial)
    scores = model.scorer.score_within(records, first, frame.index.to_numpy())
    rises = np.flatnonzero((np.diff(scores) > 1e-3) & (frame.index[:-1] > first[1:]))
    assert not len(rises), frame.assign(score=scores).loc[[first[rises[0]], rises[0], rises[0] + 1]].to_csv()
