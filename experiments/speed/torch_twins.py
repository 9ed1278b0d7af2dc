"""LiteFormer, written from the paper's Table II, and WDCNN in plain PyTorch: the speed benchmark's peers."""

from typing import Any

import numpy as np
import torch
from torch import nn

from fdkeras.errors import FdkerasError

_MOST_LOGIT_GAP = 1e-4


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.batch_norm = nn.BatchNorm1d(64)
        self.dconv = nn.Conv1d(64, 64, 16, groups=64, bias=False)
        self.layer_norm = nn.LayerNorm(64)
        self.fc1 = nn.Linear(64, 256)
        self.fc2 = nn.Linear(256, 64)
        self.drop = nn.Dropout(0.2)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = (x + self.dconv(nn.functional.pad(self.batch_norm(x), (8, 7)))).transpose(1, 2)
        return (x + self.drop(self.fc2(self.fc1(self.layer_norm(x)).relu()))).transpose(1, 2)


class LiteFormer(nn.Module):
    """It takes (batch, window, 1), and scales each window and has the two outer norms, as ours does."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.proj = nn.Conv1d(1, 64, 8, 8, bias=False)
        self.first_norm = nn.BatchNorm1d(64)
        self.blocks = nn.Sequential(*(Block() for _ in range(7)))
        self.last_norm = nn.LayerNorm(64)
        self.pool = nn.Linear(64, 1)
        self.head = nn.Linear(64, classes)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = self.first_norm(self.proj(_standardized(x)))
        x = self.last_norm(self.blocks(x).transpose(1, 2))
        return self.head((self.pool(x).softmax(1).transpose(1, 2) @ x).squeeze(1))


class Wdcnn(nn.Sequential):
    def __init__(self, classes: int) -> None:
        stages = [
            (1, 16, 64, 16, 24),
            (16, 32, 3, 1, 1),
            (32, 64, 3, 1, 1),
            (64, 64, 3, 1, 1),
            (64, 64, 3, 1, 0),
        ]
        super().__init__(
            *(
                layer
                for stage in stages
                for layer in (nn.Conv1d(*stage), nn.BatchNorm1d(stage[1]), nn.ReLU(), nn.MaxPool1d(2))
            ),
            *(nn.Flatten(), nn.Linear(192, 100), nn.BatchNorm1d(100), nn.ReLU(), nn.Linear(100, classes)),
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return super().forward(_standardized(x))


def _standardized(x: torch.Tensor) -> torch.Tensor:
    return ((x - x.mean(1, keepdim=True)) / x.std(1, correction=0, keepdim=True)).transpose(1, 2)


def twin_of(model: Any) -> nn.Module:
    """A PyTorch model with the weights of our Keras one. It is refused unless its logits are the same."""
    twin = _liteformer(model) if model.name == "liteformer" else _wdcnn(model)
    windows = np.random.default_rng(0).standard_normal((4, *model.input_shape[1:]), np.float32)
    gap = np.abs(twin.eval()(torch.tensor(windows)).detach().numpy() - np.asarray(model(windows))).max()
    if not gap < _MOST_LOGIT_GAP:
        raise FdkerasError(f"The twin of {model.name} is not the same model: its logits differ by {gap:.2g}.")
    return twin


def take_step(twin: Any, optimizer: Any, windows: Any, classes: Any, *, autocast: bool = False) -> None:
    optimizer.zero_grad()
    with torch.autocast("cpu", torch.bfloat16, enabled=autocast):
        loss = nn.functional.cross_entropy(twin(windows), classes)
    loss.backward()
    optimizer.step()


def _wdcnn(model: Any) -> Wdcnn:
    """Both list their weights in the same order. Only PyTorch counts a norm's batches."""
    twin, arrays = Wdcnn(model.output_shape[1]), [each.T for each in model.get_weights()]
    at = next(at for at, each in enumerate(arrays) if each.shape == (100, 192))
    arrays[at] = arrays[at].reshape(100, 3, 64).swapaxes(1, 2).reshape(100, 192)  # Channels go first here.
    names = [name for name in twin.state_dict() if not name.endswith("num_batches_tracked")]
    twin.load_state_dict({name: torch.tensor(each.copy()) for name, each in zip(names, arrays, strict=True)})
    return twin


def _liteformer(model: Any) -> LiteFormer:
    first_norm, last_norm = (layer for layer in model.layers if type(layer).__name__.endswith("Norm"))
    (pool,) = (layer for layer in model.layers if type(layer).__name__ == "SequencePooling")
    head = model.get_layer("logits")
    state = {"proj.weight": model.get_layer("patches").kernel.numpy().T}
    batch_norms = {"first_norm": first_norm}
    pairs = {
        "last_norm": (last_norm.scale, last_norm.offset),
        "pool": (pool.kernel, pool.bias),
        "head": (head.kernel, head.bias),
    }
    for at in range(7):
        block, name = model.get_layer(f"block_{at + 1}"), f"blocks.{at}"
        ffn = block.feed_forward
        state[f"{name}.dconv.weight"] = block.mixer.kernel.numpy().T[:, None]
        batch_norms[f"{name}.batch_norm"] = block.norm
        pairs[f"{name}.layer_norm"] = ffn.norm.scale, ffn.norm.offset
        pairs[f"{name}.fc1"] = ffn.up_kernel, ffn.up_bias
        pairs[f"{name}.fc2"] = ffn.down_kernel, ffn.down_bias
    for name, norm in batch_norms.items():
        state |= {f"{name}.running_mean": norm.mean.numpy(), f"{name}.running_var": norm.variance.numpy()}
        pairs[name] = norm.scale, norm.offset
    for name, (weight, bias) in pairs.items():
        state |= {f"{name}.weight": weight.numpy().T, f"{name}.bias": bias.numpy()}
    twin = LiteFormer(head.units)
    twin.load_state_dict({name: torch.tensor(array.copy()) for name, array in state.items()})
    return twin
