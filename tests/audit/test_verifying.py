"""Exports, and what is found in one that was changed."""

import csv
import io
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from django.core.management import call_command

from signoff.accounts.members import add_member
from signoff.audit import chain, trail
from signoff.audit.reading import Broken
from signoff.audit.signing import sign_head
from signoff.errors import Invalid
from signoff.ids import new_id
from tests.audit.reading import check, export, parse, unparse
from tests.rig.site import SIGNOFF

GUIDE = Path(__file__).parents[2] / "docs" / "audit.md"


@pytest.fixture
def team(database):
    """Its trail has five entries."""
    member = add_member("ada", "acme")
    for amount in (5, 2**53 + 1, 0.1):
        content = {"amount": amount, "to": "Zoë 😀\u2028"}
        trail.record(member.team_id, "test.paid", content, actor=member.user, subject=new_id())
    return member.team


def audit(*arguments):
    call_command("audit", *map(str, arguments), stdout=(output := io.StringIO()))
    return output.getvalue()


def rechained(entries):
    """As a forger would: every digest and hash made to fit."""
    previous, entries = chain.START, [dict(entry) for entry in entries]
    for seq, entry in enumerate(entries, 1):
        actor, content = chain.canonical(entry["actor"]), chain.canonical(entry["content"])
        digest = chain.digest_of(actor, content, entry["salt"])
        link = chain.link_of(entry["at"], entry["type"], entry["subject"], digest)
        previous = chain.hash_text(previous + link)
        entry.update(seq=seq, digest=digest, hash=previous)
    return entries


def test_each_kind_of_change_is_found_at_its_line(team):
    text = export(team)
    a, b, c, d, e, head = lines = parse(text)
    empty = {"actor": None, "content": None, "salt": None}
    forged = rechained([a, b, c | {"content": {"amount": 500}}, d, e])
    edits = [
        {"content": d["content"] | {"amount": 2**53}},
        {"content": d["content"] | {"to": "\ud800"}},
        {"actor": d["actor"] | {"username": "bob"}},
        {"actor": None},
        {"content": None},
        {"salt": c["salt"]},
        {"at": d["at"].replace("20", "19", 1)},
        {"type": "test.refused"},
        {"subject": None},
        {"subject": 7},
        {"seq": 4.0},
        {"digest": c["digest"]},
        {"hash": c["hash"]},
        {"approved": True},
    ]
    cases = [
        *((unparse([a, b, c, d | edit, e, head]), "line 4: Entry 4 was altered") for edit in edits),
        (unparse([a, b, c | empty, d, e, head]), "line 3: .* no later entry records its erasure"),
        (unparse(lines[1:]), "line 1: Entry 2 stands where entry 1 belongs"),
        (unparse([a, b, d, c, e, head]), "line 3: Entry 4 stands where entry 3 belongs"),
        (unparse([a, b, b, c, d, e, head]), "line 3: Entry 2 stands"),
        (unparse([a, b, d | {"seq": 3}, e | {"seq": 4}, head]), "line 3: Entry 3 was altered"),
        (unparse([a, b, c, d, head]), "line 5: .* removed from the end"),
        (unparse([*rechained([a, b, c, d, e, e]), head]), "line 7: .* added at the end"),
        (unparse([*lines, e]), "line 7: This comes after the signed head"),
        (unparse([*forged, head]), "line 6: The head is of other entries"),
        (unparse(lines[:-1]), "line 5: The file was cut off"),
        (text[:-30], "line 6: This line was altered or cut off"),
        (text.replace('"amount":5,', '"amount":500,"amount":5,'), "line 3: .* a key is repeated"),
        (text.replace('"team":"acme"', '"team":"globex"'), "line 6: The head was altered"),
        (unparse([*lines[:-1], head | {"key": None}]), "line 6: The head was altered"),
        ("", "line 1: The file is empty"),
        ("[1]", "line 1: This is neither"),
        ("[" * 100_000, "line 1: .* not JSON"),
        (audit("export", "--team", "acme", "--format", "csv"), "line 1: This is CSV"),
    ]
    for changed, fault in cases:
        with pytest.raises(Broken, match=fault):
            check(changed)


def test_it_verifies_however_it_was_saved(team):
    text = export(team)
    respelled = (json.dumps(line, sort_keys=True, ensure_ascii=False) for line in parse(text))
    for saved in (
        text.encode("utf-8-sig"),
        text.replace("\n", "\r\n").encode("utf-16"),
        ("\ufeff" + text).encode("utf-16-be"),
        text.encode("cp1252"),
        "\n" + text.replace("\n", " \n\n"),
        "\n".join(respelled),
    ):
        assert check(saved).head["count"] == 5


def test_a_key_and_an_earlier_head_expose_a_rewritten_trail(team, tmp_path, settings):
    def saved(name, text, encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding=encoding)
        return tmp_path / name

    def signed(entries):
        return unparse([*entries, sign_head(team, len(entries), entries[-1]["hash"])])

    key = audit("key")
    head, old = saved("head", audit("head", "--team", "acme")), saved("old", export(team))
    trail.record(team.id, "test.more", {})
    new = saved("new", audit("export", "--team", "acme"))
    assert "Anyone can sign" in audit("verify", new)
    for given in (key.upper(), saved("key", key, "utf-16")):
        assert audit("verify", new, "--key", given).endswith(f"Signed by {key.strip()}.\n")
    for earlier in (head, old):
        assert "continues the earlier head, of 5" in audit("verify", new, "--earlier", earlier)

    entries = parse(new.read_text())[:-1]
    by_the_site = saved("rewritten", signed(rechained(entries[:2] + entries[3:])))
    shortened = saved("shortened", signed(entries[:4]))
    other_team = saved("other", export(add_member("bob", "globex").team))
    settings.DATA_DIR = tmp_path / "another site"
    by_another = saved("forged", signed(entries))
    for arguments, fault in [
        ((by_the_site, "--earlier", head), "rewritten, line 5: .* The trail was rewritten"),
        ((shortened, "--earlier", head), "line 5: .* Entries were lost"),
        ((other_team, "--earlier", head), "another team's"),
        ((by_another, "--key", key), "line 7: The head is signed by"),
        ((by_another, "--earlier", head), "line 7: The head is signed by"),
        ((new, "--earlier", saved("cut", unparse(entries))), "cut, line 6: .* signed head"),
        ((new, "--key", ""), "--key takes"),
        ((new, "--key", tmp_path / "missing"), "--key takes"),
        ((tmp_path / "missing",), "Cannot read .*missing: No such file"),
    ]:
        with pytest.raises(Invalid, match=fault):
            audit("verify", *arguments)


def test_the_command_needs_no_database_and_no_data_directory(team, tmp_path):
    assert (
        audit("erase", "--team", "acme", "--user", "Ada", "--dry-run") == "Would erase 4 entries.\n"
    )
    assert audit("erase", "--team", "acme", "--user", "ada") == "Erased 4 entries.\n"
    with pytest.raises(Invalid, match="no such entries"):
        audit("erase", "--team", "acme", "--subject", new_id())
    text, environment = export(team), {"SIGNOFF_DATA_DIR": str(tmp_path / "none")}

    def run(content):
        command = [SIGNOFF, "audit", "verify", "-"]
        return subprocess.run(
            command, input=content, env=environment, capture_output=True, text=True
        )

    good, bad = run(text), run(text.replace("config.created", "config.removed"))
    assert (good.returncode, bad.returncode) == (0, 1)
    assert good.stdout.startswith("Intact: 6 entries (4 erased) of the team acme")
    assert bad.stderr.startswith("signoff: standard input, line 1: Entry 1 was altered")
    assert not os.listdir(tmp_path)


def test_csv_keeps_formulas_as_text(team):
    for name in ("=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "a;=1", "a\n=1", 'a;"=1'):
        trail.record(team.id, "user.signed_in", {"note": name}, actor=trail.Actor(new_id(), name))
    trail.record(team.id, "test.long", {"text": "x" * 40_000})

    text = audit("export", "--team", "acme", "--format", "csv")

    rows = list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))
    assert [row["seq"] for row in rows] == [str(seq) for seq in range(1, 16)]
    assert (rows[5]["actor"], rows[5]["summary"]) == ("'=1+1", "'=1+1 signed in")
    assert json.loads(rows[2]["content"]) == {"amount": 5, "to": "Zoë 😀\u2028"}
    for delimiter in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))]
        assert max(map(len, cells)) < 32_767


def test_the_guides_own_verifier_agrees(team):
    (source,) = re.findall(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL)
    exec(source, names := {})
    audit("erase", "--team", "acme", "--subject", parse(export(team))[2]["subject"])
    text, key = export(team), audit("key").strip()

    names["verify"](text.splitlines(), key)
    with pytest.raises(AssertionError):
        names["verify"](text.replace('"amount":0.1', '"amount":1').splitlines(), key)
