"""Take the README's screenshots or, with a folder, those of every page in every look."""

import argparse
import re
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.gallery.scene import Scene
from tests.gallery.walk import walk
from tests.rig.browser import find_chromium, launch, sign_in
from tests.rig.site import Site
from tests.scripted import ScriptedServer

IMAGES = Path(__file__).parents[2] / "docs/images"
SIZES = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 390, "height": 800}}


def main():
    parser = argparse.ArgumentParser("scripts/screenshots", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--only", default="", metavar="REGEX", help="the names of the pages")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, ScriptedServer() as server, sync_playwright() as p:
        site, browser = Site(home), launch(p, find_chromium())
        try:
            scene = Scene(site.start(), server)
            if options.folder:
                take_all(browser, scene, options.folder, options.only)
            else:
                take_for_readme(browser, scene)
        finally:
            site.kill()


def take_all(browser, scene, folder, only):
    page = browser.new_page(base_url=scene.site.url)
    page.goto("/accounts/login")
    _take_looks(page, folder / "empty-sign-in")
    sign_in(page, scene.accounts["ada"])
    for state in ("empty", "full"):
        if state == "full":
            scene.fill()
        for name in walk(page, {"home": "/", **scene.highlights}):
            if re.search(only, f"{state}-{name}"):
                _take_looks(page, folder / f"{state}-{name}")


def take_for_readme(browser, scene):
    scene.fill()
    for name, member, address, height in [
        ("chat", "mia", f"/sessions/{scene.refund['session']}", 920),
        ("inbox", "ada", f"/inbox/{scene.refund['approval']}", 560),
    ]:
        page = browser.new_page(
            base_url=scene.site.url,
            viewport={"width": 1280, "height": height},
            device_scale_factor=1.5,
        )
        sign_in(page, scene.accounts[member])
        page.goto(address)
        page.screenshot(path=IMAGES / f"{name}.png", animations="disabled")


def _take_looks(page, stem):
    for size, viewport in SIZES.items():
        page.set_viewport_size(viewport)
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            if "/admin/" in page.url:
                page.reload()  # It reads the theme only as it loads.
            page.screenshot(path=f"{stem}.{size}.{theme}.png", animations="disabled")
    page.set_viewport_size(SIZES["desktop"])


main()
