"""A dry run's list of files has a bound, and the rewind itself has none."""

from agents.rewinding import previews
from tests.rewinding.going_back import WRITES, files_of, have, home, rewind, writing


def test_a_dry_run_that_cannot_list_every_file_keeps_the_conflicts(world, monkeypatch):
    monkeypatch.setattr(previews, "FILES_LISTED", 2)
    world.configure(rules=WRITES)
    chat = world.chat()
    turn = have(chat, "Write.", *(writing(f"{name}.md", "New.") for name in "abc"))
    (home(world) / "c.md").write_text("Mine.")

    dry = rewind(chat, turn, dry_run=True)
    assert ([file["path"] for file in dry["files"]], dry["file_count"]) == (["a.md", "c.md"], 3)

    rewind(chat, turn, files=True)
    assert files_of(world) == {"c.md": "Mine."}
