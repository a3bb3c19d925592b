"""The rule for which of tonight's groups inherits which of last night's ids."""

import pandas as pd
import pyarrow as pa

# A row for each old group and new group with records in common: `shared` of them, `unchanged` not edited.
OVERLAP = ["old_group_id", "first_id", "unchanged", "shared"]
# `event` is one of:
#   kept:   the new group takes the old id;
#   merged: the old id ends, and `heir_id` is the id of the new group that it overlaps most;
#   split:  the new group needs a new id, and came mostly out of the old group.
ID_EVENTS = pa.schema(
    {"old_group_id": pa.int64(), "first_id": pa.string(), "event": pa.string(), "heir_id": pa.int64()}
)


def inherit(overlaps: pd.DataFrame) -> pd.DataFrame:
    """Return ID_EVENTS from OVERLAP rows, by matching old ids to new groups one to one.

    The matching is greedy, and starts from the pair with the most unchanged records in common.
    """
    ordered = overlaps.sort_values(
        ["unchanged", "shared", "old_group_id", "first_id"], ascending=[False, False, True, True]
    )
    pairs: list[tuple[int, str]] = list(zip(ordered["old_group_id"], ordered["first_id"], strict=True))
    kept: dict[str, int] = {}
    decided_old: set[int] = set()
    for old, new in pairs:
        if old not in decided_old and new not in kept:
            kept[new] = old
            decided_old.add(old)
    events, decided_new = [(old, new, "kept", old) for new, old in kept.items()], set(kept)
    for old, new in pairs:
        # Every pair has at least one end matched, so `kept[new]` exists wherever `old` has no match.
        if old not in decided_old:
            decided_old.add(old)
            events.append((old, new, "merged", kept[new]))
        elif new not in decided_new:
            decided_new.add(new)
            events.append((old, new, "split", old))
    return pd.DataFrame(events, columns=ID_EVENTS.names).astype({"old_group_id": "int64", "heir_id": "int64"})
