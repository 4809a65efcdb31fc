"""A low-rank adapter on each of the model's matrices, trained as it will run: in 8 bits."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.utils import parametrize

RANK = 48
STRENGTH = 4.0


def _row_scales(values: Tensor) -> Tensor:
    return 127 / values.abs().amax(-1, keepdim=True).clamp_min(1e-12)


def in_8_bits(values: Tensor) -> Tensor:
    """Round each row as CTranslate2 does. Gradients pass through as if nothing was rounded."""
    plain = values.detach()
    scales = _row_scales(plain)
    return values + ((plain * scales).round() / scales - plain)


class LowRank(nn.Module):
    """Adds the product of two thin matrices to a frozen one."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        rows, columns = weight.shape
        self.down = nn.Parameter(torch.randn(RANK, columns) / columns**0.5)
        self.up = nn.Parameter(torch.zeros(rows, RANK))
        self.is_rounding = False
        # The matrices differ tenfold in size, and each should change by the same share.
        self.size = STRENGTH * weight.std().item()

    def forward(self, weight: Tensor) -> Tensor:
        merged = torch.addmm(weight, self.up, self.down, alpha=self.size)
        return in_8_bits(merged) if self.is_rounding else merged


class Adapter:
    """Freezes a model, all but its layer norms, and puts a LowRank on each of its matrices."""

    def __init__(self, model: nn.Module) -> None:
        self._model = model
        self._norms = {name: x for name, x in model.named_parameters() if "layer_norm" in name}
        for name, parameter in model.named_parameters():
            parameter.requires_grad = name in self._norms
        self._low_ranks: dict[str, LowRank] = {}
        for name, layer in list(model.named_modules()):
            if isinstance(layer, nn.Linear) and name != "lm_head":
                self._low_ranks[name] = LowRank(layer.weight)
                parametrize.register_parametrization(layer, "weight", self._low_ranks[name])
            elif name in ("shared", "lm_head"):
                layer.weight.data = in_8_bits(layer.weight.data)

    def start_rounding(self) -> None:
        """From now on, train with weights and inputs rounded. It is slower, so it comes last."""
        for low_rank in self._low_ranks.values():
            low_rank.is_rounding = True
        for layer in self._model.modules():
            if isinstance(layer, nn.Linear):
                layer.register_forward_pre_hook(lambda _, inputs: in_8_bits(inputs[0]))

    @torch.no_grad()
    def load(self, path: Path) -> None:
        """Go on from an adapter that `save` wrote."""
        tensors = load_file(path)
        for name, norm in self._norms.items():
            norm.copy_(tensors[name])
        for name, low_rank in self._low_ranks.items():
            low_rank.down.copy_(tensors[f"{name}.down"] / tensors[f"{name}.down_scales"])
            low_rank.up.copy_(tensors[f"{name}.up"] / tensors[f"{name}.up_scales"] / low_rank.size)

    def save(self, path: Path) -> None:
        """Write what hub/authoring/model/prepare.py reads."""
        tensors = {name: norm.detach() for name, norm in self._norms.items()}
        for name, low_rank in self._low_ranks.items():
            halves = {"down": low_rank.down.detach(), "up": low_rank.up.detach() * low_rank.size}
            for half, values in halves.items():
                scales = _row_scales(values)
                tensors[f"{name}.{half}"] = (values * scales).round().to(torch.int8)
                tensors[f"{name}.{half}_scales"] = scales
        save_file({name: x.cpu() for name, x in tensors.items()}, path, {"format": "1"})
