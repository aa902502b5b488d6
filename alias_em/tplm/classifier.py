"""A pretrained transformer, fine-tuned to tell whether two records are the same thing."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import constants as hub
from safetensors.torch import load_file, save_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from alias_em.tplm.devices import Device, OutOfMemoryError, fitting_in_memory
from alias_em.tplm.text import MARKS, PairReader, RowPair
from alias_similarity.errors import AliasError

_OWN_WEIGHTS = "marks.safetensors"
# A larger model needs smaller steps: this gives 3e-4 for MiniLM, and 4e-5 for roberta-base.
_RATE_TIMES_SIZE, _HIGHEST_RATE = 3200, 3e-4
_SMOOTHING = 0.02  # of the labels: log-odds that grow without bound would drown the committee's
_MARK_RATE = 0.02
_BATCHES_PER_BUCKET = 8
_CENTRING_PAIRS = 48
_MOST_PAIRS = 300_000  # beyond this, preparing the text takes minutes, however fast the device
_LONGEST_WAIT = 86_400  # seconds
_READ_FIRST_TOKEN = ("bert", "roberta", "xlm-roberta", "electra")


class PairClassifier:
    """A transformer that scores pairs of rows. `model` is a hub name or a folder, and `seed` draws a new head."""

    @fitting_in_memory()
    def __init__(self, model: str, device: Device, seed: int = 0) -> None:
        torch.manual_seed(seed)  # a new head is random
        self.device = device
        self._tokenizer, self._network = _load(model)
        self._network.to(device.name).eval()  # also in training: dropout would rule out the CPU's fused attention
        config = self._network.config
        self._own = torch.nn.ParameterDict(
            {
                "marks": torch.zeros(MARKS, config.hidden_size),
                "centring": torch.tensor([0.0, 1.0]),  # the shift and the scale of the output
                "layout": torch.tensor([device.tokens_per_record, device.frozen_share]),
            }
        ).requires_grad_(False)
        self._centred = Path(model, _OWN_WEIGHTS).is_file()
        if self._centred:
            self._own.load_state_dict(load_file(Path(model, _OWN_WEIGHTS)))
        self._own.to(device.name)["marks"].requires_grad_(True)
        tokens, frozen_share = self._own["layout"].tolist()
        self._frame = self._tokenizer("a", "b", return_token_type_ids=True)
        room = (min(self._tokenizer.model_max_length, getattr(config, "max_position_embeddings", 512)) - 8) // 2
        self._reader = PairReader(
            lambda word: self._tokenizer.encode(word, add_special_tokens=False, split_special_tokens=True),
            min(int(tokens), room),
        )
        self._marks = torch.empty(0)
        self._pairs_at_once = {"training": device.training_batch, "scoring": device.scoring_batch}
        self._adapt(frozen_share)

    @fitting_in_memory()  # the optimiser allocates at its first step, which no smaller batch helps
    def train(self, pairs: Sequence[RowPair], duplicate: Sequence[bool], seed: int) -> None:
        """Train for one pass over the pairs, from the current weights. A pair may occur several times."""
        if not self._centred:
            self._centre(pairs[:_CENTRING_PAIRS])
        encoded = list(map(self._encode, pairs))
        targets = torch.tensor(duplicate, dtype=torch.float32).clamp(_SMOOTHING, 1 - _SMOOTHING)
        batches = _bucketed([each.shape[1] for each in encoded], self.device.training_batch, seed)
        weights = [each for each in self._network.parameters() if each.requires_grad]
        groups = [
            {"params": weights, "lr": min(_RATE_TIMES_SIZE / self._size, _HIGHEST_RATE)},
            {"params": [self._own["marks"]], "lr": _MARK_RATE},
        ]
        optimiser = torch.optim.AdamW(groups, fused=True)
        rise = math.ceil(len(batches) / 10)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / rise, (len(batches) - step) / (len(batches) - rise + 1))
        )
        scaler = torch.amp.GradScaler(self.device.name, enabled=self.device.precision is torch.float16)

        def add_gradients(batch: list[int], at_once: int) -> None:
            optimiser.zero_grad()
            for start in range(0, len(batch), at_once):
                part = batch[start : start + at_once]
                loss = torch.nn.functional.binary_cross_entropy_with_logits(
                    self._log_odds([encoded[place] for place in part]),
                    targets[part].to(self.device.name),
                    reduction="sum",
                )
                torch.autograd.backward(scaler.scale(loss / self.device.training_batch))

        for batch in batches:
            self._within_memory("training", add_gradients, batch)
            scaler.unscale_(optimiser)
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            scaler.step(optimiser)
            scaler.update()
            schedule.step()

    def score(self, pairs: Sequence[RowPair]) -> list[float]:
        """The log-odds that each pair is a duplicate."""
        encoded = list(map(self._encode, pairs))
        order = sorted(range(len(pairs)), key=lambda place: encoded[place].shape[1])
        scores = torch.zeros(len(pairs), device=self.device.name)

        def fill(places: list[int], at_once: int) -> None:
            for start in range(0, len(places), at_once):
                part = places[start : start + at_once]
                scores[part] = self._log_odds([encoded[place] for place in part])

        with torch.no_grad():
            self._within_memory("scoring", fill, order)
        return list(scores.nan_to_num(0.0).tolist())

    def save(self, folder: str) -> None:
        """Save the model as a folder of safetensors and JSON, which loads with no download."""
        self._network.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)
        save_file(self._own.state_dict(), Path(folder, _OWN_WEIGHTS))

    def _adapt(self, frozen_share: float) -> None:
        """Freeze the lower layers, and add the marks to what enters the first one that learns."""
        network, config = self._network, self._network.config
        stacks = [each for each in network.modules() if isinstance(each, torch.nn.ModuleList)]
        if not stacks or config.is_encoder_decoder:
            raise AliasError(f"{config.name_or_path} is not a stack of layers. Name an encoder, such as roberta-base.")
        layers = stacks[0]
        self._size = sum(map(torch.numel, layers.parameters()))
        self.pair_budget = min(int(self.device.capacity / self._size), _MOST_PAIRS)
        frozen = round(len(layers) * frozen_share)
        for part in (getattr(network.base_model, "embeddings", network.get_input_embeddings()), *layers[:frozen]):
            part.requires_grad_(False)
        layers[frozen].register_forward_pre_hook(lambda _, given: (given[0] + self._marks, *given[1:]))
        if config.model_type in _READ_FIRST_TOKEN:  # so the last layer need not finish the other tokens
            last = layers[-1].get_submodule("attention")
            last.register_forward_hook(lambda _, given, made: (made[0][:, :1], *made[1:]))

    def _centre(self, pairs: Sequence[RowPair]) -> None:
        """Centre the scores on these pairs. A head trained for another task starts out sure and wrong."""
        self._centred = True
        scores = np.array(self.score(pairs))
        self._own["centring"].copy_(torch.tensor([scores.mean(), 1 / max(scores.std(), 1)]))

    def _encode(self, pair: RowPair) -> torch.Tensor:
        """A pair as a tensor with one column per token: its id, its segment, its mark, and 1 for the attention mask."""
        sides, frame, done = self._reader(pair), self._frame, set()
        rows: list[list[int]] = [[], [], []]
        for token, segment, side in zip(frame["input_ids"], frame["token_type_ids"], frame.sequence_ids(), strict=True):
            if side is None or side not in done:
                tokens, marks = ([token], [0]) if side is None else sides[side]
                for row, more in zip(rows, (tokens, [segment] * len(tokens), marks), strict=True):
                    row += more
                done.add(side)
        return torch.tensor([*rows, [1] * len(rows[0])])

    def _log_odds(self, encoded: list[torch.Tensor]) -> torch.Tensor:
        padded = torch.nn.utils.rnn.pad_sequence([each.T for each in encoded], batch_first=True)
        tokens, segments, marks, mask = padded.to(self.device.name).unbind(2)
        inputs = {"input_ids": tokens.masked_fill(mask == 0, self._network.config.pad_token_id), "attention_mask": mask}
        if "token_type_ids" in self._tokenizer.model_input_names:
            inputs["token_type_ids"] = segments
        # A product, as the gradient of a look-up adds up in no fixed order on a GPU.
        self._marks = torch.nn.functional.one_hot(marks, MARKS).float() @ self._own["marks"]
        precision = self.device.precision
        with torch.autocast(self.device.name, precision, enabled=precision is not torch.float32):
            raw = self._network(**inputs).logits[:, 0].float()
        shift, scale = self._own["centring"].unbind()
        return torch.mul(raw - shift, scale)

    def _within_memory(self, job: str, work: Callable[[list[int], int], None], places: list[int]) -> None:
        """Halve the pairs taken at once until they fit. A training step still covers the whole batch."""
        while True:
            try:
                with fitting_in_memory():
                    return work(places, self._pairs_at_once[job])
            except OutOfMemoryError:
                if self._pairs_at_once[job] == 1:
                    raise
                self._pairs_at_once[job] //= 2


def _load(model: str) -> tuple[Any, Any]:
    # Mirrors of the hub have people set a timeout of decades, which overflows in the hub's HTTP client.
    hub.HF_HUB_ETAG_TIMEOUT = min(hub.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)
    try:
        network = AutoModelForSequenceClassification.from_pretrained(
            model, num_labels=1, ignore_mismatched_sizes=True, dtype=torch.float32, trust_remote_code=False
        )
        tokenizer = AutoTokenizer.from_pretrained(model, trust_remote_code=False)
    except Exception as error:  # the hub's client, the parsers and the readers of weights each have their own
        cause = next(iter(str(error).strip().splitlines()), type(error).__name__)
        raise AliasError(
            f'The language model "{model}" cannot be loaded: {cause}\nCheck the name and the network, or download a '
            "model elsewhere and name its folder. The rules work without it."
        ) from None
    if network.config.pad_token_id is None:
        network.config.pad_token_id = tokenizer.pad_token_id or tokenizer.eos_token_id or 0
    return tokenizer, network


def _bucketed(lengths: list[int], size: int, seed: int) -> list[list[int]]:
    """Batches of about one length, so that little is padding. They keep roughly the given order."""
    random, batches = np.random.default_rng(seed), []
    for start in range(0, len(lengths), size * _BATCHES_PER_BUCKET):
        bucket = sorted(range(start, min(start + size * _BATCHES_PER_BUCKET, len(lengths))), key=lengths.__getitem__)
        batches += [bucket[first : first + size] for first in random.permutation(range(0, len(bucket), size))]
    return batches
