"""What a restore refuses, and that it then leaves nothing behind."""

import gzip
import io
import os
import tarfile

import pytest
from django.db import connection

from signoff.accounts.models import Team
from signoff.backup import archive, tables
from signoff.backup.staging import Staging
from signoff.db.migrating import prepare_database
from signoff.errors import Conflict, Invalid, Unavailable
from signoff.secrets import encrypt
from tests.backup.archives import left_in, restore, rewritten


@pytest.fixture
def backup(cast, data_dir, back_up):
    (data_dir / "workspaces").mkdir()
    (data_dir / "workspaces" / "note").write_text("Pay 100.")
    encrypt("Makes a key.")
    return back_up()


def member(name, type=tarfile.REGTYPE, target=""):
    made = tarfile.TarInfo(name)
    made.type, made.linkname = type, str(target)
    return made


def test_a_damaged_or_newer_backup_is_refused(backup, move_to):
    plain, migrations = (
        gzip.decompress(backup),
        archive.Reader(io.BytesIO(backup)).manifest.migrations,
    )
    starts = {each.name: each.offset for each in tarfile.TarFile(fileobj=io.BytesIO(plain))}
    half, target = len(backup) // 2, move_to()
    for content, cause in [
        (b"", "not a file that `signoff backup` made"),
        (backup[:3], "not a file that"),
        (b"team: acme\n" * 100, "not a file that"),
        (backup[:half], "damaged or cut off"),
        (backup[:half] + b"\0" * 8 + backup[half + 8 :], "damaged or cut off"),
        (plain[: starts["checksums.json"]], "ends before its checksums"),
        (plain.replace(b"Pay 100.", b"Pay 900."), "does not fit its checksums"),
        (plain.replace(b'"globex"', b'"globe2"'), "does not fit its checksums"),
        (plain.replace(b'"made_at":"2', b'"made_at":"1'), "does not fit its checksums"),
        (plain.replace(b'"made_at"', b'"made_it"'), "its manifest cannot be read"),
        (
            rewritten(backup, signoff_backup=2, release="9.0"),
            "newer Signoff, '9.0': its format is 2",
        ),
        (
            rewritten(backup, migrations=[*migrations, ("agents", "9999_x")]),
            "lacks .*agents.9999_x",
        ),
    ]:
        with pytest.raises(Invalid, match=cause):
            restore(content)
        assert not left_in(target)


def test_no_member_is_written_outside_its_place(backup, move_to, tmp_path):
    link, target = member("files/workspaces/out", tarfile.SYMTYPE, tmp_path), move_to()
    for added in [
        [member("files/../../escaped")],
        [member(f"{tmp_path}/escaped")],
        [link, member("files/workspaces/out/escaped")],
        [member("files/workspaces/hard", tarfile.LNKTYPE, "files/keys/encryption.key")],
        [member("files/elsewhere", tarfile.SYMTYPE, tmp_path)],
        [member("files/signoff.sqlite3")],
        [member("database/unknown/1.jsonl")],
    ]:
        with pytest.raises(Invalid, match="has no place in a backup"):
            restore(rewritten(backup, *added))
        assert not left_in(target)
    assert not os.listdir(tmp_path)


@pytest.mark.both_databases
def test_a_target_that_holds_data_is_left_alone(backup, database, data_dir, move_to):
    with pytest.raises(Conflict, match="has tables already"):
        restore(backup)
    assert (Team.objects.count(), (data_dir / "workspaces" / "note").exists()) == (2, True)

    (move_to() / "workspaces").mkdir()
    with pytest.raises(Conflict, match="holds workspaces already"):
        restore(backup)


@pytest.mark.parametrize(
    "vendor", ["postgresql", pytest.param("sqlite", marks=pytest.mark.thorough)]
)
def test_a_row_that_the_database_refuses_undoes_everything(backup, move_to, monkeypatch, vendor):
    load_table, target = tables.load_table, move_to(vendor)

    def load_teams_twice(table, columns, lines):
        load_table(table, columns, [*lines] * (2 if table == "accounts_team" else 1))

    monkeypatch.setattr(tables, "load_table", load_teams_twice)
    with pytest.raises(Invalid, match=r"accounts_team cannot be loaded \(.*(unique|UNIQUE)"):
        restore(backup)

    assert not left_in(target)
    assert not connection.introspection.table_names()


def test_no_site_starts_on_a_restore_that_was_killed_and_the_next_clears_it(backup, move_to):
    target, staging = move_to(), Staging()
    staging.unpack(archive.Reader(io.BytesIO(backup)))
    staging.place_files()

    with pytest.raises(Unavailable, match="Run `signoff restore` again"):
        prepare_database()
    with pytest.raises(Invalid, match="cut off"):
        restore(backup[:-500])

    assert not left_in(target)


def test_there_is_no_backup_of_a_site_that_is_not_there(back_up, move_to):
    target = move_to()

    with pytest.raises(Invalid, match=r"nothing to back up: .* Check SIGNOFF_DATA_DIR"):
        back_up()

    assert not os.listdir(target)
