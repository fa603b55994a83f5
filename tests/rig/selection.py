"""Which tests run: live and thorough ones only on request, and under CI all the others."""

import os
from collections import defaultdict

import pytest

# The kernel, and the code that differs most between the databases.
ALWAYS_ON_BOTH = {"kernel", "platform_", "audit", "backup", "memory", "sessions", "usage"}


def pytest_addoption(parser):
    parser.addoption(
        "--live-model", metavar="URL", help="also run the tests that need a real model at URL"
    )
    parser.addoption(
        "--thorough", action="store_true", help="also run the cases that CI has no time for"
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "live: needs a real model; runs only with --live-model")
    config.addinivalue_line("markers", "thorough: runs only with --thorough")


def pytest_collection_modifyitems(config, items):
    _share_cases_between_databases(items)
    for marker, option in [("live", "--live-model"), ("thorough", "--thorough")]:
        marked = [item for item in items if item.get_closest_marker(marker)]
        if marked and not config.getoption(option):
            config.hook.pytest_deselected(items=marked)
            items[:] = [item for item in items if not item.get_closest_marker(marker)]


def _share_cases_between_databases(items):
    """A test with several cases runs on both databases, and each of its cases on one of them.

    A test with one case runs on PostgreSQL, and on SQLite too if it is in ``ALWAYS_ON_BOTH``.
    """
    cases = defaultdict(list)
    for item in items:
        if item.get_closest_marker("both_databases"):
            cases[item.function, item.callspec.params["database"]].append(item)
    for (_, database), group in cases.items():
        if len(group) == 1:
            if database == "sqlite" and group[0].path.parent.name not in ALWAYS_ON_BOTH:
                group[0].add_marker(pytest.mark.thorough)
            continue
        for number, item in enumerate(group):
            # In pairs, so that a parameter with two values meets both databases.
            if (number + 1) // 2 % 2 == (database == "sqlite"):
                item.add_marker(pytest.mark.thorough)


@pytest.fixture(scope="session")
def live_model_url(pytestconfig):
    return pytestconfig.getoption("--live-model")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_a_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _fail_a_skip_in_ci((yield))


def _fail_a_skip_in_ci(report):
    if report.skipped and os.environ.get("CI") == "true" and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped under CI=true. {report.longrepr[-1]}"
    return report
