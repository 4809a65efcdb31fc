"""Trains the adapter: python -m training.train BASE_FOLDER ADAPTER_FILE [PASSES].

It goes on from ADAPTER_FILE if there is one, and otherwise starts from the base model alone.
"""

import sys
import time
import zlib
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random

import torch
from sentencepiece import SentencePieceProcessor
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers import T5Config, T5ForConditionalGeneration

from hub.authoring.model.prepare import HEADS, LAYERS
from training.adapter import Adapter
from training.examples import Example, for_training
from training.variation import Variation

SEED = 1
PASSES = 4
BATCH = 32
LEARNING_RATE = 2e-3
WARM_UP_STEPS = 100
ROUNDED_SHARE = 0.08  # The last part of the training, which is done in 8 bits.
PADDING = 0
USUAL_TOKENS = 25  # In a meaning. Each token weighs the same, in a batch of short ones too.
# The shape of Flan-T5 small. With this few passes, dropout costs more time than it gains.
_CONFIG = T5Config(
    d_ff=1024,
    num_layers=LAYERS,
    num_heads=HEADS,
    feed_forward_proj="gated-gelu",
    tie_word_embeddings=False,
    decoder_start_token_id=PADDING,
    dropout_rate=0,
)


def batches(
    examples: list[Example], pieces: SentencePieceProcessor, rng: Random
) -> Iterator[tuple[Tensor, Tensor]]:
    """Prompts and meanings as tokens. Those of a batch are of about one length, to save padding."""
    prompts = pieces.encode([example.request for example in examples], add_eos=True)
    meanings = pieces.encode([example.meaning for example in examples], add_eos=True)
    order = sorted(
        range(len(examples)),
        key=lambda at: (len(meanings[at]) // 4, len(prompts[at]) * rng.uniform(0.9, 1.1)),
    )
    starts = list(range(0, len(order), BATCH))
    for start in rng.sample(starts, len(starts)):
        chosen = order[start : start + BATCH]
        yield (
            pad_sequence([torch.tensor(prompts[at]) for at in chosen], True, PADDING),
            pad_sequence([torch.tensor(meanings[at]) for at in chosen], True, PADDING),
        )


def _keep_only(tokens: Tensor, model: T5ForConditionalGeneration) -> None:
    """Have the model score only the tokens that meanings use, which saves a quarter of the time."""
    model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight[tokens], requires_grad=False)


def _loss(
    model: T5ForConditionalGeneration, prompts: Tensor, meanings: Tensor, kept: Tensor
) -> Tensor:
    so_far = model.prepare_decoder_input_ids_from_labels(meanings)
    with torch.autocast(prompts.device.type, torch.bfloat16):
        scores = model(prompts, prompts != PADDING, so_far, use_cache=False).logits
    wanted = torch.searchsorted(kept, meanings).flatten()
    total = cross_entropy(
        scores.flatten(0, 1).float(), wanted, ignore_index=PADDING, reduction="sum"
    )
    return total / (BATCH * USUAL_TOKENS)


def _one_pass(seed: int) -> list[Example]:
    return Variation(for_training(), seed).one_pass()


def train(base: Path, into: Path, passes: int) -> None:
    # The seed follows the adapter, so that a second run does not see the first one's variants.
    seed = zlib.crc32(into.read_bytes()) if into.exists() else SEED
    with ProcessPoolExecutor() as pool:
        variants = list(pool.map(_one_pass, range(seed, seed + passes)))
    torch.manual_seed(SEED)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    pieces = SentencePieceProcessor(model_file=str(base / "spiece.model"))
    model = T5ForConditionalGeneration.from_pretrained(base, config=_CONFIG, dtype=torch.float32)
    adapter = Adapter(model)
    if into.exists():
        adapter.load(into)
    written = pieces.encode([x.meaning for examples in variants for x in examples], add_eos=True)
    kept = torch.tensor(sorted({PADDING}.union(*written)), device=device)
    _keep_only(kept, model.to(device).train())
    rng, steps = Random(SEED), sum(-(-len(examples) // BATCH) for examples in variants)
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(trained, LEARNING_RATE, (0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / WARM_UP_STEPS, 1 - step / steps)
    )
    began = time.monotonic()
    for number, examples in enumerate(variants, 1):
        losses = []
        for prompts, meanings in batches(examples, pieces, rng):
            if schedule.last_epoch == int(steps * (1 - ROUNDED_SHARE)):
                adapter.start_rounding()
            loss = _loss(model, prompts.to(device), meanings.to(device), kept)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(trained, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            losses.append(loss.detach())
        mean, taken_s = torch.stack(losses).mean(), time.monotonic() - began
        print(f"Pass {number} of {passes}: loss {mean:.4f}, after {taken_s:.0f} s", flush=True)
        adapter.save(into)


if __name__ == "__main__":
    train(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else PASSES)
