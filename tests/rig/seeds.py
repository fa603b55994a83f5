"""Rows that most tests start with. The product's own actions write them, once for each store."""

import inspect
import sys
from contextlib import contextmanager
from copy import deepcopy
from functools import cache
from itertools import pairwise, takewhile

from tests.rig.cast import add_cast
from tests.rig.stores import EMPTY
from tests.rig.world import add_default_team

# A test that uses a fixture of this name starts with its rows, and with those of the ones above.
SEEDS = {"cast": add_cast, "world": add_default_team}


class Seeds:
    def __init__(self, store, use):
        """``use(options)`` is a context in which Django uses that database."""
        self._store, self._use = store, use
        self._results = {}

    @contextmanager
    def open(self, fixture_names):
        """Use a database with the seeds of these fixtures, and yield what each seed returned."""
        names = list(takewhile(lambda name: name in fixture_names, SEEDS))
        for previous, name in pairwise([EMPTY, *names]):
            if name not in self._results:
                with self._rows(previous):
                    self._results[name] = SEEDS[name]()
                    self._store.save(name)
        with self._rows([EMPTY, *names][-1]):
            yield {name: deepcopy(self._results[name]) for name in names}

    @contextmanager
    def _rows(self, name):
        _forget_cached_rows()
        with self._store.open(name) as options, self._use(options):
            yield


def _forget_cached_rows():
    """Tests share their seeds' ids, so a cache keyed by id and revision would mix them up."""
    for name in list(sys.modules):
        if name.startswith(("signoff.", "agents.", "approvals.")):
            for function in _caches_of_rows(name):
                function.cache_clear()


@cache
def _caches_of_rows(module_name):
    return [
        value
        for value in vars(sys.modules[module_name]).values()
        if type(value) is type(_caches_of_rows)
        and any(name.endswith(("_id", "revision")) for name in inspect.signature(value).parameters)
    ]
