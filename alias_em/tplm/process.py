"""The classifier in a process of its own: torch's threads can clash with numba's, and training must hold nothing up.

`multiprocessing` is not used, as it would run the user's script a second time.
"""

import contextlib
import json
import subprocess
import sys
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from alias_em.tplm.text import RowPair
from alias_similarity.errors import AliasError
from alias_similarity.runtime.arrays import Scores

_DECIMALS = 3  # the digits after these depend on which pairs shared a batch


class ModelProcess:
    """A `PairClassifier` in a child process, for one thread at a time. A `model` of None is the device's default."""

    def __init__(self, model: str | None, seed: int = 0) -> None:
        command = [sys.executable, "-P", "-m", "alias_em.tplm.worker"]  # -P: the current folder's files are not run
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.close = weakref.finalize(self, _end, self._process)
        try:
            self.load(model, seed)
        except BaseException:
            self.close()
            raise

    def load(self, model: str | None, seed: int) -> None:
        loaded = self._call("load", model, seed)
        self.name: str = loaded["name"]
        self.device: str = loaded["device"]
        self.pair_budget: int = loaded["pair_budget"]
        self.notice: str = loaded["notice"]

    def train(self, pairs: Sequence[RowPair], duplicate: Sequence[bool], seed: int) -> None:
        self._call("train", pairs, duplicate, seed)

    def score(self, pairs: Sequence[RowPair]) -> Scores:
        """The log-odds that each pair is a duplicate."""
        return np.array(self._call("score", pairs), np.float64).round(_DECIMALS)

    def save(self, folder: Path) -> None:
        self._call("save", str(folder.resolve()))

    def _call(self, *request: Any) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            print(json.dumps(request), file=self._process.stdin, flush=True)
            reply = json.loads(self._process.stdout.readline())
        except OSError, ValueError:
            raise AliasError(
                "The language model's process ended, perhaps for lack of memory. Any answers are saved: run the same "
                "command to go on, or name a smaller model."
            ) from None
        except KeyboardInterrupt:
            self.close()  # or the next request would get this one's reply
            raise
        if "error" in reply:
            raise AliasError(reply["error"])
        return reply["value"]


def _end(process: subprocess.Popen[str]) -> None:
    with contextlib.suppress(OSError), process:  # leaving closes the pipes, and waits
        process.kill()
