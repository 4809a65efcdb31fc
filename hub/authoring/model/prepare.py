"""Makes the model that the hub runs. `nudgehub extra add reader` runs this once.

It adds our adapter to the published flan-t5-small, and writes the sum in 8 bits in CTranslate2's
format. One matrix is in memory as floats at a time, so that a 512 MB board can do it.
"""

import shutil
import sys
from pathlib import Path
from typing import Any

from hub.authoring.model.files import ADAPTER, MODEL_FOLDER, PIECES

LAYERS, HEADS = 8, 6
VOCABULARY_SIZE = 32128
MOST_DISTANCE = 128  # Tokens that are further apart than this count as equally far.


class _Weights:
    """The published weights with the adapter added."""

    def __init__(self, published: Path, adapter: Path) -> None:
        from safetensors.numpy import load_file

        self._published, self._adapter = published, load_file(adapter)

    def of(self, name: str) -> Any:
        from safetensors import safe_open

        if f"{name}.weight" in self._adapter:
            return self._adapter[f"{name}.weight"]
        with safe_open(self._published, "numpy") as file:
            weight = file.get_tensor(f"{name}.weight")
        if f"{name}.up" in self._adapter:
            up, down = (
                self._adapter[f"{name}.{half}"] / self._adapter[f"{name}.{half}_scales"]
                for half in ("up", "down")
            )
            weight += up @ down
        return weight

    def fill(self, layer: Any, *names: str) -> None:
        """Give a layer the rows of these matrices, one after another, in 8 bits."""
        import numpy

        weight = (
            numpy.concatenate([self.of(name) for name in names]) if names[1:] else self.of(*names)
        )
        largest = numpy.maximum(weight.max(axis=1), -weight.min(axis=1))
        layer.weight_scale = 127 / numpy.maximum(largest, 1e-12)
        weight *= layer.weight_scale[:, None]
        layer.weight = numpy.rint(weight, out=weight).astype(numpy.int8)


def _fill_stack(stack: Any, side: str, weights: _Weights) -> None:
    """Fill the encoder or the decoder."""
    import numpy

    stack.scale_embeddings = False
    stack.layer_norm.gamma = weights.of(f"{side}.final_layer_norm")
    weights.fill(stack.embeddings[0] if side == "encoder" else stack.embeddings, "shared")
    positions = weights.of(f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias")
    for number, layer in enumerate(stack.layer):
        block = f"{side}.block.{number}.layer"
        layer.self_attention.relative_attention_bias = positions
        layer.self_attention.relative_attention_max_distance = numpy.int32(MOST_DISTANCE)
        attentions = [(layer.self_attention, "SelfAttention", ["qkv", "o"])]
        if side == "decoder":
            attentions.append((layer.attention, "EncDecAttention", ["q", "kv", "o"]))
        for place, (attention, kind, groups) in enumerate(attentions):
            attention.queries_scale = 1.0
            attention.layer_norm.gamma = weights.of(f"{block}.{place}.layer_norm")
            for linear, group in zip(attention.linear, groups, strict=True):
                weights.fill(linear, *(f"{block}.{place}.{kind}.{letter}" for letter in group))
        last = f"{block}.{len(attentions)}"
        layer.ffn.layer_norm.gamma = weights.of(f"{last}.layer_norm")
        weights.fill(layer.ffn.linear_0, f"{last}.DenseReluDense.wi_0")
        weights.fill(layer.ffn.linear_0_noact, f"{last}.DenseReluDense.wi_1")
        weights.fill(layer.ffn.linear_1, f"{last}.DenseReluDense.wo")


def prepare(published: Path, into: Path, adapter: Path = ADAPTER) -> None:
    """Write the model to the new folder `into`, from the downloads in `published`."""
    from ctranslate2.specs import Activation, TransformerSpec
    from sentencepiece import SentencePieceProcessor

    spec = TransformerSpec.from_config(
        LAYERS,
        HEADS,
        activation=Activation.GELUTanh,
        ffn_glu=True,
        relative_attention_bias=True,
        rms_norm=True,
    )
    weights = _Weights(published / "model.safetensors", adapter)
    _fill_stack(spec.encoder, "encoder", weights)
    _fill_stack(spec.decoder, "decoder", weights)
    weights.fill(spec.decoder.projection, "lm_head")
    pieces = SentencePieceProcessor(model_file=str(published / PIECES))
    tokens = pieces.id_to_piece(list(range(len(pieces))))
    tokens += [f"<unused_{number}>" for number in range(len(tokens), VOCABULARY_SIZE)]
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.config.bos_token = spec.config.decoder_start_token = "<pad>"
    spec.validate()
    spec.optimize()  # It stores the table that both sides share only once.
    into.mkdir()
    spec.save(str(into))
    shutil.copyfile(published / PIECES, into / PIECES)


if __name__ == "__main__":
    downloads, extra = map(Path, sys.argv[1:])
    sys.path.append(str(extra))
    prepare(downloads, extra / MODEL_FOLDER)
