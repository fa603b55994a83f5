import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import pytest

from agents.workspaces import quota, volumes
from agents.workspaces.paths import resolve
from signoff.errors import Invalid, Problem


def refusal(action, *arguments, **options):
    with pytest.raises(Problem) as caught:
        action(*arguments, **options)
    return caught.value.code


def names(space, path=""):
    return [entry.name for entry in space.entries(path)]


def test_a_path_has_one_spelling():
    for spelling in ("a/é", "./a//é/", "/workspace/a/é", "a/\uefc3\uefa9"):
        assert resolve(spelling) == "a/é"
    for path in ("../a", "a/../b", "/a", "/workspaces/a", "/workspace/../a"):
        assert refusal(resolve, path) == "outside_workspace"
    for path in ("a\0", "é" * 128, "a/" * 65):
        assert refusal(resolve, path) == "invalid_path"


def test_nothing_goes_through_a_link_or_into_a_pipe(space, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "secret").write_text("hush")
    (space.home / "folder").symlink_to(outside)
    (space.home / "link").symlink_to(outside / "secret")
    os.mkfifo(space.home / "pipe")
    space.write("mine", b"x")

    for path in ("folder/secret", "link", "pipe"):
        assert refusal(space.read, path, 10).startswith("not_a_")
        assert refusal(space.write, path, b"x").startswith("not_a_")
    assert {
        refusal(space.entries, "folder"),
        refusal(space.delete, "folder/secret"),
        refusal(space.move, "folder/secret", "stolen"),
        refusal(space.move, "mine", "folder/planted"),
        refusal(space.make_folder, "folder/new"),
        refusal(space.save_as_new, "folder", "new", b"x"),
    } == {"not_a_folder"}
    space.delete("folder")
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("secret", "hush")]


@pytest.mark.parametrize("swap_at", range(1, 14))
def test_a_link_swapped_in_at_any_step_leads_nowhere(space, tmp_path, monkeypatch, swap_at):
    (outside := tmp_path / "outside" / "b").mkdir(parents=True)
    (outside / "file").write_text("hush")
    space.write("a/b/file", b"mine")
    opened, real_open = [], os.open

    def open_then_swap(path, *arguments, **options):
        descriptor = real_open(path, *arguments, **options)
        opened.append(path)
        if len(opened) == swap_at:
            (space.home / "a").rename(space.home / "moved")
            (space.home / "a").symlink_to(outside.parent)
        return descriptor

    monkeypatch.setattr(os, "open", open_then_swap)
    with suppress(Invalid):
        assert space.read("a/b/file", 10) == b"mine"
        space.write("a/b/file", b"new")
    assert len(opened) >= swap_at
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("file", "hush")]


def test_a_home_cannot_shadow_the_teams_folders(space):
    (space.home / "shared" / "handbook").mkdir(parents=True)
    (space.home / "shared" / "handbook" / "fake").write_text("x")
    space.write("shared/drafts/a", b"a")
    space.write("b", b"b")

    assert (names(space), names(space, "shared")) == (["shared", "b"], ["drafts", "handbook"])
    assert names(space, "shared/handbook") == []
    assert refusal(space.write, "shared/handbook/a", b"") == "read_only"
    assert refusal(space.write, "shared/other/a", b"") == "not_found"
    assert refusal(space.move, "b", "shared/drafts/b") == "other_folder"
    for fixed in ("", "shared", "shared/drafts"):
        assert refusal(space.delete, fixed) == refusal(space.move, "b", fixed) == "fixed_folder"


def test_a_write_that_fails_leaves_the_old_file(space):
    def broken():
        yield b"half"
        raise OSError(28, "full")

    space.write("a", b"old")
    (space.home / "a").chmod(0o4750)
    with pytest.raises(Problem) as full:
        space.write("a", broken())
    assert (full.value.status, full.value.code) == (503, "disk_full")
    assert refusal(space.write, "a", b"new", expected=volumes.ABSENT) == "file_changed"
    assert (space.read("a", 10), os.listdir(space.home)) == (b"old", ["a"])

    space.write("a", b"new")
    assert (space.home / "a").stat().st_mode & 0o7777 == 0o750


def test_uploads_at_the_same_moment_get_free_names_within_the_quota(space):
    def save(number):
        try:
            return space.save_as_new("shared/drafts", "C:\\x\\a.tar.gz", bytes(300_000))
        except Problem as problem:
            return problem.code

    with ThreadPoolExecutor(5) as pool:
        outcomes = sorted(pool.map(save, range(5)))

    saved = [f"shared/drafts/a{mark}.tar.gz" for mark in (" (2)", " (3)", "")]
    assert outcomes == ["quota_exceeded"] * 2 + saved
    long = [space.save_as_new("", "é" * 200 + ".csv", b"") for _ in range(2)]
    assert long == ["é" * 125 + ".csv", "é" * 123 + " (2).csv"]


def test_the_quota_is_measured_only_when_in_doubt(space, monkeypatch):
    space = replace(space, own=replace(space.own, limit_bytes=100_000))
    measured, measure = [], quota.measure
    monkeypatch.setattr(quota, "measure", lambda *a: measured.append(1) or measure(*a))
    space.write("a/b", bytes(50_000))
    space.write("a/b", bytes(60_000))
    space.write("empty", b"")
    assert (space.room_bytes(), len(measured)) == (40_000 - 2 * 4096, 1)

    (space.home / "a/b").unlink()
    space.write("c", bytes(90_000))
    (space.home / "d").write_bytes(bytes(90_000))
    space.forget_usage()
    assert refusal(space.write, "e", b"") == "quota_exceeded"
    space.write("c", b"smaller")


def test_whatever_a_command_leaves_can_be_listed_and_deleted(space):
    for name in (b"caf\xe9", b"two\nlines", "\uef80".encode()):
        (space.home / os.fsdecode(name)).write_bytes(name)
    for entry in space.entries("")[1:]:
        assert entry.path.encode()
        assert space.read(entry.path, 10)
        space.delete(entry.path)
    folder = os.open(space.home, os.O_RDONLY)
    for _ in range(100):
        os.mkdir("deep", dir_fd=folder)
        above, folder = folder, os.open("deep", os.O_RDONLY, dir_fd=folder)
        os.fchmod(above, 0o700 if _ == 0 else 0o500)
        os.close(above)
    os.close(folder)
    with pytest.raises(Problem, match="counts as full because its folder deep/deep/"):
        space.write("a", b"")

    space.delete("deep")

    assert space.room_bytes() == 10**9
    assert os.listdir(space.home.with_suffix(".aside")) == ["ledger"]
