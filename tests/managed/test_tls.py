"""One stack with TLS all round: nginx in front, Valkey behind, and webhooks out."""

import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx2
import pytest
from mcp import StdioServerParameters
from playwright.sync_api import expect

from tests.managed.servers import nginx, valkey_over_tls
from tests.support.certificates import write_certificate
from tests.support.receiver import Receiver
from tests.support.stack import TIEBREAK, Stack, eventually, free_port
from tests.support.team import PASSWORD

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def stack(tmp_path_factory, provider):
    folder, port = tmp_path_factory.mktemp("tls"), free_port()
    write_certificate(certificate := folder / "trusted.pem")
    public_url = f"https://127.0.0.1:{port}"
    with valkey_over_tls(certificate) as valkey:
        stack = Stack(folder, SSL_CERT_FILE=str(certificate))
        stack.public_url, stack.certificate, stack.valkey = public_url, certificate, valkey
        settings = {"TIEBREAK_PUBLIC_URL": public_url, "TIEBREAK_WEBHOOK_ALLOW": "127.0.0.1/32", "REDIS_URL": valkey}
        with nginx(port, certificate, stack.url), stack.running(**settings, **provider.variables_for(public_url)):
            stack.key = stack.new_key("Acme")
            yield stack


@pytest.fixture
def api(stack):
    with stack.client(stack.key, stack.public_url, verify=ssl.create_default_context(cafile=stack.certificate)) as api:
        api.put("/api/policies", json={"policy": "human_in_loop"}).raise_for_status()
        yield api


def hold(api, subject):
    """The reply to a write that now waits for a person."""
    write = {"agent": "bot", "workflow": subject}
    api.post("/api/memories", json=write | {"content": f"The {subject} is on Friday."}).raise_for_status()
    held = api.post("/api/memories", json=write | {"content": f"The {subject} is on Monday."})
    assert held.status_code == 409
    return held.json()


@pytest.mark.parametrize("way_in", ["password", "provider"])
def test_an_agent_waits_while_a_person_signs_in_and_reviews(stack, api, browser, provider, way_in):
    email, held = f"{way_in}@acme.example", hold(api, f"{way_in} audit")
    link = api.post("/api/invitations", json={"email": email, "role": "reviewer"}).json()["url"]
    with browser.new_context(ignore_https_errors=True) as context, ThreadPoolExecutor() as threads:
        page = context.new_page()
        if way_in == "password":
            page.goto(link)
            page.get_by_label("Choose a password").fill(PASSWORD)
            page.get_by_role("button", name="Continue").click()
            expect(page.get_by_role("link", name="Start reviewing")).to_be_visible()
            context.clear_cookies()
        page.goto(held["conflicts"][0]["review_url"])
        if way_in == "password":
            page.get_by_label("Email").fill(email)
            page.get_by_label("Password").fill(PASSWORD)
            page.get_by_role("button", name="Sign in").click()
        else:
            page.get_by_role("link", name="Continue with single sign-on").click()
            page.get_by_placeholder("sub").fill(provider.add("tls", email))
            page.get_by_role("button", name="Authorize").click()
        expect(page.get_by_role("button", name="Accept")).to_be_visible()

        waiting = threads.submit(api.get, f"/api/memories/{held['memory']['id']}", params={"wait": 30})
        assert api.get(f"/api/memories/{held['memory']['id']}", params={"wait": 1}).json()["status"] == "held"
        assert not waiting.done()
        page.get_by_role("button", name="Accept").click()
        assert waiting.result().json()["status"] == "active"
        assert [cookie["secure"] for cookie in context.cookies() if cookie["name"] == "sessionid"] == [True]


def test_remote_mcp(stack, connect):
    tools = connect(f"{stack.public_url}/mcp?agent=remote", headers={"Authorization": f"Bearer {stack.key}"})
    tools("remember", content="The kettle is in the cellar.")
    assert tools("recall", query="kettle")["results"][0]["content"] == "The kettle is in the cellar."


def test_the_command_line_from_another_machine(stack, tmp_path):
    elsewhere = Stack(tmp_path, TIEBREAK_URL=stack.public_url, TIEBREAK_API_KEY=stack.key)
    assert "certificate" in elsewhere.run("recall", "ladder").stderr
    trusting = {"SSL_CERT_FILE": str(stack.certificate)}
    (file := tmp_path / "notes.json").write_text('[{"content": "The ladder is in the shed."}' + " " * 2**21 + "]")
    assert (imported := elsewhere.run("import", str(file), **trusting)).returncode == 0, imported.stderr
    assert "in the shed" in elsewhere.run("recall", "ladder", **trusting).stdout


def test_commands_on_the_server_need_no_proxy(stack, connect):
    assert (stored := stack.run("remember", "The spade is in the van.")).returncode == 0, stored.stderr
    tools = connect(StdioServerParameters(command=TIEBREAK, args=["mcp", "--agent", "ada"], env=stack.environment))
    assert tools("recall", query="spade")["results"][0]["content"] == "The spade is in the van."


def test_webhooks_go_through_the_broker_and_only_to_a_trusted_receiver(stack, api, tmp_path):
    write_certificate(tmp_path / "unknown.pem")
    with ExitStack() as cleanup:

        def subscribe(certificate):
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(certificate)
            receiver = Receiver(tls)
            cleanup.callback(receiver.stop)
            webhook = api.post("/api/webhooks", json={"url": receiver.url, "events": ["memory.written"]}).json()
            return receiver, f"/api/webhooks/{webhook['id']}/deliveries"

        (trusted, _), (unknown, its_deliveries) = subscribe(stack.certificate), subscribe(tmp_path / "unknown.pem")
        api.post("/api/memories", json={"content": "The bell rings at noon.", "agent": "bot"}).raise_for_status()

        assert eventually(lambda: trusted.events) == ["memory.written"]
        eventually(lambda: "certificate" in api.get(its_deliveries).text)
        assert unknown.requests == []
    assert set(api.get("/readyz").json().values()) == {"ok"}


def test_a_broker_that_is_not_trusted_stops_the_start(stack, tmp_path):
    result = Stack(tmp_path).run("up", "--port", str(free_port()), REDIS_URL=stack.valkey)
    assert (result.returncode, "the certificate must be trusted" in result.stderr) == (1, True)


def test_a_body_in_chunks_is_read_up_to_a_limit(stack):
    with stack.client(stack.key) as direct:
        written = direct.post(
            "/api/memories", content=iter([b'{"content": "It came in', b' chunks.", "agent": "bot"}'])
        )
        assert written.json()["memory"]["content"] == "It came in chunks."
        refused = direct.post("/api/imports?filename=long.txt", content=iter([b"x" * 8 * 2**20, b"x"]))
        assert (refused.status_code, "Content-Length" in refused.json()["error"]) == (413, True)


@pytest.mark.parametrize(
    ("path", "headers", "status", "location"),
    [
        ("/healthz", {"Host": "10.1.2.3:8000"}, 200, None),
        ("/readyz", {"Host": "10.1.2.3:8000"}, 200, None),
        ("/api/memories", {"Host": "10.1.2.3:8000"}, 400, None),
        ("/api/memories", {}, 401, None),
        ("/api/memories", {"X-Forwarded-Proto": "http"}, 301, "https://127.0.0.1:{port}/api/memories"),
        ("/memories?q=tea", {}, 302, "{public_url}/memories?q=tea"),
    ],
)
def test_plain_http_serves_only_probes_and_local_programs(stack, path, headers, status, location):
    reply = httpx2.get(stack.url + path, headers=headers, trust_env=False)
    assert (reply.status_code, reply.headers.get("Location")) == (status, location and location.format(**vars(stack)))
