"""Whole installations, backed up and restored by the real commands."""

import json
import stat

from tests.scripted import call, say


def test_an_embedded_site_moves_to_postgresql_with_a_pending_approval(
    new_remote, new_site, server, tmp_path
):
    world = new_remote("embedded")
    old, backup, head = world.site, tmp_path / "site.tar.gz", tmp_path / "head.json"
    world.configure(rules=[{"name": "writes", "tool": "write_file", "effect": "allow"}])
    server.script(
        call("write_file", {"path": "note.txt", "content": "Order 7"}),
        call("refund", {"amount": 20.5}),
        call("read_file", {"path": "note.txt"}),
        say("Refunded."),
    )
    chat = world.chat()
    chat.send()
    (approval,) = chat.pending()
    chat.waiting()
    before = chat.snapshot()
    head.write_text(old.run("audit", "head", "--team", "acme").stdout)

    old.run("backup", backup)
    old.stop()
    new = world.site = new_site("cluster", migrated=False)
    new.run("restore", backup, "--planned-move")
    new.start()

    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert chat.snapshot() == before
    world.decide(approval)
    assert chat.ended()["output"] == "Refunded."
    assert "Order 7" in chat.list("calls")[-1]["result"]
    assert [effect.arguments for effect in server.effects] == [{"amount": 20.5}]
    trail = new.run("audit", "export", "--team", "acme").stdout
    assert "continues" in new.run("audit", "verify", "-", "--earlier", head, input=trail).stdout
    entries = [json.loads(line) for line in trail.splitlines()]
    (restored,) = [entry for entry in entries if entry.get("type") == "site.restored"]
    assert restored["content"]["planned_move"] is True
