import os
from dataclasses import replace

import pytest

from agents.checkpoints import restoring
from agents.checkpoints.models import Checkpoint
from agents.checkpoints.planning import CHANGED_BETWEEN, plan_restoring
from agents.checkpoints.restoring import restore
from agents.models import Call, Turn
from agents.workspaces.actions import workspace_for
from approvals.retention import erasing
from tests.rig.scripts import with_subagents
from tests.rig.waiting import wait_for
from tests.scripted import call, calls, say
from tests.sharing.company import share, speak

WRITES = [{"name": "writes", "tool": "write_file", "effect": "allow"}]
FOLDERS = [{"name": "drafts", "everyone": "write"}]
BINARY = bytes(range(256))


@pytest.fixture
def own(world):
    with_subagents(world, rules=WRITES, folders=FOLDERS)
    return workspace_for(world.cast.owner)


def writing(*paths, content="new"):
    return calls(*(("write_file", {"path": path, "content": content}) for path in paths))


def write(chat, *paths, content="new"):
    chat.world.server.script(writing(*paths, content=content), say("Done."))
    return Turn.objects.get(id=chat.ask()["id"])


def verdicts(member, turn):
    return {plan.path: plan.verdict for plan in plan_restoring(member, turn)}


def files_in(space):
    paths = space.home.rglob("*")
    return {str(p.relative_to(space.home)): p.is_file() and p.read_bytes() for p in paths}


def test_files_go_back_to_their_exact_bytes_and_a_crash_halfway_is_harmless(
    world, own, monkeypatch
):
    chat, owner = world.chat(), world.cast.owner
    own.write("binary", BINARY)
    own.write("empty", b"")
    own.make_folder("mine")
    write(chat, "earlier")
    before = files_in(own)
    delegate = call("delegate", {"agent": "helper", "prompt": "Write."})
    world.server.script(delegate, writing("binary", "mine/a/b/c", "mine/a/d"), say("."), say("."))
    turn = Turn.objects.get(id=chat.ask()["id"])
    write(chat, "./binary", "binary", "empty", "earlier", content="newer")
    assert Checkpoint.objects.filter(path="binary").exclude(content=None).count() == 2
    assert verdicts(owner, turn) == {
        **dict.fromkeys(("binary", "empty", "earlier"), "restore"),
        **dict.fromkeys(("mine/a/b/c", "mine/a/d"), "delete"),
    }

    with monkeypatch.context() as patch:
        patch.setattr(restoring, "record_change", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            restore(owner, plan_restoring(owner, turn), {})
    assert verdicts(owner, turn)["earlier"] == "unchanged"
    restore(owner, plan_restoring(owner, turn), {})
    assert files_in(own) == before
    assert verdicts(owner, turn) == {"earlier": "unchanged"}
    assert world.request("DELETE", chat.path).status_code == 204
    world.forget_deleted()
    assert not Checkpoint.objects.exists()


def test_what_others_changed_is_overwritten_only_with_consent_and_is_saved(world, own, tmp_path):
    chat, owner = world.chat(), world.cast.owner
    names = ["between.md", "gone", "link", "raced", "since.md", "stale", "unwritten"]
    for name in names:
        own.write(name, b"old")
    turn = write(chat, *names)
    own.write("between.md", b"theirs")
    write(chat, "between.md", "unwritten", content="newer")
    # As if its server had died between keeping and writing.
    last = Call.objects.filter(id=Checkpoint.objects.latest("id").call_id)
    last.update(status="unknown")
    own.write("unwritten", b"new")
    own.write("since.md", b"theirs")
    own.write("stale", b"theirs")
    own.delete("gone")
    own.delete("link")
    (tmp_path / "outside").write_bytes(b"new")
    (own.home / "link").symlink_to(tmp_path / "outside")

    shown = {plan.path: plan for plan in plan_restoring(owner, turn)}
    last.update(status="succeeded")
    assert {path: plan.verdict for path, plan in shown.items()} == {
        **dict.fromkeys(("between.md", "gone", "since.md", "stale"), "conflict"),
        **dict.fromkeys(("raced", "unwritten"), "restore"),
        "link": "not_writable",
    }
    assert shown["between.md"].reason == CHANGED_BETWEEN
    own.write("stale", b"later")
    plans = plan_restoring(owner, turn)
    own.write("raced", b"later")
    consents = {path: shown[path].state for path in ("gone", "link", "since.md", "stale")}
    outcomes = restore(owner, plans, consents)

    assert {o.plan.path: o.saved_as for o in outcomes if o.done} == {
        "gone": "",
        "since.md": "since (before rewind).md",
    }
    assert files_in(own) == {
        **dict.fromkeys(("gone", "since.md"), b"old"),
        **dict.fromkeys(("link", "unwritten"), b"new"),
        **dict.fromkeys(("raced", "stale"), b"later"),
        "between.md": b"newer",
        "since (before rewind).md": b"theirs",
        "shared": False,
    }


def test_copies_are_bounded_and_a_refused_write_leaves_none(world, own, settings):
    chat, owner = world.chat(), world.cast.owner
    for name, size in {"a": 9000, "b": 9000, "large": 10_001}.items():
        own.write(name, os.urandom(size))
    settings.LIMITS = replace(
        settings.LIMITS, checkpoint_file_bytes=10_000, checkpoint_bytes=15_000, team_folder_bytes=1
    )
    turn = write(chat, "a", "b", "large", "shared/drafts/full")
    assert chat.statuses() == ["succeeded"] * 3 + ["failed"]
    assert verdicts(owner, turn) == {"a": "not_kept", "b": "restore", "large": "not_kept"}
    [notice] = chat.events("notice")
    assert notice["data"]["message"].startswith("large was larger than")


def test_a_member_restores_only_what_they_may_write_and_erasure_takes_their_copies(world, own):
    chat, cast = world.chat(), world.cast
    theirs = workspace_for(cast.teammate)
    theirs.write("diary", b"private")
    share(chat, cast.teammate.user.username)
    world.server.script(writing("diary", "shared/drafts/plan"), say("Done."))
    turn = Turn.objects.get(id=chat.ended(speak(chat, cast.teammate, "Go.")["turn"])["id"])
    own.write("diary", b"new")

    diary, plan = plan_restoring(cast.owner, turn)
    assert (diary.verdict, diary.state, plan.verdict) == ("not_writable", "", "delete")
    with_subagents(world, rules=WRITES, folders=[{"name": "drafts", "everyone": "read"}])
    assert [outcome.done for outcome in restore(cast.owner, [diary, plan], {})] == [False, False]
    assert verdicts(cast.teammate, turn) == {"diary": "restore", plan.path: "not_writable"}

    name = cast.teammate.user.username
    world.post(f"members/{name}/erasure", {"confirm": name}, cast.admin, 202)
    wait_for(lambda: not erasing.go_on_erasing() and not Checkpoint.objects.exists())
    world.chats.clear()
