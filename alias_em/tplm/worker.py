"""The program at the other end of a `ModelProcess`: it reads one request a line, in JSON, and writes one reply."""

import json
import os
import signal
import sys
from typing import Any

from alias_similarity.errors import AliasError
from alias_similarity.runtime.compiled import thread_count


class _Worker:
    def load(self, model: str | None, seed: int) -> dict[str, Any]:
        try:
            import torch
            import transformers

            from alias_em.tplm.classifier import PairClassifier
            from alias_em.tplm.devices import choose_device
        except ImportError as error:
            raise AliasError(
                f"The language model needs torch and transformers ({error}). "
                'In alias-em\'s folder, run: pip install ".[tplm]". '
                "The rules work without them."
            ) from None
        torch.set_num_threads(min(thread_count(), torch.get_num_threads()))
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        device = choose_device()
        name = model or device.default_model
        classifier = PairClassifier(name, device, seed)
        self.train, self.score, self.save = classifier.train, classifier.score, classifier.save
        return {"name": name, "device": device.name, "pair_budget": classifier.pair_budget, "notice": device.notice}


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C too, and ends this process
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # so that what a library prints is not taken for a reply
    worker = _Worker()
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        try:
            reply = {"value": getattr(worker, method)(*arguments)}
        except AliasError as error:
            reply = {"error": str(error)}
        except Exception as error:  # any model may be named, and each fails in its own way
            reply = {"error": f"The language model failed to {method} ({type(error).__name__}: {error})."}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
