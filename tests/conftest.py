import pytest

pytest.register_assert_rewrite("tests.rig")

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
