import time
from contextlib import suppress

import pytest

from webhooks import transport


def post(url):
    return transport.post(url, b"{}", {})


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])
def test_a_private_address_is_refused_however_it_is_spelled(receiver, settings, host):
    settings.WEBHOOK_ALLOW = []
    assert "TIEBREAK_WEBHOOK_ALLOW" in post(f"http://{host}:{receiver.port}/").error
    assert receiver.requests == []


def test_a_malformed_allow_list_is_named_and_allows_nothing(receiver, settings):
    settings.WEBHOOK_ALLOW = ["yes please"]
    assert "must list networks" in post(receiver.url).error
    assert receiver.requests == []


def test_the_request_keeps_the_urls_host_path_query_and_credentials(receiver):
    assert post(f"http://ann:s%40fe@localhost:{receiver.port}/é?a=1#x").error == ""
    [request] = receiver.requests
    assert request.path == "/%C3%A9?a=1"
    assert request.headers.get_all("Host") == [f"localhost:{receiver.port}"]
    assert request.headers["Authorization"] == "Basic YW5uOnNAZmU="


def test_a_redirect_is_a_failure_and_is_not_followed(receiver, start_receiver):
    elsewhere = start_receiver()
    receiver.answers(307, headers={"Location": elsewhere.url})
    assert post(receiver.url).error == "The receiver answered 307, and redirects are not followed."
    assert elsewhere.requests == []


def test_a_reply_that_drips_for_ever_is_cut_off(receiver, monkeypatch):
    def drip(handler, request):
        with suppress(OSError):
            handler.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while True:
                handler.wfile.write(b"a")
                time.sleep(0.02)

    monkeypatch.setattr(transport, "TIMEOUT_SECONDS", 0.3)
    receiver.respond = drip
    assert post(receiver.url).error == "No answer within 0.3 seconds."


def test_only_the_start_of_an_endless_reply_is_read(receiver):
    def flood(handler, request):
        with suppress(OSError):
            handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            while True:
                handler.wfile.write(b"x" * 65536)

    receiver.respond = flood
    assert post(receiver.url) == transport.Reply(200, "x" * transport.MAX_REPLY_BYTES)


@pytest.mark.parametrize(
    ("answer", "error"),
    [(b"220 mail ready\r\n", "The answer was not HTTP."), (b"", "The connection failed: it closed without an answer.")],
)
def test_a_listener_that_does_not_speak_http_is_a_plain_failure(receiver, answer, error):
    receiver.respond = lambda handler, request: handler.wfile.write(answer)
    assert post(receiver.url).error == error
