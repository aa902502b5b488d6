"""The manual's examples run, on the bundled list."""

import contextlib
import re
import shlex
import shutil
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import alias_em
from alias_em.cli.main import main
from alias_similarity.fields import TRANSFORMS
from alias_similarity.functions import BUILT_INS
from alias_similarity.kinds import KINDS
from tests.helpers import score
from tests.reference import reference

ROOT = Path(__file__).parents[1]
DEMO = ROOT / "alias_em" / "demo"
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
FROM_THE_START = ["tutorial.md", "kinds.md", "similarities.md", "learning.md"]
AFTER_THE_TUTORIAL = ["rules.md", "linking.md", "audit.md", "merging.md", "keeping-current.md", "files.md", "scale.md"]
KEYS = "yynn f\n"  # for an example that asks a person


def blocks(page):
    return re.findall(r"^```([^\n]*)\n(.*?)^```", PAGES[page].read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def sections(path):
    """A page's headings, as a link spells them after `#`."""
    headings = re.findall(r"^#+ (.+)", path.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def command_lines(block):
    lines = (shlex.split(line, comments=True) for line in block.replace("\\\n", "").splitlines() if "alias-em " in line)
    return [words[words.index("alias-em") + 1 :] for words in lines if "alias-em" in words]


def run_examples(page, cli):
    """`console` blocks are run, and `sh` blocks, which need a server, a model or a cluster, only parsed."""
    names = {}
    for language, block in blocks(page):
        if language == "console":
            for words in command_lines(block):
                cli("", *words, keys=Path("customers.csv").read_bytes() if "-" in words else KEYS)
        elif language == "python rules":
            Path("mine.txt").write_text(block)
            assert alias_em.apply("customers.csv", rules="mine.txt", id="id").summary.clusters < 1900
        elif language == "python file":
            Path(block.partition("\n")[0].removeprefix("# ")).write_text(block)
        elif language == "python":
            exec(block, names)


@pytest.fixture(scope="module")
def after_the_tutorial(tmp_path_factory):
    """The bundled list with its project and output, and the other files that the pages name."""
    with contextlib.chdir(folder := tmp_path_factory.mktemp("manual")):
        shutil.copy(DEMO / "truth.csv", ".")
        customers = pd.read_csv(DEMO / "customers.csv", dtype=str).assign(updated="2024-05-01", spent="10")
        new = customers[:20].assign(id=range(9000, 9020))
        lists = {"customers": customers, "new": new, "ours": customers[::2], "theirs": customers[1::2]}
        for name, frame in lists.items():
            frame.to_csv(f"{name}.csv", index=False)
        for name, sheet in (("customers.xlsx", "Sheet1"), ("book.xlsx", "Q1 2024")):
            customers.to_excel(name, sheet_name=sheet, index=False)
        with duckdb.connect("shop.duckdb") as shop:
            shop.execute("CREATE TABLE customers AS SELECT *, true AS active FROM 'customers.csv'")
        result = alias_em.dedupe("customers.csv", id="id", truth="truth.csv", labels=30, ignore=["updated", "spent"])
        result.write("out.csv")
        result.rules.save("rules.txt")
    return folder


@pytest.mark.parametrize("page", FROM_THE_START)
def test_the_examples_run_on_the_bundled_list(page, cli):
    shutil.copytree(DEMO, ".", dirs_exist_ok=True)
    run_examples(page, cli)


@pytest.mark.parametrize("page", AFTER_THE_TUTORIAL)
def test_the_examples_run_on_a_learned_project(page, cli, after_the_tutorial):
    shutil.copytree(after_the_tutorial, ".", dirs_exist_ok=True)
    run_examples(page, cli)


def test_every_console_block_is_run():
    with_commands = {page for page in PAGES if "console" in dict(blocks(page))}
    assert with_commands <= {*FROM_THE_START, *AFTER_THE_TUTORIAL}


@pytest.mark.parametrize("page", PAGES)
def test_every_command_shown_parses_and_every_link_leads_somewhere(page):
    for language, block in blocks(page):
        for name, *words in command_lines(block) if language in ("sh", "console") else []:
            assert main.commands[name].make_context(name, words)
        if language.startswith("python"):
            compile(block, page, "exec")
    for name, section in re.findall(r"\]\(([^)#:]+)#?([^):]*)\)", PAGES[page].read_text(encoding="utf-8")):
        target = PAGES[page].parent / name
        assert target.exists()
        assert not section or section in sections(target)


def test_the_reference_is_current():
    assert PAGES["reference.md"].read_text(encoding="utf-8") == reference() + "\n", "run: make format"


def test_every_built_in_and_every_page_is_listed():
    functions, readme = (PAGES[name].read_text(encoding="utf-8") for name in ("similarities.md", "README.md"))
    assert [name for name in BUILT_INS if f"`{name}(" not in functions] == []
    assert [name for name in PAGES if f"docs/{name}" not in readme] == ["README.md"]


def test_every_kind_is_listed_with_its_parts_and_true_examples():
    page = PAGES["kinds.md"].read_text(encoding="utf-8")
    rows = [row.split("|")[1:4] for row in re.findall(r"^\| [a-z].*", page, re.MULTILINE)]
    assert sorted(name for names, _, _ in rows for name in names.strip().split(", ")) == sorted(map(str, KINDS))
    assert [name for name, each in TRANSFORMS.items() if each.is_part and f"`{name}`" not in page] == []
    for names, same, different in rows:
        columns = f'columns = {{"a": "{names.strip().split(", ")[0]}"}}'
        for expected, examples in [*((1, each) for each in re.split(r"(?<=`); (?=`)", same)), (0, different)]:
            values = re.findall(r"`([^`]+)`", examples)
            assert all(score('same("a")', columns, a=[values[0], other]) == expected for other in values[1:]), values


def test_the_readme_shows_what_the_demo_prints(cli):
    assert dict(blocks("README.md"))["text"] in cli("demo").stdout
