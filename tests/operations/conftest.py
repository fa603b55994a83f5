import os

import pytest


@pytest.fixture(autouse=True)
def _no_collector_of_the_developer(monkeypatch):
    for name in list(os.environ):
        if name.startswith("OTEL_"):
            monkeypatch.delenv(name)
