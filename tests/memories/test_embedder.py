"""Models other than the default: tiny real graphs, downloaded from a hub on loopback."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers

from memories.embedder import GRAPH, POOLING_CONFIG, Embedder
from memories.hub import ModelUnavailable

MODEL = "acme/tiny"
WORDS = ["[PAD]", "red", "green", "blue"]
WORD_VECTORS, POSITION_VECTORS = np.random.default_rng(0).normal(size=(2, len(WORDS), 128)).astype(np.float32)
RED, GREEN, BLUE = WORD_VECTORS[1:]
TEXTS = ["blue green", "red green blue"]


@pytest.fixture
def publish(hub, tmp_path):
    def publish(*, second_input=None, pooled=False, declares=None, **saving):
        """A token's vector is its word's, plus that of its value in `second_input`."""
        nodes = [helper.make_node("Gather", ["words", "input_ids"], ["tokens"])]
        weights = [numpy_helper.from_array(WORD_VECTORS, "words")]
        if second_input:
            weights.append(numpy_helper.from_array(POSITION_VECTORS, "positions"))
            nodes.append(helper.make_node("Gather", ["positions", second_input], ["places"]))
            nodes.append(helper.make_node("Add", ["tokens", "places"], ["placed"]))
        if pooled:
            nodes.append(helper.make_node("Constant", [], ["second"], value_int=1))
            nodes.append(helper.make_node("Gather", ["tokens", "second"], ["pooled"], axis=1))
        names = filter(None, ["input_ids", second_input])
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, ["texts", "length"]) for name in names]
        output = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, None)
        graph = helper.make_graph(nodes, "tiny", inputs, [output], weights)
        folder = tmp_path / "onnx"
        folder.mkdir()
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=10)
        onnx.save(model, tmp_path / GRAPH, **saving)

        tokenizer = Tokenizer(models.WordLevel({word: place for place, word in enumerate(WORDS)}))
        tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        files = {f"onnx/{path.name}": path.read_bytes() for path in folder.iterdir()}
        files["tokenizer.json"] = tokenizer.to_str().encode()
        if declares:
            files[POOLING_CONFIG] = json.dumps(declares).encode()
        hub.publish(files)

    return publish


def assert_embeds(model, expected):
    unit = expected / np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose(Embedder(model).embed(TEXTS), unit, atol=1e-6)


def test_weights_in_a_file_of_their_own_are_downloaded_too_and_only_once(hub, publish):
    publish(save_as_external_data=True, location="model.onnx_data")
    assert_embeds(MODEL, [BLUE + GREEN, RED + GREEN + BLUE])
    assert hub.requests[-1].endswith("/onnx/model.onnx_data")
    hub.requests.clear()
    Embedder(MODEL)
    assert hub.requests == []


def test_a_model_that_asks_for_positions_gets_them(publish):
    publish(second_input="position_ids")
    assert_embeds(MODEL, [BLUE + GREEN + sum(POSITION_VECTORS[:2]), RED + GREEN + BLUE + sum(POSITION_VECTORS[:3])])


def test_an_input_that_cannot_be_given_is_named_at_the_start(publish):
    publish(second_input="task_id")
    with pytest.raises(ModelUnavailable, match="needs the input task_id"):
        Embedder(MODEL)


def test_a_graph_that_pools_is_not_pooled_again(publish):
    publish(pooled=True)
    assert_embeds(MODEL, [GREEN, GREEN])


@pytest.mark.parametrize(("pooling", "expected"), [("cls", [BLUE, RED]), ("last", [GREEN, BLUE])])
def test_another_pooling_gives_other_vectors_under_another_name(publish, pooling, expected):
    publish()
    assert_embeds(f"{MODEL}:{pooling}", expected)
    assert Embedder(f"{MODEL}:{pooling}").name != Embedder(MODEL).name == Embedder(f"{MODEL}:mean").name


@pytest.mark.parametrize(
    "declares", [{"pooling_mode_mean_tokens": False, "pooling_mode_cls_token": True}, {"pooling_mode": "cls"}]
)
def test_a_model_that_was_made_for_another_pooling_says_what_to_set(publish, declares, caplog):
    publish(declares=declares)
    Embedder(f"{MODEL}:cls")
    assert "pooling" not in caplog.text
    assert_embeds(MODEL, [BLUE + GREEN, RED + GREEN + BLUE])
    assert f"Set TIEBREAK_EMBEDDING_MODEL={MODEL}:cls" in caplog.text
