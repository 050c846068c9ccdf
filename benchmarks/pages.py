"""Signs in to a benchmark's dashboard, and times decisions in a real browser."""

import re
import shutil

import httpx2
from playwright.sync_api import sync_playwright

from benchmarks.harness import Installation, Timings

# From the key press to the first frame that shows the next conflict.
DECIDE = """() => new Promise((resolve) => {
    const started = performance.now();
    const shown = () => requestAnimationFrame(() => resolve(performance.now() - started));
    document.addEventListener("htmx:afterSettle", shown, {once: true});
    document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "2", bubbles: true}));
})"""


def signed_in(stack: Installation, key: str, name: str) -> httpx2.Client:
    invitation = stack.client(key).post("/api/invitations", json={"email": f"{name}@example.com", "role": "reviewer"})
    browser = httpx2.Client(base_url=stack.url, timeout=120, trust_env=False, follow_redirects=True)
    link = invitation.json()["url"]
    (token,) = re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(link).text)
    browser.post(link, data={"csrfmiddlewaretoken": token, "password": "a benchmark's password"}).raise_for_status()
    return browser


def decision_to_next(stack: Installation, session: httpx2.Client, count: int) -> Timings:
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        context = chromium.new_context()
        context.add_cookies([{"name": "sessionid", "value": session.cookies["sessionid"], "url": stack.url}])
        page = context.new_page()
        page.goto(f"{stack.url}/conflicts/start")
        milliseconds, titles = [], set()
        for _ in range(count):
            milliseconds.append(page.evaluate(DECIDE))
            titles.add(page.title())
            page.wait_for_timeout(30)
    if len(titles) != count:
        raise RuntimeError("A decision did not lead to another conflict.")
    return Timings(milliseconds[5:])
