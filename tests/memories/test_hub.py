from hashlib import sha256

import pytest

from conflicts.judges.local.adapter import SHIPPED_ADAPTERS, Adapter
from memories.embedder import load_embedder
from memories.hub import PINS, ModelUnavailable, Pin, model_file

MODEL, FILE, WEIGHTS = "acme/tiny", "model.safetensors", b"the weights"


@pytest.fixture
def pin(monkeypatch):
    return lambda revision: monkeypatch.setitem(PINS, MODEL, Pin(revision, {FILE: sha256(WEIGHTS).hexdigest()}))


def test_a_new_machine_gets_the_pinned_revision_and_asks_only_once(hub, pin):
    pin(hub.publish({FILE: WEIGHTS}))
    hub.publish({FILE: b"retrained"})
    assert model_file(MODEL, FILE).read_bytes() == WEIGHTS
    hub.requests.clear()
    assert (model_file(MODEL, FILE).read_bytes(), hub.requests) == (WEIGHTS, [])


@pytest.mark.parametrize(("on_main", "downloads"), [(WEIGHTS, False), (b"retrained", True)])
def test_an_earlier_download_of_the_main_branch_is_used_if_it_is_the_same_file(hub, pin, on_main, downloads):
    revision = hub.publish({FILE: WEIGHTS})
    hub.publish({FILE: on_main})
    model_file(MODEL, FILE)
    hub.requests.clear()
    pin(revision)
    assert (model_file(MODEL, FILE).read_bytes(), bool(hub.requests)) == (WEIGHTS, downloads)


def test_a_download_with_another_checksum_is_refused(hub, pin):
    pin(hub.publish({FILE: b"retrained"}))
    with pytest.raises(ModelUnavailable, match=f"its SHA-256 should be {sha256(WEIGHTS).hexdigest()}"):
        model_file(MODEL, FILE)


def test_deleting_the_damaged_file_that_the_error_names_mends_the_cache(hub, pin):
    pin(hub.publish({FILE: WEIGHTS}))
    stored = model_file(MODEL, FILE).resolve()
    stored.chmod(0o600)
    stored.write_bytes(b"damaged")
    with pytest.raises(ModelUnavailable, match=f"^{stored} is not .* Delete it"):
        model_file(MODEL, FILE)
    stored.unlink()
    assert model_file(MODEL, FILE).read_bytes() == WEIGHTS


def test_a_folder_that_is_not_there_is_a_plain_error(hub, tmp_path):
    with pytest.raises(ModelUnavailable, match="Check the model's name"):
        model_file(str(tmp_path / "typo"), FILE)


def test_the_default_models_are_pinned_and_stored_vectors_keep_their_name(settings):
    bases = {Adapter(SHIPPED_ADAPTERS, role).base_model for role in ("reader", "screener")}
    assert set(PINS) == {settings.EMBEDDING_MODEL, *bases}
    assert load_embedder(settings.EMBEDDING_MODEL).name == "all-MiniLM-L6-v2@759c3cd2"
