import io
from dataclasses import replace

import pytest
from django.core.management import call_command

from agents.skills.copies import folders_for
from signoff.errors import Problem
from tests.audit.reading import Tail
from tests.skills.files import manifest, upload, zipped
from tests.web.reading import Html, read

FOLDER = {"refunds/SKILL.md": manifest(), "refunds/scripts/run.sh": "#!/bin/sh\necho <b>"}


@pytest.mark.both_databases
def test_a_team_skill_is_added_edited_downloaded_mounted_and_deleted(cast, api, database):
    admin, member = api(cast.admin), api(cast.owner)
    trail = Tail(cast.team)
    skill = upload(admin, zipped(FOLDER), shared="true").json()
    path = f"/api/v1/skills/{skill['id']}"
    first = folders_for(cast.team.id, cast.owner.user_id)["refunds"]
    assert (first / "scripts/run.sh").stat().st_mode & 0o777 == 0o755
    assert folders_for(cast.outsider.team_id, cast.outsider.user_id) == {}

    change = {"text": manifest("returns", body="New."), "version": skill["version"]}
    edited = admin.patch(path, change).json()
    assert [file["path"] for file in edited["files"]] == ["SKILL.md", "scripts/run.sh"]
    assert admin.patch(path, change).json()["code"] == "stale"
    ((name, second),) = folders_for(cast.team.id, cast.owner.user_id).items()
    assert (name, (second / "SKILL.md").read_text()) == ("returns", change["text"])
    assert (first / "SKILL.md").read_text() == manifest()  # A command may be running on it.

    script = member.get(f"{path}/files/scripts/run.sh")
    assert script.getvalue() == b"#!/bin/sh\necho <b>"
    assert script["Content-Disposition"] == 'attachment; filename="run.sh"'
    assert member.get(f"{path}/files/..%2Fa%00").status_code == 404
    archive = member.get(f"{path}/archive").getvalue()
    assert upload(admin, archive, shared="true").json()["code"] == "name_taken"
    assert upload(admin, archive, shared="true", replace="true").json() == edited
    assert upload(admin, archive, shared="yes").json()["code"] == "invalid_field"

    own = member.post("/api/v1/skills", {"text": manifest("returns")}).json()
    assert own["overridden"]
    assert folders_for(cast.team.id, cast.owner.user_id) == {"returns": second}
    assert admin.delete(path).status_code == 204
    assert not second.parent.exists()
    assert not member.get(f"/api/v1/skills/{own['id']}").json()["overridden"]
    assert trail.summaries() == [
        "admin added the team's skill refunds",
        "admin changed the team's skill returns",
        "admin deleted the team's skill returns",
    ]


def test_who_may_see_and_change_a_skill(cast, api, signed_in, settings):
    new = {"text": manifest()}
    teams = api(cast.admin).post("/api/v1/skills", new | {"shared": True}).json()["id"]
    own = api(cast.owner).post("/api/v1/skills", new).json()["id"]
    for member, skill, reading, changing in [
        (cast.teammate, teams, 200, 403),
        (cast.auditor, teams, 200, 403),
        (cast.outsider, teams, 404, 404),
        (cast.teammate, own, 404, 404),
        (cast.admin, own, 404, 404),
    ]:
        client, browser, path = api(member), signed_in(member), f"/api/v1/skills/{skill}"
        reads = [client.get(path + end) for end in ("", "/archive", "/files/SKILL.md")]
        reads.append(browser.get(f"/skills/{skill}"))
        changes = [client.patch(path, new), client.delete(path)]
        changes += [browser.post(f"/skills/{skill}/{verb}", new) for verb in ("edit", "delete")]
        assert {response.status_code for response in reads} == {reading}
        assert {response.status_code for response in changes} == {changing}
        assert (skill in client.get("/api/v1/skills").text) == (reading == 200)
    assert api(cast.owner).post("/api/v1/skills", new | {"shared": True}).status_code == 403
    assert api(cast.auditor).post("/api/v1/skills", new).status_code == 403
    assert api(None).get("/api/v1/skills").status_code == 401
    settings.LIMITS = replace(settings.LIMITS, skills=1)
    refused = api(cast.owner).post("/api/v1/skills", {"text": manifest("another")})
    assert "SIGNOFF_LIMIT_SKILLS" in refused.json()["detail"]


def test_the_pages_keep_what_was_typed_and_show_a_skill_as_text(cast, signed_in):
    browser = signed_in(cast.owner)
    assert "No skills yet" in read(browser, "/skills").text
    refused = browser.post("/skills/new", {"text": "Only <my> words."})
    assert refused.status_code == 400
    assert all(part in Html(refused.text).text for part in ("no front matter", "Only <my> words."))
    assert "Choose a SKILL.md" in browser.post("/skills/upload").text

    text = manifest(description="Use when: <marquee>", body="<marquee>Hi</marquee>")
    page = browser.post("/skills/upload", {"file": io.BytesIO(text.encode("utf-16"))}).url
    shown = read(browser, page)
    assert "read as plain text: description" in shown.text
    assert "marquee" not in shown.tags | read(browser, "/skills").tags

    browser.post("/skills/new", {"text": manifest("other")})
    stale = browser.post(f"{page}/edit", {"text": manifest(body="Mine."), "version": "old"})
    fields = {a.get("name"): a.get("value") for _, a in Html(stale.text).elements}
    assert (stale.status_code, "Mine." in stale.text) == (409, True)
    again = {"version": fields["version"]}
    assert (
        "already a skill" in browser.post(f"{page}/edit", again | {"text": manifest("other")}).text
    )
    browser.post(f"{page}/edit", again | {"text": manifest(body="Mine.")})
    assert "Mine." in read(browser, page).text
    assert "Delete refunds?" in read(browser, f"{page}/delete").text
    browser.post(f"{page}/delete")
    assert browser.get(page).status_code == 404


def test_the_operator_adds_a_folder_of_skills_all_or_none(cast, tmp_path):
    def skill(*arguments):
        printed = io.StringIO()
        call_command("skill", *map(str, arguments), "--team", "acme", stdout=printed)
        return printed.getvalue()

    for name, text in {"a": manifest("a"), "b": "Nothing."}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "SKILL.md").write_text(text)
    with pytest.raises(Problem, match=r"/b: SKILL\.md has no front matter"):
        skill("add", tmp_path)
    assert skill("list") == ""

    trail = Tail(cast.team)
    (tmp_path / "b/SKILL.md").write_text(manifest("c"))
    warning = "  Warning: It is called c, although its folder is b."
    assert skill("add", tmp_path).splitlines() == ["Added a.", "Added c.", warning]
    assert skill("add", tmp_path / "a") == "Replaced a.\n"
    assert skill("add", tmp_path / "a/SKILL.md", "--user", "owner") == "Added a.\n"
    assert skill("remove", "a") == "Removed a.\n"
    assert skill("list") == "c\tHow to refund an order.\n"
    assert list(folders_for(cast.team.id, cast.owner.user_id)) == ["a", "c"]
    assert trail.summaries()[-1] == "The operator deleted the team's skill a"
    with pytest.raises(Problem, match="There is no skill"):
        skill("remove", "a")
