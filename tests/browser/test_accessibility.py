import pytest
from axe_playwright_python.base import AXE_SCRIPT

from tests.gallery.scene import Scene
from tests.gallery.walk import walk

_AUDIT = """async options => (await axe.run({resultTypes: ["violations"], ...options})).violations
    .filter(violation => ["serious", "critical"].includes(violation.impact))
    .map(violation => `${violation.id}: ${violation.nodes[0].html.slice(0, 200)}`)"""
# Forms, questions before a deletion, and lists that share their template with another.
_MINOR = (
    "settings-(?!(rules|rules-edit|members|usage)$).*|accounts-(?!profile$).*"
    "|.*-one-(?!timeline).*|.*-(new|upload)|(admin|reference-objects|triggers).*"
    "|notifications|files-details|inbox-settled|(memory|skills)-one|reference-events"
    "|chat-(small-refund|fork|label|schedule)|webhook-log|retention|erase-member"
    "|chat-(failure|email)|schedules-.*|reference-routes.*"
)
_OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


def faults_of(page):
    """By every rule in the light theme. Then, on a phone in the dark, by what differs there."""
    page.evaluate(AXE_SCRIPT)
    faults = page.evaluate(_AUDIT, {})
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    faults += page.evaluate(_AUDIT, {"runOnly": ["color-contrast", "scrollable-region-focusable"]})
    faults += ["It is wider than a phone."] * (page.evaluate(_OVERFLOW) > 0)
    page.set_viewport_size({"width": 1280, "height": 800})
    page.emulate_media(color_scheme="light")
    return faults


@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    "skip", [_MINOR, pytest.param("$^", marks=pytest.mark.thorough)], ids=["main", "all"]
)
def test_no_page_has_a_serious_fault(site, server, new_page, skip):
    scene = Scene(site, server)
    scene.fill()
    visitor = new_page(scene.site, reduced_motion="reduce")
    visitor.goto("/accounts/login")
    page = new_page(scene.site, scene.accounts["ada"], reduced_motion="reduce")

    pages = walk(page, {"home": "/", **scene.highlights}, skip=skip)
    found = {name: faults_of(page) for name in pages}
    found["sign-in"] = faults_of(visitor)

    assert {name: faults for name, faults in found.items() if faults} == {}
    assert {"inbox", "audit", "settings-rules-edit", "chat-report"} <= set(found)
    visitor.evaluate("document.querySelector('main').append(document.createElement('button'))")
    assert faults_of(visitor)[0].startswith("button-name")
