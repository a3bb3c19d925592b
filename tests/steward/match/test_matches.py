import csv

import pandas as pd
import pytest

import policyfold
from policyfold.cli import main
from policyfold.steward.match.matches import FEW
from published import files, group_ids

NEW = """policy_id,Surname,FIRST,Social Security No,dob,street,city,state,zip,premium
moved,Okafor,Maggie,284617305,1968-03-14,,,,,10
=1+1,Vandersloot,Xiomara,655-41-0937,2001-07-19,,,,,10
either,Pemberwick,Ignatius,,,3 Quay St,Berea,OH,44017,10
512348871,Quist,Zelda,512-34-8871,1971-05-06,,,,,10
blank,,,,,,,,,10
"""


def test_new_records_match_are_new_or_fit_two_and_out_is_unchanged(store, tmp_path, capsys):
    (tmp_path / "new.csv").write_text(NEW)
    before, groups, written = files(store.out), group_ids(store.out), tmp_path / "verdicts.csv"
    with pytest.raises(SystemExit, match="0"):
        main(["match", str(tmp_path / "new.csv"), "--against", str(store.out), "--output", str(written)])
    found = {row["record_id"]: row for row in csv.DictReader(written.read_text().splitlines())}
    assert {name: (row["verdict"], row["group_id"]) for name, row in found.items()} == {
        "moved": ("match", str(groups["P01"])),
        "'=1+1": ("new client", ""),
        "either": ("ambiguous", ""),
        "***-**-8871": ("match", str(groups["Z3"])),
        "blank": ("new client", ""),
    }
    assert {int(found["either"][f"candidate_{rank}"]) for rank in (1, 2)} == {groups["N1"], groups["N2"]}
    shown = capsys.readouterr().out
    assert "Not in the input: middle_name, suffix.\nIgnored: premium." in shown
    assert "512348871" not in shown
    assert files(store.out) == before


def test_many_records_get_the_verdicts_that_a_few_do_and_find_their_own_groups(store, tmp_path):
    records = store.records[: 2 * FEW]
    records.to_parquet(tmp_path / "many.parquet")
    records[:FEW].to_parquet(tmp_path / "few.parquet")
    many = policyfold.match(tmp_path / "many.parquet", store.out, tmp_path / "verdicts.parquet")
    few = policyfold.match(tmp_path / "few.parquet", store.out)
    written = pd.read_parquet(tmp_path / "verdicts.parquet").sort_values("record_id", ignore_index=True)
    pd.testing.assert_frame_equal(written[:FEW], pd.DataFrame(few.rows).astype(written.dtypes))
    matched = written[written["verdict"] == "match"]
    assert sum(many.counts.values()) == len(records)
    assert many.counts["match"] == len(matched) > 0.95 * len(records)
    assert (matched["record_id"].map(group_ids(store.out)) == matched["group_id"]).all()


@pytest.mark.parametrize(
    ("text", "destination", "message"),
    [
        ("premium,agent\n1,2\n", None, "none of the columns"),
        ("policy_id,last_name\nA,Lee\nA,Kim\n", None, "repeated"),
        (NEW, "out/verdicts", "does not change"),
        (NEW, "policies.parquet", "already exists"),
    ],
)
def test_a_bad_input_or_destination_is_refused(store, tmp_path, text, destination, message):
    (tmp_path / "new.csv").write_text(text)
    with pytest.raises(policyfold.RefusedError, match=message):
        policyfold.match(tmp_path / "new.csv", store.out, destination and store.folder / destination)
