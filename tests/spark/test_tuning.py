import re
import shlex
import subprocess

import pytest

from policyfold.spark.tuning import local_settings


@pytest.mark.parametrize("is_brief", [True, False])
def test_java_accepts_the_flags_and_keeps_its_verifier_and_room_for_compiled_code(tmp_path, is_brief):
    options = shlex.split(local_settings(tmp_path, is_brief=is_brief)["spark.driver.extraJavaOptions"])
    command = ["java", *options, "-XX:+UnlockDiagnosticVMOptions", "-XX:+PrintFlagsFinal", "-version"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    flags = dict(re.findall(r"(\w+) += (\S+)", printed))
    assert flags["BytecodeVerificationRemote"] == "true"
    assert int(flags["ReservedCodeCacheSize"]) >= 240 * 2**20  # Java's own default, with both compilers.
