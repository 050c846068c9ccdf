"""Real deliveries over TLS, to a receiver whose certificate comes from a private authority."""

import ssl

import pytest
import standardwebhooks

from tests.support.certificates import Authority, write_certificate
from tests.support.receiver import deliver_due
from webhooks import transport


@pytest.fixture
def authority(tmp_path, monkeypatch):
    """Trusted as an operator would have it trusted, in a process that has just started."""
    authority = Authority(tmp_path / "ours.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.path))
    monkeypatch.setattr(transport, "_tls_context", transport._tls_context.__wrapped__)
    return authority


@pytest.fixture
def deliver_to(api, subscribe, start_receiver, authority, tmp_path):
    def deliver_to(host="127.0.0.1", **certificate):
        write_certificate(tmp_path / "receiver.pem", **{"authority": authority, **certificate})
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(tmp_path / "receiver.pem")
        receiver = start_receiver(tls=tls)
        webhook = subscribe("written", url=f"https://{host}:{receiver.port}/hook")
        api.write("the office is open")
        deliver_due()
        [delivery] = api.list(f"webhooks/{webhook['id']}/deliveries")
        return webhook, receiver.requests, delivery

    return deliver_to


def assert_refused(outcome, reason):
    _, requests, delivery = outcome
    assert (requests, delivery["status"]) == ([], "pending")
    assert reason in delivery["attempts"][0]["error"]


def test_an_event_arrives_signed(deliver_to):
    webhook, [request], delivery = deliver_to()
    event = standardwebhooks.Webhook(webhook["secret"]).verify(request.body, dict(request.headers))
    assert (event["event"], delivery["status"]) == ("memory.written", "delivered")


@pytest.mark.parametrize(
    ("flaw", "reason"),
    [
        ({"authority": None}, "certificate is not from a trusted authority"),
        ({"days_left": -1}, "certificate has expired."),
        ({"days_left": 3}, "certificate is not valid yet."),
        ({"address": "127.0.0.2"}, "certificate names another host."),
        ({"host": "localhost"}, "certificate names another host."),
    ],
)
def test_a_flawed_certificate_gets_nothing_and_the_log_says_why(deliver_to, flaw, reason):
    assert_refused(deliver_to(**flaw), reason)


def test_another_authority_is_not_trusted(deliver_to, tmp_path):
    assert_refused(deliver_to(authority=Authority(tmp_path / "theirs.pem")), "add one to SSL_CERT_FILE")


def test_a_missing_file_of_authorities_is_named(deliver_to, authority):
    authority.path.unlink()
    assert_refused(deliver_to(), "SSL_CERT_FILE must name a readable file")
