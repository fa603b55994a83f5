import gc

import pytest
from _pytest import runner

pytest.register_assert_rewrite("tests.rig", "tests.browser.pages")

from tests.rig.stacks import give_threads_room, with_room  # noqa: E402

pytest_plugins = [
    "tests.rig.browser",
    "tests.rig.cast",
    "tests.rig.databases",
    "tests.rig.forks",
    "tests.rig.selection",
    "tests.rig.servers",
    "tests.rig.sites",
    "tests.fixtures",
]


def pytest_collection_finish():
    """The collector need not walk through every module and test again, nor run as often."""
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_configure():
    give_threads_room()


def pytest_runtest_protocol(item, nextitem):
    return with_room(runner.pytest_runtest_protocol, item, nextitem)
