"""Where the promised interfaces are kept, and how they are written."""

import json
import re
from pathlib import Path

HERE = Path(__file__).parent
DOCUMENT = HERE.parents[1] / "docs" / "openapi.json"
INTERFACE = HERE / "interface.txt"
RELEASES = HERE / "releases"


def committed_document():
    return json.loads(DOCUMENT.read_text(encoding="utf-8"))


def committed_interface():
    return INTERFACE.read_text(encoding="utf-8").splitlines()


def releases():
    found = [folder for folder in RELEASES.iterdir() if folder.is_dir()]
    return sorted(found, key=lambda folder: [int(n) for n in re.findall(r"\d+", folder.name)])


def one_line_each(value, depth=3, indent=""):
    """JSON with a line for each operation and schema. Fully indented, it has 60,000 lines."""
    if not (depth and value and isinstance(value, dict)):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    inner = indent + " "
    lines = (
        f"{inner}{json.dumps(key)}: {one_line_each(part, depth - 1, inner)}"
        for key, part in value.items()
    )
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
