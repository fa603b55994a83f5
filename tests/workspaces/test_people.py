"""The files API, and the pages."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import MULTIPART_CONTENT

from signoff.accounts.models import Group
from signoff.audit.models import Entry
from tests.teamfile.files import apply
from tests.web.reading import Html

FILES = "/api/v1/files"
FOLDERS = """
team: acme
groups: [finance]
folders:
  - {name: books, writers: finance, everyone: read}
  - {name: pay, readers: finance}
"""


def upload(client, query, name="a.html", content=b"<script>"):
    form = {"file": SimpleUploadedFile(name, content)}
    return client.post(f"{FILES}?{query}", form, content_type=MULTIPART_CONTENT)


def listed(client, path=""):
    return [entry["name"] for entry in client.get(FILES, {"path": path}).json()["results"]]


def test_a_user_manages_their_own_files_and_nobody_elses(cast, api, limit):
    limit(upload_bytes=20_000, workspace_bytes=30_000)
    owner = api(cast.owner)
    assert owner.post(f"{FILES}/folders", {"path": "in"}).status_code == 201
    assert [upload(owner, "path=in").json()["name"] for _ in "12"] == ["a.html", "a (2).html"]
    assert upload(owner, "path=in&replace=true", content=b"<svg>").json()["size"] == 5
    assert upload(owner, "", content=bytes(20_001)).json()["code"] == "body_too_large"
    assert upload(owner, "", content=bytes(20_000)).json()["code"] == "quota_exceeded"
    assert owner.post(FILES, {}).json()["code"] == "no_file"
    page = owner.get(FILES, {"path": "in", "limit": 1}).json()
    assert page["quota"] == {"used_bytes": 4 * 4096, "limit_bytes": 30_000}
    assert owner.get(page["next"]).json()["results"][0]["path"] == "in/a.html"

    def move(to):
        return owner.post(f"{FILES}/move", {"path": "in/a.html", "to": to}).status_code

    assert [move(to) for to in ("in/a (2).html", "../b", "no/b", "é.svg")] == [409, 400, 404, 200]
    download = owner.get(f"{FILES}/content", {"path": "é.svg"})
    assert download.getvalue() == b"<svg>"
    assert download["Content-Type"] == "application/octet-stream"
    assert download["Content-Disposition"] == "attachment; filename*=utf-8''%C3%A9.svg"
    assert download["Content-Security-Policy"].startswith("sandbox;")

    others = (cast.admin, cast.outsider, cast.auditor, None)
    tries = [api(other).get(f"{FILES}/content", {"path": "é.svg"}) for other in others]
    assert [response.status_code for response in tries] == [404, 404, 403, 401]
    assert owner.delete(f"{FILES}?path=in").status_code == 204
    assert listed(owner) == ["é.svg"]
    assert not Entry.objects.filter(type__startswith="file.")


def test_a_team_folder_opens_to_its_groups_and_outlives_its_removal(cast, api):
    apply(FOLDERS)
    cast.owner.groups.add(Group.objects.get(name="finance"))
    owner, admin = api(cast.owner), api(cast.admin)

    assert (listed(owner, "shared"), listed(admin, "shared")) == (["books", "pay"], ["books"])
    assert listed(api(cast.outsider), "shared") == []
    tries = [(c, f"path=shared/{name}") for c in (owner, admin) for name in ("books", "pay")]
    assert [upload(*each).status_code for each in tries] == [201, 403, 403, 404]
    assert admin.delete(f"{FILES}?path=shared/books/a.html").status_code == 403
    assert Entry.objects.get(type="file.uploaded").actor_name == "owner"

    apply("team: acme", prune=True)
    assert listed(owner, "shared") == []
    assert "Its files are back" in str(apply(FOLDERS).warnings)
    assert listed(admin, "shared/books") == ["a.html"]


def test_names_stay_text_on_the_pages(cast, api, signed_in):
    browser, name = signed_in(cast.owner), '<i>"&?#%'
    assert browser.post("/files/new-folder", {"name": "a/b"}).status_code == 400
    inside = browser.post("/files/new-folder", {"name": name}).url

    for url in ("/files", inside, inside.replace("?", "/details?")):
        page = browser.get(url).text
        assert "&lt;i&gt;&quot;&amp;?#%" in page
        assert "<i>" not in page
        # A button may be pressed before htmx has loaded.
        for form in (each for _, each in Html(page).elements if "hx-post" in each):
            assert (form["method"], form["action"]) == ("post", form["hx-post"])
    assert browser.post("/files/new-folder", {"name": "shared"}).status_code == 400
    assert browser.get("/files?path=shared").status_code == 200
    assert signed_in(cast.teammate).get(inside).status_code == 404
    assert signed_in(None).get(inside).status_code == 302
