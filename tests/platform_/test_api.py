from dataclasses import replace

import pytest

from signoff.accounts.models import ApiToken, Group
from signoff.accounts.tokens import create_token
from signoff.api import rates

ECHO = "/api/v1/echo"


def problem(response, status):
    assert response.status_code == status
    assert response["Content-Type"] == "application/problem+json"
    body = response.json()
    assert body["status"] == status
    assert body["title"]
    return body


@pytest.mark.both_databases
def test_a_token_acts_as_its_member(cast, api):
    assert api(cast.owner).get(ECHO).json() == {"user": "owner", "team": "acme"}
    assert api(cast.outsider).get(ECHO).json() == {"user": "outsider", "team": "globex"}


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", "Basic YTpi", "Bearer \x00\xff"])
def test_nobody_is_told_how_to_sign_in(api, header):
    response = api(None).get(ECHO, headers={"Authorization": header})
    problem(response, 401)
    assert response["WWW-Authenticate"].startswith("Bearer")


def test_the_bearer_header_may_be_typed_loosely(cast, api):
    header = f"bearer  {create_token(cast.owner)} "
    assert api(None).get(ECHO, headers={"Authorization": header}).status_code == 200


def test_a_token_is_stored_only_as_a_hash(cast):
    secret = create_token(cast.owner)
    assert secret[8:-4] not in repr(list(ApiToken.objects.values()))


def test_tokens_end_with_the_account_or_the_membership(cast, api):
    inactive, removed = api(cast.owner), api(cast.teammate)
    cast.owner.user.is_active = False
    cast.owner.user.save()
    cast.teammate.delete()
    problem(inactive.get(ECHO), 401)
    problem(removed.get(ECHO), 401)


def test_a_wrong_token_is_not_rescued_by_a_cookie(cast, signed_in):
    problem(signed_in(cast.owner).get(ECHO, headers={"Authorization": "Bearer wrong"}), 401)


def test_a_cookie_reads_freely_but_writes_only_with_the_csrf_token(cast, signed_in):
    client = signed_in(cast.owner, enforce_csrf_checks=True)
    assert client.get(ECHO).json()["user"] == "owner"
    post = {"data": {"title": "x"}, "content_type": "application/json"}
    assert problem(client.post(ECHO, **post), 403)["code"] == "csrf_failed"

    client.get("/accounts/tokens")
    headers = {"X-CSRFToken": client.cookies["csrftoken"].value}
    assert client.post(ECHO, **post, headers=headers).status_code == 200
    problem(client.post(ECHO, **post, headers={**headers, "Origin": "http://other.test"}), 403)
    assert "multipart" in problem(client.post(ECHO, {"title": "x"}, headers=headers), 400)["detail"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"title": ', "line 1 column 11"),
        (b'{"title": "\xff"}', "not UTF-8"),
        (b'{"title": NaN}', "not a finite number"),
        (b'{"title": ' + b"9" * 5000 + b"}", "not valid JSON"),
        (b"[" * 100_000, "64 levels"),
        (b"[]", "JSON object"),
        (b"null", "JSON object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_json_is_refused_with_its_cause(cast, api, body, cause):
    refusal = problem(api(cast.owner).post(ECHO, body), 400)
    assert refusal["code"] == "invalid_json"
    assert cause in refusal["detail"]


@pytest.mark.parametrize("content_type", ["application/json", "application/x-www-form-urlencoded"])
def test_json_is_read_as_people_really_send_it(cast, api, content_type):
    body = b'\xef\xbb\xbf{\r\n"title": "a\\u0000\\ud800\\ud83d\\ude00"}\r\n'
    response = api(cast.owner).post(ECHO, body, content_type=content_type)
    assert response.json() == {"title": "a\ufffd\ufffd😀", "urgent": False}


def test_an_empty_body_is_an_empty_object(cast, api):
    refusal = problem(api(cast.owner).post(ECHO, b""), 400)
    assert refusal["detail"] == "title: This field is required."


@pytest.mark.parametrize(
    ("fields", "field", "cause"),
    [
        ({"title": 5}, "title", "a string"),
        ({"title": None}, "title", "null"),
        ({"urgent": "yes"}, "urgent", "true or false"),
        ({"urgent": 1}, "urgent", "true or false"),
        ({"mode": "fast"}, "mode", "not a valid choice"),
        ({"mode": "x" * 10_000}, "mode", "xxx"),
        ({"tags": "a"}, "tags", "a list"),
        ({"tags": ["a", 1]}, "tags[1]", "a string"),
        ({"tags": ["a", ""]}, "tags[1]", "blank"),
        ({"lines": [{"count": True}]}, "lines[0].count", "a whole number"),
        ({"lines": [{"count": 1}, {"count": 0}]}, "lines[1].count", "greater than"),
        ({"lines": [{"cuont": 1}]}, "lines[0].cuont", 'Did you mean "count"?'),
        ({"Titel": "x"}, "Titel", 'Did you mean "title"?'),
        ({"zzz": "x"}, "zzz", "title, urgent, mode"),
    ],
)
def test_a_wrong_field_is_named(cast, api, fields, field, cause):
    refusal = problem(api(cast.owner).post(ECHO, {"title": "x", **fields}), 400)
    assert refusal["field"] == field
    assert cause in refusal["detail"]
    assert len(refusal["detail"]) < 400


def test_a_valid_body_comes_through_unchanged(cast, api):
    body = {"title": "x", "urgent": True, "lines": [{"count": 2}], "extra": {"b": [1], "a": None}}
    assert api(cast.owner).post(ECHO, body).json() == body


def test_a_body_beyond_the_limit_is_refused(cast, api, settings):
    body = b" " * (settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
    refusal = problem(api(cast.owner).post(ECHO, body), 413)
    assert "LIMIT_MESSAGE_BYTES" in refusal["detail"]
    assert refusal["title"] == "Content Too Large"  # Python 3.11 has an older name for it.


@pytest.mark.both_databases
@pytest.mark.parametrize(
    ("query", "pages"),
    [
        ("", ["dcba"]),
        ("?limit=2", ["dc", "ba"]),
        ("?limit=3&order=newest", ["abc", "d"]),
    ],
)
def test_next_links_walk_a_list_in_order_of_creation(cast, api, query, pages):
    for name in "dcba":
        Group.objects.create(team=cast.team, name=name)
    client, url, seen = api(cast.owner), f"/api/v1/groups{query}", []
    while url:
        page = client.get(url).json()
        seen.append("".join(row["name"] for row in page["results"]))
        url = page["next"]
    assert seen == pages
    assert api(cast.outsider).get("/api/v1/groups").json() == {"results": [], "next": None}


@pytest.mark.parametrize("query", ["limit=0", "limit=1001", "limit=x", "cursor=x", "order=up"])
def test_a_wrong_paging_parameter_is_named(cast, api, query):
    refusal = problem(api(cast.owner).get(f"/api/v1/groups?{query}"), 400)
    assert refusal["field"] == query.partition("=")[0]


@pytest.mark.parametrize("route", ["fail", "fail-async"])
@pytest.mark.parametrize(
    ("name", "status", "code"),
    [
        ("conflict", 409, "settled"),
        ("database", 503, "database_unavailable"),
        ("disk", 503, "disk_full"),
        ("bug", 500, "server_error"),
    ],
)
def test_whatever_a_view_raises_becomes_a_problem(cast, api, route, name, status, code):
    client = api(cast.owner)
    client.raise_request_exception = False
    response = client.get(f"/api/v1/{route}/{name}")
    body = problem(response, status)
    assert body["code"] == code
    assert body["retryable"] == (status == 503) == ("Retry-After" in response)
    assert "internal detail" not in body["detail"]


def test_the_frameworks_own_errors_are_problems(cast, api):
    assert (
        problem(api(cast.owner).get("/api/v1/fail/framework"), 403)["code"] == "permission_denied"
    )


@pytest.mark.parametrize("path", ["/api", "/api/v2/echo", "/api/v1/nothing", "/api/v1/echo/"])
def test_an_unknown_route_is_a_problem(cast, api, path):
    problem(api(cast.owner).get(path), 404)
    problem(api(cast.owner).post(path, {}), 404)


@pytest.mark.parametrize("path", ["/api/v1/groups", "/api/v1/fail-async/bug"])
def test_a_wrong_method_is_a_problem_that_lists_the_right_ones(cast, api, path):
    response = api(cast.owner).delete(path)
    assert "GET" in problem(response, 405)["detail"]
    assert "GET" in response["Allow"]


def test_the_answer_is_json_whatever_the_caller_accepts(cast, api):
    assert api(cast.owner).get(ECHO, headers={"Accept": "text/html"}).json()["user"] == "owner"


def test_each_token_has_its_own_rate_for_each_minute(cast, api, signed_in, settings, monkeypatch):
    settings.LIMITS = replace(settings.LIMITS, requests_per_minute=3)
    monkeypatch.setattr(rates.time, "time", lambda: 6045.0)
    client = api(cast.owner)
    assert [client.get(ECHO).status_code for _ in range(3)] == [200] * 3
    response = client.get(ECHO)
    assert "3 requests a minute" in problem(response, 429)["detail"]
    assert response["Retry-After"] == "15"
    assert api(cast.owner).get(ECHO).status_code == 200

    browsers = [signed_in(cast.owner) for _ in range(2)]
    assert [each.get(ECHO).status_code for each in browsers * 2] == [200, 200, 200, 429]

    monkeypatch.setattr(rates.time, "time", lambda: 6060.0)
    assert client.get(ECHO)["RateLimit-Remaining"] == "2"
