"""Where the model runs, and the settings that suit that device."""

import os
from dataclasses import dataclass

import torch

from alias_similarity.errors import AliasError


@dataclass(frozen=True)
class Device:
    name: str
    default_model: str
    precision: torch.dtype  # of the arithmetic; the weights stay float32
    tokens_per_record: int
    frozen_share: float  # of the layers, from the bottom
    training_batch: int
    scoring_batch: int
    capacity: float  # pairs times the weights in the model's layers: what it can score in a few minutes


def choose_device() -> Device:
    present = [
        *(["cuda"] if torch.cuda.is_available() else []),
        *(["mps"] if torch.backends.mps.is_available() else []),
        "cpu",
    ]
    if (name := os.environ.get("ALIAS_EM_DEVICE") or present[0]) not in present:
        raise AliasError(f'ALIAS_EM_DEVICE is "{name}", but this machine has only {" and ".join(present)}.')
    if name == "cpu":
        # Without instructions for it, bfloat16 is slower than float32.
        native = any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_bf16", "amx_bf16"))
        precision = torch.bfloat16 if native else torch.float32
        return Device(name, "cross-encoder/ms-marco-MiniLM-L6-v2", precision, 48, 0.5, 8, 32, 1e11)
    precision = torch.float32
    if name == "cuda":
        precision = torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return Device(name, "FacebookAI/roberta-base", precision, 96, 0.0, 16, 256, 2e13 if name == "cuda" else 2e12)
