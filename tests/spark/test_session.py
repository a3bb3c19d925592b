import os
import subprocess
import sys

import pytest

from policyfold.config.errors import PolicyfoldError
from policyfold.spark.jars import delta_coordinate
from policyfold.spark.session import is_local, parallelism, spark_session

START = """
from policyfold.config.errors import PolicyfoldError
from policyfold.spark.session import spark_session
try:
    spark_session().__enter__()
except PolicyfoldError as error:
    print(error)
"""


def test_the_active_session_is_used_and_left_running(spark, pytestconfig):
    with spark_session() as joined:
        assert joined is spark
    assert spark.range(1).count() == 1
    assert parallelism(spark) >= 1
    assert is_local(spark) is not pytestconfig.getoption("connect")


@pytest.mark.parametrize(
    ("spark_version", "delta_version", "artifact"),
    [
        ("3.5.1", "3.3.3", "delta-spark_2.12"),
        ("4.0.1", "4.0.0", "delta-spark_2.13"),
        ("4.2.0", "4.4.1", "delta-spark_4.2_2.13"),
    ],
)
def test_each_spark_gets_its_own_build_of_delta(spark_version, delta_version, artifact):
    assert delta_coordinate(spark_version, delta_version) == f"io.delta:{artifact}:{delta_version}"


def test_a_mismatched_delta_is_named():
    with pytest.raises(PolicyfoldError, match=r"3\.3\.3 does not work with pyspark 4\.2\.0"):
        delta_coordinate("4.2.0", "3.3.3")


@pytest.mark.parametrize(
    ("variable", "advice"), [("JAVA_HOME", "Install Java"), ("POLICYFOLD_JARS", "no delta-spark jar")]
)
def test_a_missing_prerequisite_gets_a_few_lines_of_advice(tmp_path, variable, advice):
    environment = {name: value for name, value in os.environ.items() if "SPARK" not in name}
    done = subprocess.run(
        [sys.executable, "-c", START],
        env=environment | {variable: str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert advice in done.stdout
    assert len((done.stdout + done.stderr).splitlines()) <= 5
