"""Playwright on the system's Chromium."""

import asyncio
import re
from contextlib import contextmanager

import pytest

from tests.rig.servers import MissingProgram, find_program, or_skip

TIMEOUT_MILLISECONDS = 20_000
# Each new window would load parts of Chromium's own toolbar as pages, which costs more than a test.
_TOOLBAR = """
    InitialWebUI PreloadTopChromeWebUI SpareRendererForSitePerProcess WebUIOmniboxAimPopup
    WebUIOmniboxFullPopup WebUIOmniboxPopup WebUIReloadButton
"""
# Chromium reads only the last list that it is given, so ours repeats Playwright's.
_OFF_IN_PLAYWRIGHT = """
    AimEnabled AvoidCorsURLLoaderRestartOnRedirect AvoidUnnecessaryBeforeUnloadCheckSync
    DestroyProfileOnBrowserClose HttpsFirstBalancedModeAutoEnable HttpsUpgrades LensOverlay
    MediaRouter NetworkTimeServiceQuerying OptimizationHints PaintHolding PreconnectToSearch
    SuppressFullscreenFromUnfocusedView ThirdPartyStoragePartitioning
"""
_FEATURES_OFF = ",".join((_TOOLBAR + _OFF_IN_PLAYWRIGHT).split())
_FEWER_PROCESSES = [
    "--disable-gpu",
    "--in-process-gpu",
    "--disable-site-isolation-trials",
    "--enable-features=NetworkServiceInProcess2",
]
_ARGUMENTS = [
    *_FEWER_PROCESSES,
    f"--disable-features=RenderDocument,{_FEATURES_OFF}",
    "--font-render-hinting=none",  # Hinting spaces the letters of a screenshot unevenly.
]
_LOOP = pytest.StashKey[asyncio.AbstractEventLoop]()


@pytest.fixture(scope="session")
def browser(pytestconfig):
    from playwright.sync_api import expect, sync_playwright

    chromium = or_skip(find_chromium)
    expect.set_options(timeout=TIMEOUT_MILLISECONDS)
    playwright = sync_playwright().start()
    loop = pytestconfig.stash[_LOOP] = asyncio.get_running_loop()
    with _running(loop):
        browser = launch(playwright, chromium)
    yield browser
    with _running(loop):
        browser.close()
        playwright.stop()


def find_chromium():
    """The build without a window takes a fifth less CPU."""
    try:
        return find_program("chromium-headless-shell", "chromium-headless-shell")
    except MissingProgram:
        return find_program("chromium", "chromium")


def launch(playwright, chromium):
    return playwright.chromium.launch(executable_path=chromium, args=_ARGUMENTS)


@pytest.fixture(autouse=True)
def _playwright_loop(request):
    """Playwright marks its loop as running in this thread. Only its own tests may see that."""
    if "browser" not in request.fixturenames:
        yield
        return
    with _running(request.config.stash[_LOOP]), pytest.MonkeyPatch.context() as patch:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        yield


@contextmanager
def _running(loop):
    asyncio._set_running_loop(loop)
    try:
        yield
    finally:
        asyncio._set_running_loop(None)


@pytest.fixture
def new_page(browser):
    """Open a page with cookies of its own. A console error or an exception fails the test.

    ``new_page(site, account)`` signs in first. ``expected_errors`` holds regular expressions for
    errors that the test provokes, and other options go to Playwright's ``new_context``.
    """
    contexts, errors = [], []

    def open_page(site=None, account=None, *, expected_errors=(), **options):
        def note(text):
            if not any(re.search(pattern, text) for pattern in expected_errors):
                errors.append(text)

        def note_console(message):
            if message.type == "error":
                note(f"{message.text} ({message.location['url']})")

        context = browser.new_context(base_url=site and site.url, **options)
        contexts.append(context)
        context.set_default_timeout(TIMEOUT_MILLISECONDS)
        context.on("console", note_console)
        context.on("weberror", lambda error: note(error.error.stack or error.error.message))
        page = context.new_page()
        if account:
            sign_in(page, account)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not errors, "The browser reported errors:\n" + "\n".join(errors)


def sign_in(page, account):
    """Post the form without drawing it, to save time."""
    path = "/accounts/login"
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page.request.get(path).text())[1]
    form = {"login": account.name, "password": account.password, "csrfmiddlewaretoken": token}
    answer = page.request.post(path, form=form, max_redirects=0)
    assert answer.status == 302, answer.text()
    page.goto(answer.headers["location"])
