"""The manual's examples, run as written, each page in a folder of its own.

`pycon` blocks are doctests that share their names down the page. In `console` blocks each
`$ bayesnet …` line is run and its output compared. A `yaml` or `csv` block whose first line is
`# name.suffix` is saved under that name first. `...` stands for any text.
"""

import doctest
import re
import shlex
import shutil
import subprocess
import sys

import pytest
import typer

from bayesnet.cli import _app
from tests.shared import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(pycon|console|yaml|csv)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_python(block, names, page, line):
    test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), line)
    report = []
    failed, _ = doctest.DocTestRunner(optionflags=FLAGS).run(
        test, out=report.append, clear_globs=False
    )
    assert not failed, "".join(report)
    names.update(test.globs)


def run_commands(block):
    for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, _, expected = step.partition("\n")
        words = shlex.split(command, comments=True)
        assert words[0] == "bayesnet", f"only bayesnet runs in a console block: {command}"
        done = subprocess.run(
            [sys.executable, "-m", *words],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            check=False,
        )
        matches = doctest.OutputChecker().check_output(expected, done.stdout, FLAGS)
        assert matches, f"$ {command}\nexpected:\n{expected}\ngot:\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run_as_written(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "networks", tmp_path / "networks")
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    names = {"__name__": "__main__"}
    for match in BLOCK.finditer(text):
        kind, block = match.groups()
        if kind == "pycon":
            run_python(block, names, page, text.count("\n", 0, match.start(2)))
        elif kind == "console":
            run_commands(block)
        elif saved := re.match(r"# (\S+\.\w+)\n", block):
            body = block if kind == "yaml" else block[saved.end() :]
            (tmp_path / saved[1]).write_text(body, encoding="utf-8")


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.M)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for path, anchor in re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"]*)#?([^)"]*)', text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    contents = prose(PAGES[0]).partition("## Manual")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in contents] == []


def test_the_page_on_the_command_names_every_flag():
    def flags(command):
        yield from (flag for option in command.params for flag in option.opts if flag[0] == "-")
        for subcommand in getattr(command, "commands", {}).values():
            yield from flags(subcommand)

    named = re.findall(r"(?<![\w-])--?[a-z][a-z-]*", prose(ROOT / "docs" / "command.md"))
    assert set(flags(typer.main.get_command(_app))) - set(named) == set()
