from datetime import UTC, datetime

import pytest

from policyfold.config.columns import Columns
from policyfold.config.errors import RefusedError
from policyfold.config.settings import FieldSettings, Settings
from policyfold.tables.runs import Configuration, Run
from policyfold.tables.schemas import client_columns
from policyfold.updates.guards import refuse_blanked, refuse_shrink


def configuration(*, explicit=False, **kinds):
    fields = {name: FieldSettings(kind=kind) for name, kind in kinds.items()}
    settings = Settings(fields=fields if explicit else {})
    return Configuration(settings=settings, columns=Columns(id="id", fields=fields))


USUAL = configuration(ssn="ssn", suffix="suffix")
BASE = Run(
    run_id=3,
    mode="full",
    started_at=datetime.now(UTC),
    configuration=USUAL.model_dump_json(),
    counts={"records": 1000},
    filled={"ssn": 900, "suffix": 3},
)


def test_a_snapshot_may_lose_a_quarter_of_the_records_and_no_more():
    refuse_shrink(BASE, 250)
    with pytest.raises(RefusedError, match=r"251 of the 1,000 records of run 3.*--allow-shrink"):
        refuse_shrink(BASE, 251)


def test_a_field_may_lose_half_its_values_and_a_sparse_one_all():
    refuse_blanked(BASE, USUAL, 1000, {"ssn": 450, "suffix": 0})
    with pytest.raises(RefusedError, match=r"`ssn` has gone blank: 45%.*90%.*--allow-shrink"):
        refuse_blanked(BASE, USUAL, 1000, {"ssn": 449, "suffix": 3})


def test_a_column_may_be_renamed_or_configured_away_but_not_vanish():
    refuse_blanked(BASE, configuration(social="ssn", suffix="suffix"), 1000, {"social": 900, "suffix": 3})
    refuse_blanked(BASE, configuration(explicit=True, suffix="suffix"), 1000, {"suffix": 3})
    with pytest.raises(RefusedError, match="`ssn` has gone blank"):
        refuse_blanked(BASE, configuration(suffix="suffix"), 1000, {"suffix": 3})


def test_headers_become_distinct_names_that_delta_takes():
    headers = ["Social Security No.", "group_id", "LAST NAME", "last (name)", "()"]
    assert client_columns(headers) == ["Social_Security_No", "group_id_", "LAST_NAME", "last_name_", "field"]
