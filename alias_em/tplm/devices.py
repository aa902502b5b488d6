"""Where the model runs, and the settings that suit that device."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import torch

from alias_similarity.errors import AliasError

# As CUDA and MPS, the CPU on Unix, the CPU on Windows, and cuBLAS and cuDNN say it. Only CUDA has its own exception.
_OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "not enough memory", "_ALLOC_FAILED")


class OutOfMemoryError(AliasError):
    """The device has no room for the model, or for a batch."""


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
    notice: str = ""  # for the user, if a faster device could not be used


def choose_device() -> Device:
    """The device that ALIAS_EM_DEVICE names, or else the fastest one that works."""
    present = [
        *(["cuda"] if torch.cuda.is_available() else []),
        *(["mps"] if torch.backends.mps.is_available() else []),
        "cpu",
    ]
    wanted = os.environ.get("ALIAS_EM_DEVICE")
    if (name := wanted or present[0]) not in present:
        raise AliasError(f'ALIAS_EM_DEVICE is "{name}", but this machine has only {" and ".join(present)}.')
    if name == "cpu":
        return _cpu()
    try:
        return _tried(_gpu(name))
    except RuntimeError as error:
        first_line = str(error).strip().partition("\n")[0]
        cause = f"The GPU cannot be used ({first_line})."
        if wanted:
            raise AliasError(f"{cause} Install a torch built for it, or unset ALIAS_EM_DEVICE.") from None
        return replace(_cpu(), notice=f"{cause} The language model runs on the CPU.")


@contextmanager
def fitting_in_memory() -> Iterator[None]:
    """Raise `OutOfMemoryError` for any of the ways in which torch reports that memory ran out."""
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if isinstance(error, MemoryError) or any(words in str(error) for words in _OUT_OF_MEMORY):
            raise OutOfMemoryError("The language model does not fit in memory. Name a smaller one.") from None
        raise


def _cpu() -> Device:
    # Without instructions for it, bfloat16 is slower than float32.
    native = any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_bf16", "amx_bf16"))
    precision = torch.bfloat16 if native else torch.float32
    return Device("cpu", "cross-encoder/ms-marco-MiniLM-L6-v2", precision, 48, 0.5, 8, 32, 1e11)


def _gpu(name: str) -> Device:
    precision = torch.float32
    if name == "cuda":
        precision = torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
        torch.backends.cuda.enable_cudnn_sdp(False)  # it builds a plan for each shape of batch, and ours all differ
    return Device(name, "FacebookAI/roberta-base", precision, 96, 0.0, 16, 256, 2e13 if name == "cuda" else 2e12)


def _tried(device: Device) -> Device:
    """Run a little arithmetic: torch calls a card available even if it was built with no code for it."""
    ones = torch.ones(8, 8, device=device.name, dtype=device.precision)
    (ones @ ones).sum().item()
    return device
