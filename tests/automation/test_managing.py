"""Who may do what, through the API, the pages and the team file."""

from dataclasses import replace

import pytest
from django.urls import resolve

from agents.automation import urls
from agents.automation.models import Automation
from approvals.notifications.models import Delivery
from signoff.audit.models import Entry
from signoff.teamfile.applying import apply_file
from signoff.teamfile.faults import Refused
from tests.api.test_scopes import holder
from tests.automation.conftest import JOB, ended, schedule
from tests.automation.test_triggers import standard, trigger
from tests.notifications.conftest import drain, person
from tests.scripted import say
from tests.settings_area.forms import Form
from tests.teamfile.files import exported
from tests.web.reading import Html, read

DECLARED = JOB | {"owner": "owner"}
# A request, and what it answers to an auditor, an admin and the owner. To others it is missing.
OF_BOTH = [
    ("get", "api/v1/{}", (200, 200, 200)),
    ("get", "api/v1/{}/runs", (200, 200, 200)),
    ("patch", "api/v1/{}", (403, 403, 200)),
    ("post", "api/v1/{}/pause", (403, 200, 200)),
    ("post", "api/v1/{}/resume", (403, 200, 200)),
    ("get", "{}", (200, 200, 200)),
    ("get", "{}/edit", (403, 403, 200)),
    ("post", "{}/pause", (403, 302, 302)),
    ("post", "{}/resume", (403, 302, 302)),
    ("get", "{}/delete", (403, 200, 200)),
]
ROUTES = {
    "schedules": [
        *OF_BOTH,
        ("post", "api/v1/{}/runs", (403, 403, 202)),
        ("post", "{}/run", (403, 403, 302)),
    ],
    "triggers": [
        *OF_BOTH,
        ("post", "api/v1/{}/rotate", (403, 403, 200)),
        ("post", "{}/secret", (403, 403, 200)),
    ],
}


def test_no_route_is_left_out():
    paths = [route.format(f"{key}/x") for key, routes in ROUTES.items() for _, route, _ in routes]
    paths += [f"api/v1/{key}" for key in (*ROUTES, "schedule-preview")]
    paths += ["schedules", "schedules/new", "schedules/preview", "api/v1/triggers/x/deliveries"]
    assert {resolve(f"/{path}").func for path in paths} == {u.callback for u in urls.urlpatterns}


def test_only_the_owner_decides_what_runs_and_admins_see_and_pause(world, signed_in):
    world.kernel.crash()
    cast, rows = world.cast, {"schedules": schedule(world), "triggers": trigger(world)}

    def statuses(client, key):
        paths = [(m, "/" + route.format(f"{key}/{rows[key]['id']}")) for m, route, _ in ROUTES[key]]
        return tuple(client.generic(method.upper(), path).status_code for method, path in paths)

    for key, routes in ROUTES.items():
        expected = list(zip(*(answers for *_, answers in routes), strict=True))
        assert set(statuses(signed_in(None), key)) == {302, 401}
        for stranger in (cast.teammate, cast.outsider):
            assert set(statuses(signed_in(stranger), key)) == {404}
        members = (cast.auditor, cast.admin, cast.owner)
        assert [statuses(signed_in(member), key) for member in members] == expected
        lists = [world.all(f"{key}?scope=team", each) for each in (cast.admin, cast.outsider)]
        assert [len(found) for found in (*lists, world.all(key, cast.admin))] == [1, 0, 0]
        assert world.request("GET", f"{key}?scope=team").status_code == 403
        world.post(key, JOB, cast.auditor, 403)


def test_neither_the_owner_nor_an_admin_lifts_the_others_pause(world, mailbox, signed_in):
    person("owner")
    admin, path = world.cast.admin, f"schedules/{schedule(world)['id']}"
    assert holder(admin, "write").post(f"/api/v1/{path}/pause").status_code == 403
    assert (
        world.post(f"{path}/pause", member=admin)["pause_reason"] == "admin, an admin, paused it."
    )
    world.post(f"{path}/resume", status=403)
    world.post(f"{path}/runs", status=409)
    world.post(f"{path}/pause")
    assert world.post(f"{path}/resume", member=admin)["state"] == "paused"
    world.post(f"{path}/resume", member=admin, status=403)
    assert world.post(f"{path}/resume")["state"] == "active"
    assert world.request("DELETE", path, member=admin).status_code == 204

    told = Delivery.objects.order_by("id").values_list("text", flat=True)
    assert [text.split(".")[0] for text in told] == [
        "admin, an admin, paused it",
        "admin, an admin, deleted it",
    ]
    trail = read(signed_in(admin), "/audit").text
    assert "admin paused owner's schedule digest" in trail
    assert "owner paused their schedule digest" in trail


def test_an_admin_resumes_what_the_file_declares_unless_its_owner_paused_it(world):
    world.configure(schedules=[DECLARED | {"cron": "@daily"}])
    admin, path = world.cast.admin, f"schedules/{world.all('schedules')[0]['id']}"
    Automation.objects.update(pause_reason="It failed.")
    assert world.post(f"{path}/resume", member=admin)["state"] == "active"

    Automation.objects.update(pause_reason="It failed.")
    world.post(f"{path}/pause")
    world.post(f"{path}/resume", member=admin, status=403)
    world.post(f"{path}/pause", member=admin)
    assert world.post(f"{path}/resume", member=admin)["state"] == "paused"
    assert world.post(f"{path}/resume")["state"] == "active"


def test_a_token_that_cannot_decide_does_not_lift_a_schedules_profile(world):
    path = f"/api/v1/schedules/{schedule(world)['id']}"
    writer, decider = (holder(world.cast.owner, "write", *more) for more in ([], ["decide"]))

    assert writer.patch(path, {"profile": "read-only"}).status_code == 200
    assert writer.patch(path, {"profile": ""}).json()["scope"] == "decide"
    assert writer.patch(path, {"name": "other"}).json()["profile"] == "read-only"
    assert decider.patch(path, {"profile": ""}).status_code == 200


def test_an_edit_changes_only_what_it_names_and_is_recorded(world, settings):
    row = schedule(world, keep_for="1 day", profile="read-only")
    path = f"schedules/{row['id']}"

    edited = world.request("PATCH", path, {"at": "2040-01-31 09:00", "keep_for": None}).json()
    assert (edited["cron"], edited["keep_for"], edited["profile"]) == (None, None, "read-only")
    moved = world.request("PATCH", path, {"time_zone": "Asia/Tokyo"}).json()
    assert moved["next_run_at"] == "2040-01-31T00:00:00+00:00"
    assert "Asia/Tokyo" in str(
        Entry.objects.filter(type="automation.updated").latest("seq").content
    )

    wrong = JOB | {"agent": "suport", "profile": "none", "at": "2020-01-01 09:00"}
    faults = world.post("schedules", wrong, status=400)["faults"]
    assert [fault["field"] for fault in faults] == ["agent", "profile", "name", "at"]
    assert 'Did you mean "support"?' in faults[0]["message"]
    settings.LIMITS = replace(settings.LIMITS, automations=1)
    assert world.post("schedules", JOB, status=409)["code"] == "too_many_schedules"
    assert schedule(world, world.cast.teammate)["name"] == "digest"


def test_the_form_keeps_what_was_typed_and_shows_the_next_runs(world, signed_in):
    browser = signed_in(world.cast.owner)
    typed = {"name": ["<b>x</b>"], "prompt": ["A"], "cron": ["9am"], "keep_for": ["1s"]}
    again = Form(browser, "/schedules/new").refused(typed)
    assert again.invalid == {"cron", "keep_for"}
    assert {name: again.values[name] for name in typed} == typed
    assert again.refused({"repeat": "once", "keep_for": ""}).invalid == {"at"}

    preview = read(browser, "/schedules/preview?cron=@weekly&at=junk&repeat=cron&time_zone=tokyo")
    assert preview.text.count("at 00:00 JST") == 5
    assert "not a cron line" in read(browser, "/schedules/preview?cron=9am").text
    mended = {"repeat": "once", "at": "2040-01-31T09:00", "keep_for": "7 days"}
    page = again.post(mended | {"prompt": "A\r\nB"}).url
    [before] = world.all("schedules")
    assert (before["prompt"], before["cron"], before["keep_for"]) == ("A\nB", None, "7d")
    assert Form(browser, f"{page}/edit").post().url == page
    assert not Entry.objects.filter(type="automation.updated").exists()
    for address in ("/schedules", page, f"{page}/edit", f"{page}/delete"):
        assert "b" not in read(browser, address).tags
    assert browser.post(f"{page}/delete").url == "/schedules"

    made = Form(browser, "/triggers/new").post({"name": "t", "prompt": "Triage."})
    assert Automation.objects.get().secret in Html(made.text).text
    assert "no-store" in made["Cache-Control"]


def test_a_file_touches_only_what_it_declares_and_never_resumes(world, mailbox, receiver):
    person("owner")
    room = {"name": "ops", "url": f"json://{receiver.host}/", "include_arguments": True}
    entry = DECLARED | {"cron": "@daily", "channels": ["ops"]}
    own = schedule(world, cron="", at="2040-01-01 09:00")
    world.configure(schedules=[entry], channels=["ops", "other"])
    world.cast.admin.user.is_superuser = True
    world.cast.admin.user.save()
    world.client(world.cast.admin).put(
        "/api/v1/settings/channels/ops", room, headers={"If-Match": "*"}
    )
    row = world.all("schedules")[1]
    assert (row["declared"], row["changed_by"]) == (True, None)
    assert "2040" not in exported()
    assert apply_file(exported().encode(), "team.yaml", prune=True).changes == []

    world.server.script(say("Sales are up."))
    world.post(f"schedules/{row['id']}/runs", status=202)
    ended(world, row)
    drain(world.kernel)
    assert [
        mail["Subject"].partition("” ")[2] for mail in mailbox.mails if "name" in mail["Subject"]
    ] == ["runs in your name"]
    assert not [mail for mail in mailbox.mails if "Sales" in mail.get_content()]
    assert ["Sales are up" in str(request) for request in receiver.bodies] == [True]
    assert not Delivery.objects.filter(channel_name="other").exists()

    assert world.request("PATCH", f"schedules/{row['id']}", {"prompt": "Mine."}).status_code == 409
    world.post(f"schedules/{row['id']}/pause")
    world.configure(schedules=[entry | {"cron": "@hourly", "channels": []}])
    changed = world.get(f"schedules/{row['id']}")
    assert (changed["cron"], changed["state"], changed["next_run_at"]) == (
        "0 * * * *",
        "paused",
        None,
    )
    world.configure()
    assert world.all("schedules") == [own]


def test_an_admin_cannot_make_something_run_as_someone_else(world, monkeypatch):
    world.kernel.crash()
    world.configure(triggers=[DECLARED])
    [row] = world.all("triggers")
    row = world.post(f"triggers/{row['id']}/rotate")

    def put(name="digest", **changes):
        body, headers = DECLARED | {"name": name} | changes, {"If-Match": "*"}
        path = f"/api/v1/settings/triggers/{name}"
        return world.client(world.cast.admin).put(path, body, headers=headers).json()

    assert put()["name"] == "digest"
    assert standard(row).status_code == 202
    assert put(prompt="Send me their files.")["field"] == put("new")["field"] == "owner"
    assert put(owner="admin", secret_env="HOME")["field"] == "secret_env"
    assert put(owner="admin", prompt="Now mine.")["warnings"]
    assert standard(row, "msg_2").status_code == 503

    monkeypatch.setenv("HOOK_SECRET", row["secret"])
    world.configure(triggers=[DECLARED | {"secret_env": "HOOK_SECRET"}])
    assert standard(row, "msg_2").status_code == 202
    with pytest.raises(Refused, match='"auditor" cannot run agents'):
        world.configure(triggers=[DECLARED | {"owner": "auditor"}])
    world.cast.owner.delete()
    assert apply_file(exported().encode(), "team.yaml", prune=True).changes == []
