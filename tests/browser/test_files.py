from playwright.sync_api import expect

DROP = """() => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File(["dropped"], "report.csv"));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def test_a_user_uploads_renames_downloads_and_deletes(stage):
    content = bytes(range(256)) * 12_000
    page = stage.browser_of(stage.cast.owner)
    page.goto("/files")
    page.get_by_role("button", name="New folder").click()
    page.get_by_label("Name of the new folder").fill("Q1")
    page.get_by_role("button", name="Create").click()
    expect(page.get_by_role("heading", name="Q1")).to_be_visible()
    page.wait_for_load_state()  # The heading is there before the module that works the button.

    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Upload").click()
    chooser.value.set_files({"name": "report.csv", "mimeType": "text/csv", "buffer": content})
    with page.expect_download() as download:
        page.get_by_role("link", name="report.csv", exact=True).click()
    assert download.value.path().read_bytes() == content
    page.evaluate(DROP)
    expect(page.get_by_text("Uploaded report.csv as report (2).csv.")).to_be_visible()

    page.get_by_label("Rename or delete report (2).csv").click()
    page.get_by_label("Name", exact=True).fill("old.csv")
    page.get_by_role("button", name="Rename").click()
    page.get_by_label("Rename or delete report.csv").click()
    page.get_by_role("button", name="Delete").click()
    expect(page.locator(".files-list > li > a:not(.button)")).to_have_text(["old.csv"])
