"""Which tests run: live ones only on request, and under CI all the others."""

import os

import pytest


def pytest_addoption(parser):
    parser.addoption(
        "--live-model", metavar="URL", help="also run the tests that need a real model at URL"
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "live: needs a real model; runs only with --live-model")


def pytest_collection_modifyitems(config, items):
    live = [item for item in items if item.get_closest_marker("live")]
    if live and not config.getoption("--live-model"):
        config.hook.pytest_deselected(items=live)
        items[:] = [item for item in items if item not in live]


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
