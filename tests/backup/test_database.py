"""The rows: one snapshot, exact values on either database, and a schema that has moved on."""

import io
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from allauth.account.models import EmailAddress
from django.core.management import call_command
from django.db import IntegrityError, connection
from django.db.models import IntegerField

from agents.memory.index import best_matches
from agents.memory.models import Note
from agents.models import HttpTool, LanguageModel
from agents.skills.models import Skill, SkillFile
from approvals.models import Pause, Spend
from signoff.accounts.members import add_member
from signoff.audit import trail
from signoff.audit.models import Entry
from signoff.backup import tables
from signoff.backup.making import make_backup
from signoff.db.migrating import applied_migrations, pending_migrations
from signoff.errors import Conflict
from tests.audit.reading import check, export
from tests.backup.archives import restore, rows_in
from tests.rig.world import add_default_team

TEXT = 'tab\t, line\r\n, \u2028, \\N, \\., "quoted", %s, ünï 🙂'
SCHEMA = {"z": 1.0, "a": [10**30, 1e-7, -0.0, TEXT], "m": {"b": None, "a": 2}}
MOMENT = datetime(2031, 2, 3, 4, 5, 6, 7, tzinfo=UTC)


def add_awkward_rows(cast):
    team, user = cast.team, cast.owner.user
    add_default_team()
    LanguageModel.objects.update(
        api_key="sk-secret", temperature=0.1 + 0.2, input_price=Decimal("99999999.000001")
    )
    HttpTool.objects.update(parameters=SCHEMA, description=TEXT)
    skill = Skill.objects.create(team=team, name="all", description="", body="")
    content = bytes(range(256)) * 4000  # More than one part of a table.
    for path in ("a", "b"):
        SkillFile.objects.create(id=ord(path), skill=skill, path=path, size=1, content=content)
    counts = {f.name: 2**31 - 1 for f in Spend._meta.fields if isinstance(f, IntegerField)}
    counts["nanodollars"] = 2**63 - 1
    Spend.objects.create(team=team, account="team", day=date(2031, 2, 3), **counts)
    Note.objects.create(team=team, author=user, text="Tea", terms="tea", term_count=1)
    for at in (MOMENT, MOMENT.replace(microsecond=0)):
        trail.append(trail.statements(team.id, "test.noted", SCHEMA, actor=user, at=at))


def check_awkward_rows(cast):
    model, tool = LanguageModel.objects.get(), HttpTool.objects.first()
    assert (model.api_key, model.temperature) == ("sk-secret", 0.1 + 0.2)
    assert model.input_price == Decimal("99999999.000001")
    assert (repr(tool.parameters), tool.description) == (repr(SCHEMA), TEXT)
    assert bytes(SkillFile.objects.get(path="b").content) == bytes(range(256)) * 4000
    assert Spend.objects.get(day=date(2031, 2, 3)).nanodollars == 2**63 - 1
    assert Entry.objects.filter(at__in=[MOMENT, MOMENT.replace(microsecond=0)]).count() == 2
    assert best_matches(cast.team.id, cast.owner.user.id, ["tea"], 5) == [Note.objects.get().id]
    check(export(cast.team))
    with pytest.raises(IntegrityError, match="append-only"):
        Entry.objects.filter(at=MOMENT).update(type="other")


def but_for_the_trail(backup):
    rows = rows_in(backup)
    return {t: sorted(map(repr, rows[t])) for t in rows if not t.startswith("audit_")}


def test_every_value_survives_a_move_to_postgresql_and_back(cast, back_up, move_to):
    add_awkward_rows(cast)
    first = back_up()

    move_to("postgresql")
    assert restore(first).notes == []
    check_awkward_rows(cast)
    second = back_up()
    added = SkillFile.objects.create(skill=Skill.objects.get(), path="c", size=0, content=b"")
    move_to("sqlite")
    restore(second)

    check_awkward_rows(cast)
    assert added.id == ord("c")
    assert but_for_the_trail(back_up()) == but_for_the_trail(second) == but_for_the_trail(first)
    assert "sk-secret" not in repr(rows_in(first))
    assert not Pause.objects.exists()


@pytest.mark.parametrize(
    "vendor", ["postgresql", pytest.param("sqlite", marks=pytest.mark.thorough)]
)
def test_a_backup_of_an_older_schema_is_migrated_forward(cast, back_up, move_to, vendor):
    # The migrations after this one put addresses in lower case, and then alter their table.
    call_command("migrate", "account", "0005", verbosity=0, skip_checks=True)
    EmailAddress.objects.create(user=cast.owner.user, email="Ada@Example.com")
    backup = back_up()
    assert pending_migrations(applied_migrations(connection))

    move_to(vendor)
    restored = restore(backup, planned_move=False)

    assert not pending_migrations(applied_migrations(connection))
    assert EmailAddress.objects.get().email == "ada@example.com"
    assert restored.notes == [
        "Every team's agents are paused, until an admin of the team resumes them."
    ]
    assert Pause.objects.filter(name="*", paused=True).count() == 2
    assert '"planned_move":false' in Entry.objects.filter(type="site.restored").first().content


@pytest.mark.both_databases
def test_a_backup_holds_up_no_writer_and_sees_none(cast, database, monkeypatch):
    dump_table, added = tables.dump_table, []

    def write_between_tables(source, model):
        if model._meta.app_label in ("accounts", "audit"):
            added.append(writer.submit(add_member, f"late{len(added)}", "acme").result(20))
        return dump_table(source, model)

    users, entries = type(cast.owner.user).objects.count(), Entry.objects.count()
    monkeypatch.setattr(tables, "dump_table", write_between_tables)
    with ThreadPoolExecutor(1) as writer:
        make_backup(stream := io.BytesIO(), print)
        writer.submit(lambda: connection.close()).result()

    rows = rows_in(stream.getvalue())
    assert added
    assert (len(rows["accounts_user"]), len(rows["audit_entry"])) == (users, entries)
    assert len(rows["accounts_member"]) == users


def test_a_database_that_a_newer_release_migrated_is_not_backed_up_in_part(back_up):
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('agents', '9999_x', '2031')"
        )

    with pytest.raises(Conflict, match=r"newer Signoff .*agents\.9999_x"):
        back_up()
