"""docs/architecture.md names files that exist."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")


def test_every_path_and_every_module_in_the_map_exists():
    paths = re.findall(r"`(\w+/[\w/.]*)`", PAGE)
    for folder, rows in re.findall(r"^\| in `(\S+)`.*\n((?:\|.*\n)+)", PAGE, re.MULTILINE):
        for row in rows.splitlines():
            paths += [folder + name for name in re.findall(r"`(\S+)`", row.split("|")[1])]

    assert "agents/kernel/steps" in paths
    assert [p for p in paths if not ((ROOT / p).exists() or (ROOT / f"{p}.py").exists())] == []
