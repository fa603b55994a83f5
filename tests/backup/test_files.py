"""Whatever agents leave in a workspace, and what a backup must not reach through it."""

import io
import os
import stat

import pytest

from signoff.backup import archive, files
from signoff.backup.making import new_backup_file
from signoff.backup.staging import Staging
from signoff.errors import Problem
from signoff.secrets import encrypt

NAMES = [b"line\nbreak", b"\xff\xfe", b"-rf", b"back\\slash", b" ", "ünï 🙂".encode(), b"n" * 255]


@pytest.fixture
def home(data_dir):
    (home := data_dir / "workspaces" / "team" / "user").mkdir(parents=True)
    return home


@pytest.fixture
def unpacked(back_up, move_to):
    """Back up, and return a new data directory that has the files and no database."""

    def move():
        backup, target = back_up(), move_to()
        staging = Staging()
        staging.unpack(archive.Reader(io.BytesIO(backup)))
        staging.place_files()
        staging.discard()
        return target

    return move


def tree(top):
    found = {}
    for folder, folders, names in os.walk(os.fsencode(top)):
        for path in (os.path.join(folder, name) for name in folders + names):
            details, key = os.lstat(path), os.path.relpath(path, os.fsencode(top))
            found[key] = os.readlink(path) if os.path.islink(path) else details.st_mode
            if stat.S_ISREG(details.st_mode):
                with open(path, "rb") as file:
                    found[key] = details.st_mode, int(details.st_mtime), file.read()
    return found


def test_odd_names_links_and_modes_come_back_as_they_were(home, data_dir, unpacked, warnings):
    for name in NAMES:
        (home / os.fsdecode(name)).mkdir()
        (home / os.fsdecode(name) / os.fsdecode(name)).write_bytes(name * 1000)
        (home / os.fsdecode(name) / "link").symlink_to(os.fsdecode(name))
    (home / "empty").mkdir()
    (home / "run.sh").touch(0o755)
    os.utime(home / "run.sh", (0, 1_000_000))
    for name, target in {"loop": "loop", "up": "../../..", "keys": data_dir / "keys"}.items():
        (home / name).symlink_to(target)
    (data_dir / "other").write_text("Of a later feature.")
    (data_dir / "skills" / "copy").mkdir(parents=True)
    encrypt("Makes a key.")

    target = unpacked()

    assert sorted(os.listdir(target)) == ["keys", "other", "workspaces"]
    assert tree(target / "workspaces") == tree(data_dir / "workspaces")
    key = target / "keys" / "encryption.key"
    assert key.read_bytes() == (data_dir / "keys" / "encryption.key").read_bytes()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (key.parent, key)] == [0o700, 0o600]
    assert not warnings


def test_the_operators_own_link_to_another_disk_is_followed(data_dir, tmp_path, unpacked):
    (tmp_path / "note").write_text("Kept.")
    (data_dir / "workspaces").symlink_to(tmp_path)

    workspaces = unpacked() / "workspaces"

    assert (workspaces.is_symlink(), (workspaces / "note").read_text()) == (False, "Kept.")


def test_a_disk_that_is_not_mounted_is_not_left_out(data_dir, tmp_path):
    (link := data_dir / "workspaces").symlink_to(tmp_path / "disk")

    with pytest.raises(Problem, match=r"workspaces links to .*disk, which is not there"):
        files.Packer(None, print).add_tree(link)


def test_what_cannot_be_kept_is_named_and_fails_nothing(home, unpacked, warnings, monkeypatch):
    monkeypatch.setattr(files, "MAX_DEPTH", 5)
    (home / "a" / "b" / "c").mkdir(parents=True)
    os.mkfifo(home / "pipe")
    (home / "hollow").touch()
    os.truncate(home / "hollow", 10**12)
    (home / "closed").touch(0o000)
    (home / "setuid").touch()
    (home / "setuid").chmod(0o4755)
    os.utime(home / "setuid", (0, -1))
    closed = ["closed"] if os.geteuid() else []  # Root reads it all the same.

    kept = tree(unpacked() / "workspaces" / "team" / "user")

    assert kept.keys() - {b"closed"} == {b"a", b"a/b", b"setuid"}
    assert kept[b"setuid"] == (stat.S_IFREG | 0o755, 0, b"")
    named = sorted(warning.partition(" was left out")[0] for warning in warnings)
    assert named == [f"'workspaces/team/user/{name}'" for name in ["a/b/c", *closed, "hollow"]]


def test_files_may_change_and_go_while_they_are_copied(home, unpacked, warnings, monkeypatch):
    for name in "ab":
        (home / name).write_text("long")
    add = archive.Writer.add

    def add_late(writer, member, content=None):
        if member.name.startswith("files/workspaces/team/user/"):
            for path in home.iterdir():
                path.write_text("x") if member.name.endswith(path.name) else path.unlink()
        add(writer, member, content)

    monkeypatch.setattr(archive.Writer, "add", add_late)

    (kept,) = (unpacked() / "workspaces" / "team" / "user").iterdir()

    assert kept.read_bytes() == b"x\0\0\0"
    assert warnings == [f"'workspaces/team/user/{kept.name}' changed while it was being copied."]


def test_a_backup_replaces_no_file_and_leaves_no_half_of_one(tmp_path, data_dir):
    (tmp_path / "taken").write_text("Kept.")
    for path, cause in [
        (tmp_path / "taken", "exists already"),
        (tmp_path, "is a folder"),
        (data_dir / "backup", "in the data directory"),
        (tmp_path / "absent" / "backup", "No such file"),
        (tmp_path / "new", "The disk is full"),
    ]:
        with pytest.raises((Problem, OSError), match=cause), new_backup_file(path):
            raise OSError("The disk is full.")

    assert [path.read_text() for path in tmp_path.iterdir()] == ["Kept."]
