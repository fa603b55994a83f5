import pytest

from signoff.audit import trail
from signoff.audit.models import Entry
from signoff.ids import new_id


@pytest.mark.both_databases
def test_entries_are_numbered(database):
    team = new_id()
    for _ in range(2):
        trail.record(team, "a.b", {"x": "100%"}, actor=trail.Actor(new_id(), "ada"), subject=team)
    trail.record(team, "a.b", {})
    assert [entry.seq for entry in Entry.objects.order_by("seq")] == [1, 2, 3]
