import pytest


@pytest.mark.parametrize(
    ("path", "status", "text"),
    [
        ("/fail/conflict", 409, "It is &lt;b&gt;settled"),
        ("/fail/database", 503, "database is unreachable"),
        ("/fail/bug", 500, "Something went wrong"),
        ("/nothing", 404, "no such address"),
        ("/accounts/team", 405, "only POST"),
    ],
)
def test_an_error_is_a_page_with_its_status(cast, signed_in, path, status, text):
    response = signed_in(cast.owner, raise_request_exception=False).get(path)
    assert response.status_code == status
    assert response["Content-Type"].startswith("text/html")
    assert text in response.text


@pytest.mark.parametrize("path", ["/accounts/login", "/nothing", "/api/v1/echo"])
def test_every_response_forbids_inline_and_foreign_code(database, client, path):
    policy = client.get(path)["Content-Security-Policy"]
    assert "default-src 'self';" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy


def test_a_form_from_elsewhere_is_refused(cast, signed_in):
    response = signed_in(cast.owner, enforce_csrf_checks=True).post("/accounts/tokens")
    assert response.status_code == 403
    assert "Reload the page" in response.text
    assert not cast.owner.tokens.exists()


@pytest.mark.parametrize("path", ["/accounts/login", "/api/v1/echo"])
def test_a_foreign_host_name_is_refused_with_the_remedy(client, path):
    response = client.get(path, headers={"Host": "other.test"})
    assert response.status_code == 400
    assert "other.test" in response.text
    assert "SIGNOFF_PUBLIC_URL" in response.text


def test_the_health_check_needs_no_token_host_name_or_database(client):
    assert client.get("/healthz", headers={"Host": "other.test"}).json() == {"status": "ok"}


def test_htmx_is_sent_to_sign_in_as_a_whole_page(database, client):
    headers = {"HX-Request": "true", "HX-Current-URL": "http://testserver/inbox"}
    assert client.get("/", headers=headers)["HX-Redirect"] == "/accounts/login?next=/inbox"
