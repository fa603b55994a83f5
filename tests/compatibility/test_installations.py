"""What a release has stored opens whole, and its open turns can be finished."""

import gzip
import json
import tarfile

import pytest

from tests.compatibility.frozen import releases
from tests.compatibility.installation import APPROVERS, answer_to
from tests.compatibility.story import MODEL_KEY, outside_world
from tests.rig.remote import RemoteWorld
from tests.rig.site import Account
from tests.rig.waiting import wait_for
from tests.rig.world import Chat

pytestmark = pytest.mark.parametrize("release", releases(), ids=lambda folder: folder.name)


def test_its_data_directory_is_migrated_and_its_turns_finish(release, new_site):
    site = new_site(migrated=False)
    with tarfile.open(release / "data.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(site.directory)
    carry_on(release, site)

    assert "No changes" in site.run("apply", release / "team.yaml", "--dry-run").stdout
    trail = site.directory / "audit.jsonl"
    trail.write_bytes(gzip.decompress((release / "audit.jsonl.gz").read_bytes()))
    site.run("audit", "verify", trail)


def test_its_backup_is_restored_to_a_cluster_and_its_turns_finish(release, new_site):
    site = new_site("cluster", migrated=False)
    site.run("restore", release / "backup.tar.gz", "--planned-move")
    carry_on(release, site)


def carry_on(release, site):
    facts = json.loads(gzip.decompress((release / "facts.json.gz").read_bytes()))
    accounts = {name: Account(**fields) for name, fields in facts["accounts"].items()}
    with outside_world() as server:
        world = RemoteWorld(site.start(), server, accounts)
        for member, path, then in facts["answers"]:
            assert lost(then, answer_to(world, member, path), path) == []
        chats = {name: Chat(world, {"id": id}) for name, id in facts["sessions"].items()}
        finish(world, **chats)
        site.kill()

    effects = [(each.tool, each.arguments) for each in server.effects if each.tool != "ops"]
    assert sorted(effects, key=str) == [("refund", {"amount": n}) for n in (700, 800, 90)]
    assert {each.headers["Authorization"] for each in server.requests} == {f"Bearer {MODEL_KEY}"}
    trail = site.directory / "whole.jsonl"
    trail.write_text(site.run("audit", "export", "--team", "acme").stdout, encoding="utf-8")
    site.run("audit", "verify", trail)


def finish(world, nested, background, interrupted):
    for approval in nested.pending(count=2):
        assert approval["agent_path"] == ["support", "helper", "helper"]
        voted = {vote["user"] for vote in approval["votes"]}
        for member in set(APPROVERS) - voted:
            world.decide(approval, member=member)
    assert outputs(nested, 2) == ["March is settled.", "Thanks."]

    world.post(f"questions/{background.pending('questions')[0]['id']}/answer", {"text": "North"})
    assert outputs(background, 1) == ["April is under way."]
    world.decide(background.pending()[0])
    assert outputs(background, 2)[1] == "April is settled."

    assert outputs(interrupted, 1) == ["It may have been sent."]
    assert interrupted.statuses() == ["unknown"]


def outputs(chat, count):
    def ended():
        turns = [turn for turn in chat.list("turns") if turn["status"] == "ended"]
        return len(turns) >= count and [turn["output"] for turn in turns]

    return wait_for(ended, what=f"{count} turns to end")


def lost(then, now, where):
    """What an earlier answer held and a later one lacks. The later one may hold more."""
    if isinstance(then, dict) and isinstance(now, dict):
        return [
            fault
            for key, value in then.items()
            if key != "exported_at"
            for fault in lost(value, now.get(key, "nothing"), f"{where}.{key}")
        ]
    if isinstance(then, list) and isinstance(now, list):
        return [
            fault
            for item in then
            for fault in min(
                (lost(item, other, f"{where}[]") for other in now),
                key=len,
                default=[f"{where} is empty"],
            )
        ]
    return [] if then == now else [f"{where} was {then!r}, and is {now!r}"]
