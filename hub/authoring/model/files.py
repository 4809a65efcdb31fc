"""Where the small model's files are."""

from pathlib import Path

EXTRA = "reader"
ADAPTER = Path(__file__).with_name("adapter.safetensors")  # Ours. `make train` writes it.
MODEL_FOLDER = "model"  # Inside the extra's folder.
PIECES = "spiece.model"  # The published model's way of cutting text into tokens.
