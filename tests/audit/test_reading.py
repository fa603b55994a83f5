"""The trail's page and API."""

from datetime import UTC, datetime

import pytest

from signoff.audit import trail, urls, views
from signoff.audit.signing import public_key
from signoff.audit.verifying import read_head
from signoff.db import threads
from signoff.ids import new_id
from tests.audit.reading import check
from tests.web.reading import count_queries, read

pytestmark = pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume")


@pytest.fixture(autouse=True)
def _close_threads(database):
    yield
    threads.close_pools()


def test_only_admins_and_auditors_read_it_and_only_their_own_teams(cast, signed_in, api):
    paths = [f"/{route.pattern}" for route in urls.urlpatterns]
    for who, status in [("admin", 200), ("auditor", 200), ("outsider", 200), ("owner", 403)]:
        client, other = signed_in(getattr(cast, who)), "acme" if who == "outsider" else "globex"
        for path in paths:
            response = client.get(path)
            assert response.status_code == status, (who, path)
            assert other.encode() not in b"".join(response)
            assert {client.post(path).status_code, client.delete(path).status_code} == {405}
        assert ('href="/audit"' in client.get("/settings").text) == (status == 200)
    assert [signed_in(None).get(path).status_code for path in paths] == [302, 401, 401, 401]

    client = api(cast.auditor)
    download = client.get("/api/v1/audit/export")
    assert download["Content-Disposition"].startswith('attachment; filename="audit-acme-')
    head = read_head(1, client.get("/api/v1/audit/head").json())["head"]
    assert check(b"".join(download), key=public_key(), earlier=head).head["hash"] == head["hash"]


def test_filters_and_pages(cast, api, signed_in, monkeypatch):
    call = new_id()
    for day, type, member in [
        (1, "a.one", cast.owner),
        (2, "a.two", cast.admin),
        (3, "ab.c", None),
    ]:
        at, actor = datetime(2020, 1, day, 12, tzinfo=UTC), member and member.user
        subject = call if day > 1 else None
        trail.append(trail.statements(cast.team.id, type, {}, actor=actor, subject=subject, at=at))
    client, browser = api(cast.auditor), signed_in(cast.auditor)
    for query, types in {
        "type=a": ["a.one", "a.two"],
        "type=A.*&order=newest": ["a.two", "a.one"],
        "type=a.two": ["a.two"],
        "type=%00": [],
        "actor=+Owner": ["a.one"],
        f"subject={call}": ["a.two", "ab.c"],
        "since=2020-01-02&until=2020-01-02": ["a.two"],
        "until=2020-01-02T13:00:00+02:00": ["a.one"],
        "since=2020-01-02 12:00:01&until=2020-01-04t00:00z": ["ab.c"],
    }.items():
        found = client.get(f"/api/v1/audit?{query}").json()["results"]
        assert [entry["type"] for entry in found] == types, query
    following = client.get("/api/v1/audit?type=a&limit=1").json()["next"]
    assert [entry["type"] for entry in client.get(following).json()["results"]] == ["a.two"]
    assert b"".join(client.get("/api/v1/audit/export?format=csv&type=a")).count(b"\n") == 3
    for path, field in {
        "audit?subject=7": "subject",
        "audit?since=01/02/2020": "since",
        "audit?until=9999-12-31T23:00-05:00": "until",
        "audit/export?format=xml": "format",
        "audit/export?type=a": "type",
    }.items():
        response = client.get(f"/api/v1/{path}")
        assert (response.status_code, response.json()["field"]) == (400, field)

    assert count_queries(browser, "/audit") == count_queries(browser, "/audit?type=a.one")
    monkeypatch.setattr(views, "PAGE_ENTRIES", 1)
    first = read(browser, "/audit?type=a")
    (older,) = [link for link in first.values("href") if "before=" in link]
    assert [id for id in first.values("id") if id.startswith("entry-")] == ["entry-7"]
    assert "entry-6" in read(browser, f"/audit{older}").values("id")
    assert "No entries" in read(browser, "/audit?actor=nobody").text
    assert [browser.get(f"/audit?{bad}").status_code for bad in ("since=x", "before=x")] == [
        400
    ] * 2


def test_what_people_wrote_stays_text(cast, signed_in):
    name = "<i>x</i>{who}\u202e"
    trail.record(cast.team.id, "config.created", {"kind": "rule", "name": name, name: [name]})
    page = read(signed_in(cast.admin), "/audit")
    assert "The operator created the rule <i>x</i>{who}U+202E" in page.text
    assert "i" not in page.tags
