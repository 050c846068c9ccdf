"""DeBERTa-v3 with low-rank adapters, written for training on a processor.

It matches the graph that the judge runs. The frozen weights multiply in int8, forwards and backwards, which is about
twice as fast as float32 and lets the adapter learn around the rounding that it will meet in use.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from conflicts.judges.local import graph
from conflicts.judges.local.adapter import RELATIONS
from conflicts.judges.local.build import LAYERS_AT_A_TIME, WORD_VECTORS
from memories.hub import model_file
from training.untuned import relation_head

ALPHA = 32
SCREEN_WIDTH = 128


class Int8Matrix:
    def __init__(self, matrix: Tensor) -> None:
        whole, scales = graph.quantise(matrix.contiguous().numpy(), 63)
        self.packed = torch.ops.onednn.qlinear_prepack(torch.from_numpy(whole), None)
        self.scales = torch.from_numpy(scales)
        self.zeros = torch.zeros(len(scales), dtype=torch.long)

    def __call__(self, x: Tensor) -> Tensor:
        steps = torch.maximum(x.amax(-1, keepdim=True), -x.amin(-1, keepdim=True)).clamp_min(1e-20) / 127
        whole = (x / steps).add_(128.5).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, 128, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return product.mul_(steps)


class FrozenProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, layer: "Linear") -> Tensor:
        context.layer = layer
        return layer.forwards(x).add_(layer.bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.layer.backwards(gradient.contiguous()), None


class Linear(nn.Module):
    """A frozen layer, plus a trained change of low rank unless `rank` is 0."""

    def __init__(self, base: dict[str, Tensor], name: str, *, rank: int) -> None:
        super().__init__()
        self.name, self.rank = name, rank
        weight, self.bias = base[f"{name}.weight"], base[f"{name}.bias"]
        self.forwards = Int8Matrix(weight)
        if rank:
            self.backwards = Int8Matrix(weight.T)
            self.down = nn.Parameter(torch.randn(rank, weight.shape[1]) / (3 * weight.shape[1]) ** 0.5)
            self.up = nn.Parameter(torch.zeros(rank, weight.shape[0]))  # Its gradient is far quicker this way round.

    def forward(self, x: Tensor) -> Tensor:
        return self.adapt(FrozenProduct.apply(x, self), x)

    def adapt(self, frozen: Tensor, x: Tensor) -> Tensor:
        return frozen.addmm_(x @ self.down.T, self.up, alpha=ALPHA / self.rank) if self.rank else frozen


def norm(base: dict[str, Tensor], name: str) -> nn.LayerNorm:
    layer = nn.LayerNorm(len(base[f"{name}.weight"]), eps=graph.EPSILON)
    layer.load_state_dict({part: base[f"{name}.{part}"] for part in ("weight", "bias")})
    return layer.requires_grad_(False)


class Layer(nn.Module):
    def __init__(self, base: dict[str, Tensor], name: str, positions: Tensor, *, rank: int) -> None:
        super().__init__()
        self.query, self.key, self.value = (
            Linear(base, f"{name}.attention.self.{part}_proj", rank=rank) for part in ("query", "key", "value")
        )
        self.mix = Linear(base, f"{name}.attention.output.dense", rank=rank)
        self.widen = Linear(base, f"{name}.intermediate.dense", rank=rank)
        self.narrow = Linear(base, f"{name}.output.dense", rank=rank)
        self.attention_norm = norm(base, f"{name}.attention.output.LayerNorm")
        self.output_norm = norm(base, f"{name}.output.LayerNorm")
        self.positions = positions
        self.tables = {
            part: functional.linear(positions, base[f"{part.name}.weight"], part.bias)
            for part in (self.query, self.key)
        }

    def forward(self, x: Tensor, padding: Tensor, *, last: bool) -> Tensor:
        """`x` has a row for each token of each pair, and `padding` is (pairs, tokens)."""
        count, length = padding.shape
        query, key, value = (
            part(x).view(count, length, -1, graph.HEAD_WIDTH).permute(2, 0, 1, 3).contiguous()
            for part in (self.query, self.key, self.value)
        )
        offsets = torch.from_numpy(graph.position_offsets(length)).expand(*query.shape[:2], -1, -1)
        scores = query @ key.mT + self.by_distance(query, self.key).gather(3, offsets)
        scores = scores + self.by_distance(key, self.query).gather(3, offsets.mT).mT
        shares = (scores * (3 * graph.HEAD_WIDTH) ** -0.5).masked_fill(padding[:, None], -1e4).softmax(-1)
        attended = (shares @ value).permute(1, 2, 0, 3).reshape(x.shape)
        if last:
            x, attended = x[::length], attended[::length].contiguous()
        x = self.attention_norm(x + self.mix(attended))
        return self.output_norm(x + self.narrow(functional.gelu(self.widen(x))))

    def by_distance(self, x: Tensor, projection: Linear) -> Tensor:
        rows = torch.from_numpy(graph.position_rows(x.shape[2]))
        table = projection.adapt(self.tables[projection][rows], self.positions[rows])
        by_head = table.view(len(rows), -1, graph.HEAD_WIDTH).permute(1, 2, 0).contiguous()
        return (x.flatten(1, 2) @ by_head).view(*x.shape[:3], -1)


class Screen(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.dense = nn.Linear(width, SCREEN_WIDTH)
        self.score = nn.Linear(2 * SCREEN_WIDTH, 1)

    def forward(self, x: Tensor, padding: Tensor) -> Tensor:
        features = functional.gelu(self.dense(x)).view(*padding.shape, -1)
        peak = features.masked_fill(padding[..., None], -1e4).amax(1)
        mean = features.masked_fill(padding[..., None], 0).sum(1) / (~padding).sum(1, keepdim=True)
        return self.score(torch.cat([peak, mean], dim=1))[:, 0]


class Marks(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.dense = nn.Linear(width, SCREEN_WIDTH)
        self.score = nn.Linear(SCREEN_WIDTH, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.score(functional.gelu(self.dense(x)))


class Output(NamedTuple):
    logits: Tensor
    """Of each relation."""
    screens: list[Tensor]
    """For each early exit, the log-odds that a pair matters."""
    marks: Tensor
    """For each pair and token, the log-odds that it belongs to a fact that is not in dispute."""


class Model(nn.Module):
    def __init__(self, base_model: str, exits: Sequence[int], frozen_layers: int, rank: int) -> None:
        super().__init__()
        base = {name: tensor.float() for name, tensor in load_file(model_file(base_model, "model.safetensors")).items()}
        self.words = base[WORD_VECTORS]
        self.word_norm = norm(base, "deberta.embeddings.LayerNorm")
        positions = norm(base, "deberta.encoder.LayerNorm")(base["deberta.encoder.rel_embeddings.weight"])
        self.layers = nn.ModuleList(
            Layer(base, f"deberta.encoder.layer.{number}", positions, rank=rank if number >= frozen_layers else 0)
            for number in range(exits[-1])
        )
        width = self.words.shape[1]
        self.screens = nn.ModuleDict({str(stop): Screen(width) for stop in exits[:-1]})
        self.marks = Marks(width)
        self.pooler = base["pooler.dense.weight"], base["pooler.dense.bias"]
        self.relation = nn.Linear(width, len(RELATIONS))
        self.relation.load_state_dict({part: torch.from_numpy(x) for part, x in relation_head(base_model).items()})

    def forward(self, batch: Sequence[Sequence[int]]) -> Output:
        ids = nn.utils.rnn.pad_sequence([torch.tensor(row) for row in batch], batch_first=True)
        padding = torch.arange(ids.shape[1]) >= torch.tensor([len(row) for row in batch])[:, None]
        x = self.word_norm(self.words[ids.flatten()])
        screens = []
        for done, layer in enumerate(self.layers, start=1):
            x = layer(x, padding, last=done == len(self.layers))
            if str(done) in self.screens:
                screens.append(self.screens[str(done)](x, padding))
            if done == len(self.layers) - LAYERS_AT_A_TIME:
                marks = self.marks(x).view(padding.shape)
        return Output(self.relation(functional.gelu(functional.linear(x, *self.pooler))), screens, marks)

    def trained_parameters(self) -> dict[str, nn.Parameter]:
        return {name: parameter for name, parameter in self.named_parameters() if parameter.requires_grad}

    def adapter_tensors(self) -> dict[str, graph.Array]:
        tensors: dict[str, Tensor] = {
            name: value for name, value in self.named_parameters() if name.startswith(("screens", "marks", "relation"))
        }
        for module in self.modules():
            if isinstance(module, Linear) and module.rank:
                tensors[f"{module.name}.weight.down"] = module.down
                tensors[f"{module.name}.weight.up"] = module.up.T.contiguous() * ALPHA / module.rank
        return {name: tensor.detach().numpy().astype(np.float16) for name, tensor in tensors.items()}
