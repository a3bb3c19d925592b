"""Which of tonight's groups inherits which of last night's ids."""

import pandas as pd

OVERLAP = ["old_group_id", "first_id", "unchanged", "shared"]
ID_EVENT = ["old_group_id", "first_id", "event", "heir_id"]


def inherit(overlaps: pd.DataFrame) -> pd.DataFrame:
    """Hand each old id to at most one new group, and each new group at most one old id.

    `overlaps` has a row for each old group and new group (labelled `first_id`) that have records in
    common: `shared` of them, of which `unchanged` were not edited. The strongest overlap is served
    first. Each row of the result is one of:

    - `kept`: the new group takes the old id;
    - `merged`: the old id ends, and lives on in `heir_id`, the id of the new group it overlaps most;
    - `split`: the new group needs a new id, and came mostly out of the old group.
    """
    ordered = overlaps.sort_values(
        ["unchanged", "shared", "old_group_id", "first_id"], ascending=[False, False, True, True]
    )
    pairs: list[tuple[int, str]] = list(zip(ordered["old_group_id"], ordered["first_id"], strict=True))
    kept = _serve(pairs)
    fates = [(old, new, "kept", old) for new, old in kept.items()]
    settled_old, settled_new = set(kept.values()), set(kept)
    for old, new in pairs:
        # No pair has both ends unserved, so `kept[new]` exists wherever `old` went without.
        if old not in settled_old:
            settled_old.add(old)
            fates.append((old, new, "merged", kept[new]))
        elif new not in settled_new:
            settled_new.add(new)
            fates.append((old, new, "split", old))
    return pd.DataFrame(fates, columns=ID_EVENT).astype({"old_group_id": "int64", "heir_id": "int64"})


def _serve(pairs: list[tuple[int, str]]) -> dict[str, int]:
    kept: dict[str, int] = {}
    given: set[int] = set()
    for old, new in pairs:
        if old not in given and new not in kept:
            kept[new] = old
            given.add(old)
    return kept
