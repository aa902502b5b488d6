"""The manual's examples run, on the bundled list."""

import re
import shlex
import shutil
from importlib import resources
from pathlib import Path

import pytest

import alias_em
from alias_em.cli.main import main
from alias_similarity.functions import BUILT_INS
from tests.reference import reference

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
SELF_CONTAINED = ["tutorial.md", "rules.md", "similarities.md", "learning.md", "scale.md"]


def blocks(page):
    return re.findall(r"^```([^\n]*)\n(.*?)^```", PAGES[page].read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def command_lines(block):
    lines = (shlex.split(line, comments=True) for line in block.replace("\\\n", "").splitlines() if "alias-em " in line)
    return [words[words.index("alias-em") + 1 :] for words in lines if "alias-em" in words]


@pytest.mark.parametrize("page", SELF_CONTAINED)
def test_the_examples_run(page, cli):
    for name in ("customers.csv", "truth.csv"):
        shutil.copy(resources.files("alias_em") / "demo" / name, name)
    names = {}
    for language, block in blocks(page):
        if language == "console":
            for words in command_lines(block):
                cli("", *words)
        elif language == "python rules":
            Path("mine.txt").write_text(block)
            assert alias_em.apply("customers.csv", rules="mine.txt", id="id").summary.clusters < 1900
        elif language == "python":
            exec(block, names)


@pytest.mark.parametrize("page", PAGES)
def test_every_command_shown_parses_and_every_link_leads_somewhere(page):
    for language, block in blocks(page):
        for name, *words in command_lines(block) if language in ("sh", "console") else []:
            assert main.commands[name].make_context(name, words)
        if language.startswith("python"):
            compile(block, page, "exec")
    for target in re.findall(r"\]\(([^)#:]+)[)#]", PAGES[page].read_text(encoding="utf-8")):
        assert (PAGES[page].parent / target).exists()


def test_the_reference_is_current():
    assert PAGES["reference.md"].read_text(encoding="utf-8") == reference() + "\n", "run: make format"


def test_every_built_in_and_every_page_is_listed():
    functions, readme = (PAGES[name].read_text(encoding="utf-8") for name in ("similarities.md", "README.md"))
    assert [name for name in BUILT_INS if f"`{name}(" not in functions] == []
    assert [name for name in PAGES if f"docs/{name}" not in readme] == ["README.md"]
