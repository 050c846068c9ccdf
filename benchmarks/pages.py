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


def decision_to_next(sessions: list[tuple[Installation, httpx2.Client]], count: int) -> list[Timings]:
    """Each installation has a window of its own, and they decide in turn."""
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        windows = [chromium.new_page() for _ in sessions]
        for window, (stack, session) in zip(windows, sessions, strict=True):
            window.context.add_cookies([{"name": "sessionid", "value": session.cookies["sessionid"], "url": stack.url}])
            window.goto(f"{stack.url}/conflicts/start")
        shown: list[dict[str, float]] = [{} for _ in sessions]
        for _ in range(count):
            for window, milliseconds in zip(windows, shown, strict=True):
                taken = window.evaluate(DECIDE)
                milliseconds[window.title()] = taken
                window.wait_for_timeout(100)
    if any(len(milliseconds) != count for milliseconds in shown):
        raise RuntimeError("A decision did not lead to another conflict.")
    return [Timings(list(milliseconds.values())[5:]) for milliseconds in shown]
