"""Plants small labelled cases in a generated store, and says which of them came out wrong."""

from itertools import combinations
from typing import NamedTuple

import pandas as pd

_LABELS = ["case", "needs_ssn", "client"]


class Failures(NamedTuple):
    wrong_merges: list[str]  # the names of the cases
    misses: list[str]


def without_ssns(cases: pd.DataFrame) -> pd.DataFrame:
    """Blank the SSNs, and leave out the cases that only an SSN can decide."""
    return (
        cases[cases["needs_ssn"] == "False"].assign(ssn="") if "needs_ssn" in cases else cases.assign(ssn="")
    )


def planted(policies: pd.DataFrame, cases: pd.DataFrame) -> pd.DataFrame:
    """Add the cases' rows to a plain store, which takes their layout if they have a column `name`."""
    policies = policies.fillna("")
    if "name" in cases:
        name = _joined(policies[["first_name", "middle_name", "last_name", "suffix"]], " ")
        state = _joined(policies[["state", "zip"]], " ")
        address = _joined(policies[["street", "city"]].assign(state=state), ", ")
        policies = policies[["policy_id", "ssn", "dob"]].assign(name=name, address=address)
    return pd.concat([policies, cases.drop(columns=_LABELS, errors="ignore")], ignore_index=True).fillna("")


def failures(cases: pd.DataFrame, group: "pd.Series[str] | pd.Series[int]") -> Failures:
    """Judge the cases by `group`, which is indexed by record id.

    A client that ends in `-either` is not scored, nor is the second person of a joint name.
    """
    found, group = Failures([], []), group[~group.index.str.contains("#")]
    for case, rows in cases.assign(group=cases["policy_id"].map(group)).groupby("case"):
        scored = rows[~rows["client"].str.endswith("-either")]
        pairs = list(combinations(zip(scored["client"], scored["group"], strict=True), 2))
        has_stranger = group.isin(scored["group"]).sum() > rows["group"].isin(scored["group"]).sum()
        if has_stranger or any(one[0] != other[0] and one[1] == other[1] for one, other in pairs):
            found.wrong_merges.append(str(case))
        elif any(one[0] == other[0] and one[1] != other[1] for one, other in pairs):
            found.misses.append(str(case))
    return found


def _joined(parts: pd.DataFrame, separator: str) -> list[str]:
    return [separator.join(filter(None, row)) for row in parts.to_numpy()]
