import gc

import pytest

pytest.register_assert_rewrite("tests.rig", "tests.browser.pages")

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
