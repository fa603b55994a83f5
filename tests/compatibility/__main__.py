"""Records what the present code offers, so that tests hold later code to it."""

import argparse
import json
import os
import sys
import tempfile
from importlib.metadata import version

import django

from tests.compatibility import frozen
from tests.compatibility.breaks import breaks


def main():
    parser = argparse.ArgumentParser(prog="scripts/freeze", description=__doc__)
    parser.add_argument(
        "--installation",
        action="store_true",
        help="also keep a small installation that this version has made",
    )
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    freeze_interfaces()
    if options.installation:
        freeze_installation()


def freeze_interfaces():
    from signoff.openapi.document import document
    from tests.compatibility.interface import interface

    present, lines = json.loads(json.dumps(document())), interface()
    lost = breaks(frozen.committed_document(), present) if frozen.DOCUMENT.exists() else []
    if frozen.INTERFACE.exists():
        lost += [f"Gone: {line}" for line in frozen.committed_interface() if line not in lines]
    if lost:
        sys.exit("\n".join(["Nothing was written, since this would break programs:", *lost]))
    frozen.DOCUMENT.write_text(frozen.one_line_each(present) + "\n", encoding="utf-8")
    frozen.INTERFACE.write_text("\n".join(lines) + "\n", encoding="utf-8")


def freeze_installation():
    from tests.compatibility.installation import make_installation

    folder = frozen.RELEASES / version("signoff")
    if folder.exists():
        sys.exit(f"{folder} exists, and is never made again. Raise the version first.")
    with tempfile.TemporaryDirectory() as scratch:
        make_installation(scratch, folder)


main()
