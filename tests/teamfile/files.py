"""Team files for tests, and short ways to apply them."""

from pathlib import Path
from textwrap import dedent

import pytest

from signoff.accounts.members import add_member
from signoff.accounts.models import Team
from signoff.teamfile.applying import apply_file
from signoff.teamfile.changes import describe_outcome
from signoff.teamfile.exporting import export_team
from signoff.teamfile.faults import Refused

ACME = Path(__file__).with_name("acme.yaml").read_text(encoding="utf-8")


def apply(file, **options):
    content = file if isinstance(file, bytes) else dedent(file).encode()
    return apply_file(content, "team.yaml", **options)


def staff_finance():
    """So that the two-person rule in ``ACME`` can be met."""
    for name in ("ann", "bob", "cy"):
        add_member(name, "acme", groups=["finance"])


def printed(file, dry_run=False, **options):
    return list(describe_outcome(apply(file, dry_run=dry_run, **options), dry_run=dry_run))


def faults(file, **options):
    with pytest.raises(Refused) as refusal:
        apply(file, **options)
    return [(fault.line, fault.field, fault.message) for fault in refusal.value.faults]


def warnings(file):
    return [(fault.line, fault.field, fault.message) for fault in apply(file).warnings]


def edited(old, new, file=ACME):
    assert file.count(old) == 1, old
    return file.replace(old, new)


def exported(team="acme"):
    return export_team(Team.objects.get(name=team))
