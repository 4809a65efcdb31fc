"""The child process that runs the small model: it is sent a prompt, and answers with meanings."""

import math
import signal
import sys
from pathlib import Path

from hub.authoring.model.files import MODEL_FOLDER, PIECES
from hub.home.child_process import ParentPipe

IDLE_S = 60
BEAMS = 4
MOST_TOKENS = 128  # Of a meaning.
MOST_THREADS = 2  # The rest of a Pi's four cores are left to the hub.


class SmallModel:
    def __init__(self, folder: Path, threads: int = MOST_THREADS) -> None:
        from ctranslate2 import Translator
        from sentencepiece import SentencePieceProcessor

        self._pieces = SentencePieceProcessor(model_file=str(folder / PIECES))
        self._model = Translator(str(folder), compute_type="int8", intra_threads=threads)

    def meanings(self, prompt: str) -> list[tuple[str, float]]:
        """The likeliest meanings, each with its probability, the best first."""
        (result,) = self._model.translate_batch(
            [self._pieces.encode(prompt, out_type=str, add_eos=True)],
            beam_size=BEAMS,
            num_hypotheses=BEAMS,
            length_penalty=0,
            max_decoding_length=MOST_TOKENS,
            disable_unk=True,
            return_scores=True,
        )
        pairs = zip(result.hypotheses, result.scores, strict=True)
        return [(self._pieces.decode(tokens), math.exp(score)) for tokens, score in pairs]


def _serve(extra: Path) -> None:
    parent = ParentPipe()
    sys.path.append(str(extra))
    model = SmallModel(extra / MODEL_FOLDER)
    for request in parent:
        signal.alarm(0)
        found = [meaning for prompt in request["prompts"] for meaning in model.meanings(prompt)]
        parent.send({"meanings": found})
        signal.alarm(IDLE_S)  # It ends the process, and so frees the memory.


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
