"""The rig's own guards."""

import os
import re
import subprocess
import sys

import pytest
from django.db import connection

from signoff.accounts.members import add_member
from signoff.accounts.models import User

SAMPLE = """
import asyncio
import pytest
from signoff.accounts.models import User

def test_console_error(new_page):
    new_page().evaluate("console.error('broken')")

def test_between_browser_tests(cast):
    asyncio.run(asyncio.sleep(0))
    assert User.objects.count() == 5

def test_browser_and_database(cast, new_page):
    assert new_page().evaluate("1 + 1") == 2
    assert User.objects.count() == 5

def test_skipped():
    pytest.skip("install something")

@pytest.mark.live
def test_live():
    raise AssertionError
"""


@pytest.mark.thorough
@pytest.mark.usefixtures("browser")
def test_console_errors_and_skips_fail_and_the_browser_disturbs_no_other_test(tmp_path):
    (tmp_path / "test_sample.py").write_text(SAMPLE)
    (tmp_path / "conftest.py").write_text("from tests.conftest import pytest_plugins")
    environment = {**os.environ, "CI": "true"}
    del environment["DJANGO_ALLOW_ASYNC_UNSAFE"]
    command = [sys.executable, "-m", "pytest", "-rA"]
    output = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True
    ).stdout
    assert set(re.findall(r"^([A-Z]+) test_sample.py::test_(\w+)", output, re.M)) == {
        ("PASSED", "console_error"),
        ("ERROR", "console_error"),
        ("PASSED", "between_browser_tests"),
        ("PASSED", "browser_and_database"),
        ("FAILED", "skipped"),
    }, output


@pytest.mark.parametrize(
    "statement", ["SET lock_timeout = 1", "DROP TRIGGER audit_head_delete ON audit_head"]
)
def test_a_test_leaves_nothing_in_postgresql(postgresql_seeds, django_db_blocker, statement):
    def look_and_spoil():
        with postgresql_seeds.open(["cast"]), connection.cursor() as cursor:
            cursor.execute("SELECT count(*), current_setting('lock_timeout') FROM pg_trigger")
            found = cursor.fetchone(), User.objects.count()
            add_member("stranger", "acme")
            cursor.execute(statement)
            return found

    with django_db_blocker.unblock():
        assert len({look_and_spoil() for _ in range(4)}) == 1
