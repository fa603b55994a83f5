"""A person's own settings, and where they hold."""

from datetime import UTC, datetime
from urllib.parse import urlsplit

from django.template import Context, Template
from django.urls import reverse
from django.utils import timezone

from signoff.accounts.links import set_password
from signoff.accounts.members import add_member
from signoff.accounts.models import ApiToken, Team, User
from signoff.audit.models import Entry
from signoff.audit.trail import append, statements
from tests.platform_.test_accounts import PASSWORD
from tests.settings_area.forms import Form
from tests.web.reading import read

ME = "/api/v1/me"
PLACES = "profile account_change_password email_settings notes grants connections tokens"
LATE = datetime(2025, 3, 31, 22, 30, tzinfo=UTC)  # In Tokyo it is April.


def test_a_profile_changes_whole_or_not_at_all_and_on_each_teams_record(cast, api):
    add_member("owner", "globex")
    me = api(cast.owner)
    change = {"name": " Ada \u202e L ", "email": "Ada <ada@acme.test>", "time_zone": "asia/tokyo"}
    before = me.get(ME).json()
    for field, value in [("time_zone", "Asia/Tokio"), ("theme", "pink"), ("role", "admin")]:
        assert me.patch(ME, change | {field: value}).json()["field"] == field
    assert me.get(ME).json() == before

    def revisions():
        return sum(Team.objects.values_list("revision", flat=True))

    first = revisions()
    assert me.patch(ME, {"theme": "dark"}).json() == before | {"theme": "dark"}
    assert revisions() == first
    for _ in range(2):
        me.patch(ME, change)
    saved = {"name": "Ada L", "email": "ada@acme.test", "time_zone": "Asia/Tokyo", "theme": "dark"}
    assert me.get(ME).json() == before | saved
    assert revisions() == first + 2  # Running turns learn of the name and the zone.
    recorded = Entry.objects.filter(actor_name="owner", type__startswith="user.")
    types = sorted(recorded.values_list("type", flat=True))
    assert types == ["user.email_changed"] * 2 + ["user.renamed"] * 2


def test_every_personal_page_has_the_one_navigation_and_the_chosen_theme(cast, signed_in):
    assert signed_in(cast.owner).get("/accounts/password", follow=True).status_code == 409
    set_password(cast.auditor.user, PASSWORD)
    browser, paths = signed_in(cast.auditor), [reverse(name) for name in PLACES.split()]
    form = Form(browser, reverse("profile"))
    assert form.values["time_zone"] == ["UTC"]
    again = form.refused({"name": "Ada", "email": "ada", "theme": "dark"}, 200)
    assert (again.invalid, again.values["name"]) == ({"email"}, ["Ada"])
    assert again.post({"email": ""}).status_code == 302
    for path in paths:
        page = read(browser, path)
        assert set(paths) <= set(page.values("href"))
        assert [found["href"] for _, found in page.elements if "aria-current" in found] == [path]
        assert page.values("data-theme") == ["dark"]
        assert signed_in(None).get(path).url.startswith("/accounts/login")


def test_pages_show_and_filter_times_in_the_readers_zone(cast, signed_in, api):
    append(statements(cast.team.id, "user.made_operator", {"username": "late"}, at=LATE))
    api(cast.admin).patch(ME, {"time_zone": "Asia/Tokyo"})
    ApiToken.objects.update(created_at=LATE)
    tokyo, utc = signed_in(cast.admin), signed_in(cast.auditor)
    day = "?since=2025-04-01&until=2025-04-01"

    page = read(tokyo, f"/audit{day}")
    assert "1 Apr 2025, 07:30:00" in page.text
    assert "1 Apr 2025" in read(tokyo, reverse("tokens")).text
    assert "late became" not in read(utc, f"/audit{day}").text
    assert tokyo.get(f"/api/v1/audit{day}").json()["results"] == []
    [export] = [urlsplit(href).query for href in page.values("href") if "format=csv" in href]
    assert len(tokyo.get(f"/api/v1/audit?{export[11:]}").json()["results"]) == 1

    with timezone.override("Asia/Tokyo"):
        clock = Template("{% load ui %}{% clock at %}").render(Context({"at": LATE}))
    assert 'title="Tue 01 Apr 2025, 07:30:00 JST"' in clock
    User.objects.update(time_zone="Mars/Olympus")
    assert "31 Mar 2025" in read(tokyo, reverse("tokens")).text


def test_tokens_are_made_listed_and_revoked_by_their_member_alone(cast, api):
    me, elsewhere = api(cast.owner), api(add_member("owner", "globex"))
    made = me.post(f"{ME}/tokens", {"name": "ci"}).json()
    bearer = {"Authorization": f"Bearer {made.pop('secret')}"}
    assert me.get(f"{ME}/tokens").json()["results"][0] == made
    assert me.post(f"{ME}/tokens", {"name": "x" * 65}).json()["field"] == "name"
    for other in (api(cast.admin), elsewhere):
        assert made not in other.get(f"{ME}/tokens").json()["results"]
        assert other.delete(f"{ME}/tokens/{made['id']}").status_code == 404
    assert api(None).get(ME, headers=bearer).json()["team"] == "acme"
    assert me.delete(f"{ME}/tokens/{made['id']}").status_code == 204
    assert api(None).get(ME, headers=bearer).status_code == 401


def test_a_token_changes_a_password_only_with_the_old_one_and_cannot_guess_it(cast, api):
    set_password(cast.owner.user, PASSWORD)
    me = api(cast.owner)

    def change(current, new):
        response = me.post(f"{ME}/password", {"current": current, "new": new})
        return response.content and response.json()["code"]

    assert change(PASSWORD, "short") == "invalid_password"
    assert not change(PASSWORD, " another long one ")
    assert User.objects.get(username="owner").check_password(" another long one ")
    guesses = [change(PASSWORD, "a third long one") for _ in range(6)]
    assert guesses == ["wrong_password"] * 5 + ["rate_limited"]
