"""Every example in the README and the manual runs, a page at a time, in a folder with its own `models.py`.

A `sh` block's `labelgraph` commands run; a block whose first line is `# name.suffix` is saved under that name.
`console` blocks need the user's own downloads, so only their options are checked.
"""

import re
import runpy
import shlex
from pathlib import Path

import pytest

import labelgraph
import labelgraph_models
from labelgraph_cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def commands(block):
    lines = (line.removeprefix("$ ") for line in block.replace("\\\n", " ").splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("labelgraph ")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links(cli, page):
    text, names = page.read_text("utf-8"), {}
    Path("models.py").write_text("raise ImportError")
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if language == "python":
            exec(block, names)
        elif language == "sh":
            for arguments in commands(block):
                cli(*arguments)
        elif language == "console":
            for name, *arguments in commands(block):
                main.get_command(None, name).make_context(name, arguments)
        elif file := re.match(r"# (\S+\.\w+)\n", block):
            Path(file[1]).write_text(block[file.end() :], "utf-8")
    links = re.findall(r"\]\((?!http)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_demo_shows_a_gain(capsys):
    accuracies = runpy.run_path(str(ROOT / "examples/digits.py"))["accuracies"]
    assert accuracies["graph"] > max(accuracies[name] for name in ("fine-only", "flat", "self-trained")) + 0.02
    assert "Test accuracy" in capsys.readouterr().out


def test_the_manual_names_every_public_name_and_setting():
    reference, settings = ((ROOT / f"docs/{page}.md").read_text("utf-8") for page in ("reference", "settings"))
    names = [*labelgraph.__all__, *labelgraph_models.__all__, *main.list_commands(None)]
    assert [name for name in names if f"`{name}`" not in reference] == []
    assert [name for name in labelgraph_models.Settings.model_fields if f"`{name}`" not in settings] == []
