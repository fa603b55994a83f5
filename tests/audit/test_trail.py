"""Appending and erasing, on both databases."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from django.db import IntegrityError, connection, transaction

from signoff.accounts.members import add_member
from signoff.audit import erasing, exporting, trail
from signoff.audit.models import Entry
from signoff.audit.reading import Broken
from signoff.ids import new_id
from tests.audit.reading import check, export, parse

pytestmark = pytest.mark.both_databases

ERASE = "salt = NULL, actor_id = NULL, actor_name = NULL, content = NULL"


def test_writers_at_once_leave_one_chain_of_all_that_they_committed(database):
    member = add_member("ada", "acme")
    odd = {
        "z": "100%s 'x' \\ \x00 \ud800 \u2028 😀",
        "é": [2**70, 1e22, 0.1, None],
        "id": member.id,
    }

    def write(writer):
        for number in range(10):
            with suppress(InterruptedError), transaction.atomic():
                trail.record(
                    member.team_id, "test.wrote", {"n": [writer, number]}, actor=member.user
                )
                if number % 2:
                    raise InterruptedError
        trail.record(member.team_id, "test.odd", odd, subject=member.id)
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    on_the_second = datetime(2026, 1, 1, tzinfo=UTC)
    trail.append(trail.statements(member.team_id, "test.timed", {}, at=on_the_second))

    text = export(member.team)
    *entries, _ = parse(text)
    assert check(text).head["count"] == 2 + 4 * 6 + 1
    written = [entry["content"]["n"] for entry in entries if entry["type"] == "test.wrote"]
    assert sorted(written) == [[writer, n] for writer in range(4) for n in range(0, 10, 2)]
    cleaned = {"z": "100%s 'x' \\ \ufffd \ufffd \u2028 😀", "id": str(member.id)}
    assert entries[-2]["content"] == odd | cleaned
    assert entries[-1]["at"] == "2026-01-01T00:00:00.000000Z"


def test_the_database_refuses_all_but_erasure_and_the_chain_finds_the_rest(database):
    team = add_member("ada", "acme").team
    assert erasing.erase(team, erasing.entries_of_person(team, "ada")) == 1
    before = parse(export(team))[:-1]
    refused = [
        "DELETE FROM audit_entry WHERE seq = 3",
        "UPDATE audit_entry SET content = '{}' WHERE seq = 1",
        "UPDATE audit_entry SET content = '{}' WHERE seq = 2",
        "UPDATE audit_entry SET content = NULL WHERE seq = 1",
        f"UPDATE audit_entry SET {ERASE}, type = 'other' WHERE seq = 1",
        f"UPDATE audit_entry SET {ERASE}, subject = team_id WHERE seq = 1",
        f"UPDATE audit_entry SET {ERASE} WHERE seq = 3",
        "UPDATE audit_head SET seq = 2",
        "DELETE FROM audit_head",
        "TRUNCATE audit_entry"
        if database == "postgresql"
        else "INSERT OR REPLACE INTO audit_entry SELECT * FROM audit_entry",
    ]
    with connection.cursor() as cursor:
        for sql in refused:
            with pytest.raises(IntegrityError, match="append-only"):
                cursor.execute(sql)
        assert parse(export(team))[:-1] == before

        table = " ON audit_entry" * (database == "postgresql")
        for sql, fault in [
            ("DELETE FROM audit_entry WHERE seq = 3", "line 3: The head covers 3 entries"),
            ("UPDATE audit_entry SET content = '{' WHERE seq = 1", "line 1: Entry 1 was altered"),
        ]:
            cursor.execute(f"DROP TRIGGER audit_entry_{sql.split()[0]}{table}")
            cursor.execute(sql)
            with pytest.raises(Broken, match=fault):
                check(export(team))


def test_a_person_is_erased_even_during_an_export_and_the_chain_holds(database, monkeypatch):
    monkeypatch.setattr(exporting, "PAGE_ENTRIES", 1)
    monkeypatch.setattr(erasing, "BATCH_ENTRIES", 2)
    ada, bob = add_member("ada", "acme"), add_member("bob", "acme")
    elsewhere, team, call = add_member("ada", "globex").team, ada.team, new_id()
    for member in (ada, ada, bob):
        trail.record(team.id, "test.voted", {"note": "Fine."}, actor=member.user, subject=call)
    ada.user.delete()
    earlier, under_way = check(export(team)).head, exporting.JsonLines(team, {})
    start = under_way.read()

    assert erasing.erase(team, erasing.entries_of_person(team, "ada")) == 3

    text = start + "".join(iter(under_way.read, ""))
    assert check(text, earlier=earlier).erased == 3
    assert '"ada"' not in text
    assert '"bob"' in text
    assert [entry["content"] for entry in parse(text)[6:8]] == [
        {"entries": [2, 4], "reason": "command"},
        {"entries": [5], "reason": "command"},
    ]
    assert '"ada"' in export(elsewhere)
    assert erasing.erase(team, erasing.entries_about(team, call)) == 1
    assert not Entry.objects.filter(subject=call).exclude(salt=None, actor_id=None).exists()
    assert check(export(team), earlier=earlier).erased == 4
