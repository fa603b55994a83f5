"""What a restore refuses, and that it then leaves nothing behind."""

import gzip
import io
import os
import tarfile

import pytest
from django.core.management import call_command
from django.db import connection

from agents.models import LanguageModel
from signoff.accounts.models import Team
from signoff.backup import archive
from signoff.backup.installation import check_keys_fit
from signoff.backup.staging import Staging
from signoff.db.migrating import prepare_database
from signoff.errors import Conflict, Invalid, Unavailable
from signoff.keys import ENCRYPTION, existing_keys, key_path, new_key
from signoff.secrets import encrypt
from tests.backup.archives import left_in, repacked, restore, rewritten, small_backup
from tests.rig.world import add_default_team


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


def test_a_damaged_or_newer_backup_is_refused(backup, move_to, tmp_path):
    plain, migrations = (
        gzip.decompress(backup),
        archive.Reader(io.BytesIO(backup)).manifest.migrations,
    )
    starts = {each.name: each.offset for each in tarfile.TarFile(fileobj=io.BytesIO(plain))}
    half, target = len(backup) // 2, move_to()
    for content, cause in [
        (b"", "not a file that `signoff backup` made. It is empty"),
        (repacked(backup, tmp_path, "."), "packed again"),
        (repacked(backup, tmp_path, "manifest.json", "database", "files"), "packed again"),
        (gzip.compress(backup)[:half], "damaged or cut off"),
        (backup[:3], "not a file that"),
        (b"team: acme\n" * 100, "encrypted, zipped or compressed again"),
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


@pytest.mark.parametrize("vendor", ["postgresql", "sqlite"])
def test_a_row_that_the_database_refuses_undoes_everything_and_is_not_shown(move_to, vendor):
    target = move_to(vendor)

    with pytest.raises(Invalid, match=r"type cannot be loaded \(.*(unique|UNIQUE)") as refusal:
        restore(small_backup([1, "private", "a"], [2, "private", "a"]))

    assert "private" not in str(refusal.value)
    assert not left_in(target)
    assert not connection.introspection.table_names()


def test_a_backup_that_was_gunzipped_or_gzipped_again_reads_the_same():
    def read(content):
        members = archive.Reader(io.BytesIO(content)).members()
        return [(member.name, b"".join(blocks)) for member, blocks in members]

    backup = small_backup([1, os.urandom(100_000).hex(), "a"])

    assert read(gzip.compress(backup)) == read(gzip.decompress(backup)) == read(backup)


def test_a_database_that_was_only_looked_at_is_not_in_the_way(move_to):
    target = move_to()
    connection.ensure_connection()
    connection.close()
    assert left_in(target)

    with pytest.raises(Invalid, match="cut off"):
        restore(gzip.decompress(small_backup())[:2048])

    assert not left_in(target)


def test_no_site_starts_on_a_restore_that_was_killed_and_the_next_clears_it(backup, move_to):
    target, staging = move_to(), Staging()
    staging.unpack(archive.Reader(io.BytesIO(backup)))
    staging.place_files()
    connection.ensure_connection()  # As `signoff doctor` would.
    connection.close()

    with pytest.raises(Unavailable, match="Run `signoff restore` again"):
        prepare_database()
    with pytest.raises(Invalid, match="cut off"):
        restore(backup[:-500])

    assert not left_in(target)


def test_what_a_killed_restore_placed_is_kept_once_the_folder_is_in_use(move_to):
    target, staging = move_to(), Staging()
    staging.unpack(archive.Reader(io.BytesIO(small_backup())))
    staging.place_files()
    (target / "workspaces").mkdir()

    with pytest.raises(Conflict, match="holds workspaces already"):
        restore(small_backup())

    assert (target / "note").exists()


def test_a_backup_says_when_the_keys_are_not_those_of_its_secrets(
    cast, back_up, data_dir, warnings
):
    add_default_team()
    LanguageModel.objects.update(api_key="sk-secret")
    (path := key_path(data_dir, ENCRYPTION)).write_text(new_key(ENCRYPTION))

    check_keys_fit(connection, [LanguageModel], existing_keys(data_dir), warnings.append)
    path.unlink()

    assert f"{path} does not read: 1. Check SIGNOFF_DATA_DIR" in warnings[0]
    with pytest.raises(Invalid, match="does not exist, and the database's secrets need it"):
        back_up()


def test_a_backup_of_a_blank_database_warns(database, tmp_path, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)

    call_command("backup", str(tmp_path / "new"), stderr=(said := io.StringIO()))

    assert "has no team. Check SIGNOFF_DATA_DIR" in said.getvalue()


def test_a_full_disk_is_named_as_why_a_backup_failed(tmp_path, monkeypatch):
    def fill(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("signoff.management.commands.backup.make_backup", fill)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    with pytest.raises(Unavailable, match="The backup failed: No space left on device"):
        call_command("backup", str(tmp_path / "new"))


def test_there_is_no_backup_of_a_site_that_is_not_there(back_up, move_to):
    target = move_to()

    with pytest.raises(Invalid, match=r"nothing to back up: .* Check SIGNOFF_DATA_DIR"):
        back_up()

    assert not os.listdir(target)
