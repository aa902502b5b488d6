"""A plain transformers loop with the thesis's settings: from scratch each round, 12 epochs, batch 16, 3e-5, float32."""

import itertools
import time
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, get_linear_schedule_with_warmup

EPOCHS, BATCH, RATE = 12, 16, 3e-5
Pair = tuple[int, int]


class PlainLoop:
    def __init__(self, model: str, device: str, rows: Callable[[Pair], Sequence[Mapping[str, str]]], seed: int) -> None:
        self._model, self._device, self._rows, self._seed = model, device, rows, seed
        self._tokenizer = AutoTokenizer.from_pretrained(model)
        self._learned_from: Mapping[Pair, bool] | None = None
        self.step_ends: list[float] = []

    def learn(
        self, answers: Mapping[Pair, bool], machine_labels: Mapping[Pair, bool], most_steps: int | None = None
    ) -> None:
        if answers == self._learned_from:
            return
        self._learned_from, labels = answers, {**machine_labels, **answers}
        torch.manual_seed(self._seed)
        self._network = AutoModelForSequenceClassification.from_pretrained(
            self._model, num_labels=2, ignore_mismatched_sizes=True, dtype=torch.float32
        )
        self._network.to(self._device).train()
        loader = torch.utils.data.DataLoader(list(labels), BATCH, shuffle=True, collate_fn=list)
        optimiser = torch.optim.Adam(self._network.parameters(), lr=RATE)
        schedule = get_linear_schedule_with_warmup(optimiser, 0, EPOCHS * len(loader))
        for batch in itertools.islice((batch for _ in range(EPOCHS) for batch in loader), most_steps):
            targets = torch.tensor([int(labels[pair]) for pair in batch], device=self._device)
            loss = self._network(**self._inputs(batch), labels=targets).loss
            loss.backward()
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            loss.item()  # waits for a GPU
            self.step_ends.append(time.perf_counter())

    def score(self, pairs: Sequence[Pair]) -> np.ndarray:
        self._network.eval()
        with torch.no_grad():
            starts = range(0, len(pairs), BATCH)
            logits = torch.cat([self._network(**self._inputs(pairs[start : start + BATCH])).logits for start in starts])
        return (logits[:, 1] - logits[:, 0]).cpu().double().numpy()

    def held_out(self, answers: Mapping[Pair, bool]) -> dict[Pair, float]:
        return {}

    def _inputs(self, pairs: Sequence[Pair]) -> Mapping[str, torch.Tensor]:
        texts = [
            [" ".join(f"COL {name} VAL {value}" for name, value in row.items()) for row in self._rows(pair)]
            for pair in pairs
        ]
        left, right = map(list, zip(*texts, strict=True))
        return self._tokenizer(left, right, padding=True, truncation=True, return_tensors="pt").to(self._device)
