"""Turns a published recogniser into one that fits a small board. `nudgehub extra` runs it once.

As published, the decoder unpacks its whole table of tokens to floats at every step, which takes
most of its time and over 50 MiB. Here that product is done in integers. The weights go into files
of their own, which onnxruntime maps, so the kernel may drop them when memory is short.
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

from hub.home.extras import use_extra


def prepare(published: Path, into: Path) -> None:
    """Convert the downloaded models in `published`, and write them with their tokens to `into`."""
    import onnx

    into.mkdir()
    for file in published.glob("*.*coder.onnx"):
        model = onnx.load(file)
        if file.stem.endswith("decoder"):  # One choice: the first step, or a later one.
            for branch in model.graph.node[-1].attribute:
                _multiply_in_integers(branch.g)
        graph = into / file.name
        weights = into / f"{file.stem}.weights"
        onnx.save(
            model, graph, save_as_external_data=True, location=weights.name, size_threshold=16384
        )
        weights.chmod(graph.stat().st_mode)  # onnx makes it private, and a service must read it.
        del model
    tokens = _tokens(json.loads((published / "tokenizer.json").read_bytes()))
    (into / "tokens.txt").write_text("\n".join(token.hex() for token in tokens))


def _multiply_in_integers(graph: Any) -> None:
    """Rewrite a decoder's last product to use its table of tokens as integers, not as floats."""
    from onnx.helper import make_node

    producer = {output: node for node in graph.node for output in node.output}
    product = producer["logits"]
    dequantize = producer[product.input[1]]
    transpose = producer[dequantize.input[0]]
    table = transpose.input[0]
    _, scale, zero = dequantize.input
    for node in (product, dequantize, transpose):
        graph.node.remove(node)
    graph.node.extend(
        [
            make_node("Transpose", [product.input[0]], ["~state"], perm=[0, 2, 1]),
            make_node("DynamicQuantizeLinear", ["~state"], ["~bytes", "~scale", "~zero"]),
            make_node("MatMulInteger", [table, "~bytes", zero, "~zero"], ["~sums"]),
            make_node("Cast", ["~sums"], ["~floats"], to=1),
            make_node("Mul", [scale, "~scale"], ["~both"]),
            make_node("Mul", ["~floats", "~both"], ["~logits"]),
            make_node("Transpose", ["~logits"], ["logits"], perm=[0, 2, 1]),
        ]
    )


def _tokens(tokenizer: Any) -> list[bytes]:
    """What each token spells, by number. Marks such as the end of the text spell nothing."""
    vocabulary = tokenizer["model"]["vocab"]
    marks = {token["content"] for token in tokenizer["added_tokens"]}
    # Whisper writes each byte as a printable letter, in the manner of GPT-2.
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in printable]
    byte_of = {chr(b): b for b in printable} | {chr(256 + n): b for n, b in enumerate(others)}

    def spelling(token: str) -> bytes:
        if token in marks:
            return b""
        if tokenizer["decoder"]["type"] == "ByteLevel":
            return bytes(byte_of[letter] for letter in token)
        if re.fullmatch("<0x..>", token):
            return bytes.fromhex(token[3:5])
        return token.replace("▁", " ").encode()

    return [spelling(token) for token in sorted(vocabulary, key=vocabulary.get)]


if __name__ == "__main__":
    sys.path.append(sys.argv[2])  # The extra's libraries, which are not yet in their place.
    use_extra("voice")
    prepare(Path(sys.argv[1]), Path(sys.argv[2], "model"))
