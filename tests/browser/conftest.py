import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

# A headless browser has no use for a GPU process or for its background traffic.
QUIET = [
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
# Nor for an address bar, which each context would render as two more pages, or for new frames on every navigation.
NEEDLESS = ["WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "SpareRendererForSitePerProcess", "RenderDocument"]
# Chromium heeds only the last list that it is given, so this repeats what matters here of Playwright's.
NEEDLESS += ["AimEnabled", "DestroyProfileOnBrowserClose", "HttpsUpgrades", "LensOverlay", "MediaRouter"]
NEEDLESS += ["NetworkTimeServiceQuerying", "OptimizationHints", "PaintHolding", "PreconnectToSearch"]


@pytest.fixture(scope="package")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not path:
        pytest.skip("Browser tests need Chromium on PATH.")
    expect.set_options(timeout=20_000)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright's event loop makes Django think that the tests are asynchronous.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        yield playwright.chromium.launch(
            executable_path=path, args=[*QUIET, f"--disable-features={','.join(NEEDLESS)}"]
        )


@pytest.fixture
def open_page(browser, site, team):
    """Opens a page as a member, or as a stranger for role=None. A script or CSP error fails the test."""
    contexts, errors = [], []

    def log(message):
        # Chromium logs every 4xx reply and dropped request, which tests provoke on purpose.
        provoked = "Failed to load resource" in message.text and "/static/" not in message.location["url"]
        if message.type == "error" and not provoked and not message.text.startswith("htmx:"):
            errors.append(message.text)

    def open_page(path, role="admin", name=None, **options):
        context = browser.new_context(**{"base_url": site, "viewport": {"width": 1440, "height": 900}, **options})
        contexts.append(context)
        if role:
            session = team.client(role, name).cookies["sessionid"].value
            context.add_cookies([{"name": "sessionid", "value": session, "url": site}])
        page = context.new_page()
        page.on("console", log)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto(path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []
