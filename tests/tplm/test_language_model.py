"""The parts that need torch. Most use a tiny model made here; one fine-tunes a real pretrained one."""

import dataclasses
import json
import shutil
import string
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import alias_em
from alias_em import AliasError
from alias_em.data.truth import truth_oracle
from alias_em.tplm.process import ModelProcess
from alias_em.tplm.session import ModelSession
from benchmarks.generators import customers
from tests.helpers import lacking, read_csv
from tests.page_client import serve  # noqa: F401


@pytest.fixture(scope="module", autouse=True)
def extra():
    if not (find_spec("torch") and find_spec("transformers")):
        lacking("the tplm extra is not installed")


@pytest.fixture(scope="module")
def cpu(extra):
    from alias_em.tplm.devices import choose_device

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ALIAS_EM_DEVICE", "cpu")
        return choose_device()


@pytest.fixture(scope="module")
def tiny_model(extra, tmp_path_factory):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "col", "val", *letters, *(f"##{each}" for each in letters)]
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    folder = tmp_path_factory.mktemp("tiny")
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(tokens), initializer_range=0.2, **sizes)).save_pretrained(folder)
    BertTokenizer(vocab={token: place for place, token in enumerate(tokens)}).save_pretrained(folder)
    return str(folder)


def offers(count, seed):
    """Pairs that are duplicates when their colours mean the same, which no shared word gives away."""
    random = np.random.default_rng(seed)
    colours = [("red", "crimson"), ("blue", "navy")]
    pairs, duplicate = [], []
    for _ in range(count):
        first, second = random.integers(2, size=2)
        thing = str(random.choice(["lamp", "chair", "kettle", "coat", "bicycle", "rug"]))
        pairs.append(({"title": f"{colours[first][0]} {thing}"}, {"title": f"{thing} in {colours[second][1]}"}))
        duplicate.append(bool(first == second))
    return pairs, duplicate


def test_a_pretrained_model_learns_and_scores_the_same_once_saved(cpu, tmp_path):
    from alias_em.tplm.classifier import PairClassifier

    try:
        classifier = PairClassifier(cpu.default_model, cpu)
    except AliasError as error:
        lacking(str(error))
    unseen, truth = offers(60, seed=1)
    before = np.mean((np.array(classifier.score(unseen)) >= 0) == truth)
    classifier.train(*offers(240, seed=2), seed=0)
    scores = classifier.score(unseen)
    assert before < 0.9 < np.mean((np.array(scores) >= 0) == truth)
    classifier.save(str(tmp_path))
    assert PairClassifier(str(tmp_path), cpu).score(unseen) == scores
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors"}


def test_the_tuned_path_scores_as_transformers_does(cpu, tiny_model):
    import torch

    from alias_em.tplm.classifier import PairClassifier, _load

    pairs = [({"a": "x1 yy", "b": ""}, {"a": "z", "b": "[SEP] w"}), ({"a": "x", "b": "q"}, {"a": "x", "b": ""})]
    texts = ["COL a VAL x1 yy", "COL a VAL x COL b VAL q"], ["COL a VAL z COL b VAL [ SEP ] w", "COL a VAL x"]
    ours = PairClassifier(tiny_model, dataclasses.replace(cpu, precision=torch.float32)).score(pairs)
    torch.manual_seed(0)
    tokenizer, network = _load(tiny_model)
    theirs = network(**tokenizer(*texts, padding=True, return_tensors="pt")).logits[:, 0].tolist()
    assert ours == pytest.approx(theirs, abs=1e-4)
    assert abs(ours[0] - ours[1]) > 0.01


@pytest.mark.parametrize(
    "wording",
    [
        "CUDA out of memory. Tried to allocate 2.00 GiB.",
        "DefaultCPUAllocator: can't allocate memory: you tried to allocate 9 bytes.",
        "DefaultCPUAllocator: not enough memory: you tried to allocate 9 bytes.",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
    ],
)
def test_a_batch_that_does_not_fit_is_halved_with_the_same_result(cpu, tiny_model, wording):
    from alias_em.tplm.classifier import PairClassifier

    def trained(fitting):
        def refuse(module, arguments, inputs):
            if len(inputs["input_ids"]) > fitting:
                raise RuntimeError(wording)

        classifier = PairClassifier(tiny_model, cpu)
        classifier._network.register_forward_pre_hook(refuse, with_kwargs=True)
        classifier.train(*offers(32, seed=2), seed=0)
        return classifier.score(offers(20, seed=1)[0])

    assert trained(fitting=3) == pytest.approx(trained(fitting=100), abs=0.02)
    with pytest.raises(AliasError, match="does not fit in memory"):
        trained(fitting=0)


def test_an_optimiser_that_does_not_fit_is_reported_as_such(cpu, tiny_model, monkeypatch):
    import torch

    from alias_em.tplm.classifier import PairClassifier

    def refuse(*arguments):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    monkeypatch.setattr(torch.optim.AdamW, "_init_group", refuse)
    with pytest.raises(AliasError, match="does not fit in memory"):
        PairClassifier(tiny_model, cpu).train(*offers(8, seed=2), seed=0)


def test_a_card_that_torch_has_no_code_for_gives_way_to_the_cpu(monkeypatch):
    import torch

    from alias_em.tplm.devices import choose_device

    def refuse(*arguments, **options):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nFor debugging...")

    monkeypatch.delenv("ALIAS_EM_DEVICE", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: False)
    monkeypatch.setattr(torch, "ones", refuse)
    device = choose_device()
    assert device.name == "cpu"
    assert device.notice.endswith("for execution on the device). The language model runs on the CPU.")
    monkeypatch.setenv("ALIAS_EM_DEVICE", "cuda")
    with pytest.raises(AliasError, match="no kernel image"):
        choose_device()


@pytest.fixture
def gpu(monkeypatch):
    import torch

    from alias_em.tplm.devices import choose_device

    if not torch.cuda.is_available():
        pytest.skip("there is no CUDA GPU")
    monkeypatch.setenv("ALIAS_EM_DEVICE", "cuda")
    return choose_device()


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_a_model_trained_on_a_gpu_scores_alike_on_the_cpu(gpu, cpu, tiny_model, tmp_path, precision):
    import torch

    from alias_em.tplm.classifier import PairClassifier

    classifier = PairClassifier(tiny_model, dataclasses.replace(gpu, precision=getattr(torch, precision)))
    pairs = [({"code": f"k{number}"}, {"code": f"k{number + number % 2}"}) for number in range(100, 900)]
    duplicate = [left == right for left, right in pairs]
    classifier.train(pairs[:760], duplicate[:760], seed=0)
    scores = classifier.score(pairs[760:])
    assert roc_auc_score(duplicate[760:], scores) > 0.9
    classifier.save(str(tmp_path))
    on_cpu = PairClassifier(str(tmp_path), dataclasses.replace(cpu, precision=torch.float32))
    assert on_cpu.score(pairs[760:]) == pytest.approx(scores, abs=0.2)


def test_a_gpu_short_of_memory_scores_in_smaller_batches(gpu, tiny_model):
    import torch

    from alias_em.tplm.classifier import PairClassifier

    classifier = PairClassifier(tiny_model, dataclasses.replace(gpu, scoring_batch=8192))
    pairs = offers(8192, seed=1)[0]
    roomy = classifier.score(pairs)
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + 50e6
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.get_device_properties(0).total_memory)
    try:
        assert classifier.score(pairs) == pytest.approx(roomy, abs=0.1)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert classifier._pairs_at_once["scoring"] < 8192


def test_mixed_precision_trains(cpu, tiny_model):
    import torch

    from alias_em.tplm.classifier import PairClassifier

    classifier = PairClassifier(tiny_model, dataclasses.replace(cpu, precision=torch.bfloat16))
    pairs = [({"code": f"k{number}"}, {"code": f"k{number + number % 2}"}) for number in range(100, 500)]
    duplicate = [left == right for left, right in pairs]
    classifier.train(pairs[:360], duplicate[:360], seed=0)
    assert roc_auc_score(duplicate[360:], classifier.score(pairs[360:])) > 0.9


def test_training_imports_no_database_or_compiler():
    code = "import sys, alias_em.tplm.worker, alias_em.tplm.classifier; print({'duckdb', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.fixture(scope="module")
def trained(tiny_model, tmp_path_factory):
    """A folder with a list, and a project learned by a person who did not wait for the model."""
    folder = tmp_path_factory.mktemp("trained")
    for table, name in zip(customers.generate(500, seed=3), ("people.csv", "truth.csv"), strict=True):
        table.to_pandas().to_csv(folder / name, index=False)
    session = ModelSession(folder / "people.csv", id="id", tplm=tiny_model, project=folder / "people.alias", quiet=True)
    truthful, statuses = truth_oracle(folder / "truth.csv", session.dataset), []
    session.ask(lambda question: statuses.append(question.model_status) or truthful(question), 106)
    session.finish()
    session.close()
    assert "joins in at 100" in statuses[0]
    assert "training in the background" in statuses[100]
    return folder


@pytest.fixture
def project(trained):
    """A copy, in which the model has weight whatever it learned, and the rules have an unsure leaf."""
    shutil.copytree(trained, ".", dirs_exist_ok=True)
    change_settings(fusion={"weight": 0.3, "checks": 50})
    rules = Path("people.alias/rules.txt")
    rules.write_text(rules.read_text().replace("duplicate()", "unsure(1)").replace("duplicate(", "unsure("))


def change_settings(**changes):
    path = Path("people.alias/reranker/reranker.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_apply_and_explain_say_what_the_model_decided(project, cli):
    applied = cli("apply people.csv -o out.csv --pairs pairs.csv --rerank")
    assert "unsure pairs with" in applied.stderr
    assert "language model" in applied.stdout
    assert alias_em.evaluate("out.csv", "truth.csv", id="id").f1 > 0.85
    left, right, probability, _ = next(line for line in read_csv("pairs.csv") if line[3] == "language model")
    why = alias_em.explain("people.csv", left, right, rerank=True, quiet=True)
    assert (why.rule, why.probability) == ("language model", pytest.approx(float(probability), abs=0.0011))
    assert f"the language model's {why.reranked.model:.3f} (weight 0.3)" in str(why)


def test_the_page_re_ranks_and_says_why(project, serve):  # noqa: F811
    page = serve("people.csv")
    assert page("status")["has_model"]
    page.run(rerank=True)
    assert page("summary")["pairs_per_rule"]["language model"] > 0
    pairs = page.http.get("/download/pairs.csv", params={"token": page.token}).text.splitlines()
    ids, row_of = next(line for line in pairs if "language model" in line).split(",")[:2], read_csv("people.csv")[1:]
    rows = [place for place, values in enumerate(row_of) if values[0] in ids]
    assert "the language model's" in page("why", rows=rows)["details"]
    page("use_model", on=True)
    assert page.finish("learning")["error"] is None
    assert page("question")["uses_model"]


def test_only_the_users_answers_are_labels(project):
    assert len(alias_em.labels("people.csv")) <= 106
    stored = {path.suffix for path in Path("people.alias/reranker").rglob("*.*")}
    assert stored == {".json", ".safetensors", ".npz"}


def test_a_model_without_weight_is_not_loaded_and_the_user_is_told(project, cli):
    change_settings(fusion={"weight": 0, "checks": 50})
    shutil.rmtree("people.alias/reranker/model")
    applied = cli("apply people.csv -o out.csv --rerank")
    assert "does not help, so it gets no weight" in applied.stderr
    assert "committee" in applied.stdout


def test_in_a_link_a_model_without_weight_leaves_the_rules_result(project, cli):
    change_settings(fusion={"weight": 0, "checks": 50}, link=True)
    link = "apply people.csv people.csv --id id --project linked --rules people.alias/rules.txt -o"
    shutil.copytree("people.alias/reranker", "linked/reranker")
    cli(link, "plain.csv")
    assert "The rules' result stands" in cli(link, "reranked.csv", "--rerank").stderr
    assert read_csv("reranked.csv") == read_csv("plain.csv")


def test_learning_goes_on_from_the_saved_model(project, cli):
    def taught():
        return json.loads(Path("people.alias/reranker/model/lessons.json").read_text())

    before = taught()
    assert "It is saved in" in cli("learn people.csv --truth truth.csv --labels 110 --tplm").stderr
    assert len(taught()["taught"]) > len(before["taught"])
    assert before["held_out"].items() < taught()["held_out"].items()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda: change_settings(format=2), "has format 2"),
        (lambda: change_settings(columns={"name": "name"}), "trained on other columns"),
        (lambda: Path("people.alias/reranker/committee.npz").write_text("x"), "is damaged"),
        (lambda: shutil.rmtree("people.alias/reranker"), "Run `learn --tplm` first"),
    ],
)
def test_a_reranker_that_cannot_be_used_is_refused_and_the_rules_still_run(project, cli, spoil, message):
    spoil()
    assert message in cli("apply people.csv -o out.csv --rerank", status=2).stderr
    cli("apply people.csv -o out.csv")


def test_a_model_that_cannot_be_had_leaves_no_project(people_files, cli):
    Path("empty").mkdir()
    assert "Check the name and the network" in cli("learn people.csv --tplm empty", status=2).stderr
    assert not Path("people.alias").exists()


def test_without_the_extra_the_message_says_how_to_get_it(tmp_path, monkeypatch):
    (tmp_path / "torch.py").write_text("raise ImportError('No module named torch')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=";" if sys.platform == "win32" else ":")
    with pytest.raises(AliasError, match=r'pip install "\.\[tplm\]"'):
        ModelProcess(None)
