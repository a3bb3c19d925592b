import json

import pytest

import policyfold
from policyfold.cli import main
from published import group_ids, rows


def test_one_record_is_held_by_the_score_that_the_job_stored(store):
    weakest = min(rows(store.out, "membership", "score", "record_id"))
    found = policyfold.explain(store.out, weakest[1])
    (group,), (held,) = found.groups, found.comparisons
    assert held.score == pytest.approx(weakest[0], abs=1e-6)
    assert (group.group_id, group.centroid_id, group.size) in rows(
        store.out, "groups", "group_id", "centroid_id", "size"
    )


def test_relatives_are_explained_field_by_field_on_the_command_line(store, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["explain", str(store.out), "P09", "P11", "--json"])
    found = json.loads(capsys.readouterr().out)
    groups, pair = found["comparisons"]
    fields = {one["field"]: one for one in pair["fields"]}
    assert (found["together"], found["decided_by"]) == (False, "relative")
    assert (fields["ssn"]["left"], fields["ssn"]["grade"]) == (["***-**-4481"], "consecutive")
    assert fields["given_name"]["weight"] < 0 < fields["surname"]["weight"]
    assert groups["score"] < groups["threshold"]


def test_ids_and_values_stay_text_and_show_no_whole_ssn(store):
    found = policyfold.explain(store.out, "512-34-8871", "x' OR '1'='1 ${a}")
    text, html = str(found), found._repr_html_()
    assert (found.together, found.decided_by) == (True, "score")
    assert "[red]\\x1b[2J" in text
    assert "&lt;img" in html
    assert "<img" not in html
    for shown in (text, html, found.to_json()):
        assert "\x1b" not in shown
        assert "51234" not in shown.replace("-", "")


def test_an_unknown_id_is_refused(store):
    with pytest.raises(policyfold.RefusedError, match="no record with the id nobody"):
        policyfold.explain(store.out, "P01", "nobody")


@pytest.mark.parametrize(
    "command",
    ["explain {} P01", "report {} --to page.html", "match a.csv --against {}", "evaluate {} --truth a.csv"],
)
def test_an_out_with_no_run_is_refused(spark, tmp_path, capsys, command):
    with pytest.raises(SystemExit, match="2"):
        main([word.format(tmp_path) for word in command.split()])
    assert "holds no finished run" in capsys.readouterr().err


def test_the_walk_through_joins_a_doubtful_pair(walked):
    before, after, groups = walked["before"], walked["after"], group_ids(walked["out"])
    assert (before.together, after.together, after.decided_by) == (False, True, "override")
    assert {groups[one] for one in walked["pair"]} == {walked["client"].group_id}
    assert walked["client"].last_name


@pytest.mark.parametrize(("pair", "together"), [(("P05", "P06"), False), (("P02", "P16"), True)])
def test_an_override_is_named_even_when_it_binds_through_another_record(walked, pair, together):
    found = policyfold.explain(walked["out"], *pair)
    assert (found.together, found.decided_by) == (together, "override")
