"""A short chaos run in each shape, with every kind of fault once."""

import re
import shutil
import sys

import pytest

from tests.rig.processes import Process
from tests.rig.servers import MissingProgram


@pytest.mark.timeout(320)
@pytest.mark.parametrize(
    ("shape", "kinds"), [("cluster", 11), pytest.param("embedded", 4, marks=pytest.mark.thorough)]
)
def test_a_short_run_finds_nothing(shape, kinds, tmp_path, pytestconfig):
    options = ["--shape", shape, "--turns", 10, "--faults", kinds]
    command = [sys.executable, "-m", "benchmarks.chaos", *options]
    chaos = Process(command, tmp_path / "report", cwd=pytestconfig.rootpath)
    chaos.start()
    try:
        status = chaos.wait(240)
    finally:
        chaos.stop(timeout=60)

    report = chaos.log
    if MissingProgram.__name__ in report:
        pytest.skip(report.splitlines()[-1])
    assert status == 0, report
    assert re.search(r"^findings +none$", report, re.MULTILINE), report
    assert re.search(rf"^faults +{kinds}:( 1 [^,\n]+,?){{{kinds}}}$", report, re.MULTILINE), report
    # Libraries log tracebacks when a server goes away, so those alone are let pass.
    assert not re.search("ended as|SIGTERM|by itself|answered with|invalid request", report), report
    shutil.rmtree(re.search(r"go to (\S+),", report)[1], ignore_errors=True)
