import inspect
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from labelgraph_cli.main import COMMANDS


@pytest.mark.parametrize(
    "command", ["export voc -o a.yaml", "export voc -o a.csv", "draw voc -o a.html", "senses --labels voc.txt -o a.tsv"]
)
def test_an_output_is_replaced_until_it_is_edited(cli, command):
    cli(*command.split())
    cli(*command.split())
    path = Path(command.split()[-1])
    edited = path.read_text().replace("dog", "hound")
    path.write_text(edited)
    assert "edited" in cli(*command.split(), status=1).stderr
    assert path.read_text() == edited


def test_a_moved_output_is_still_ours(cli):
    cli("export", "voc", "-o", "a.csv")
    Path("a.csv").rename("b.csv")
    cli("export", "coco", "-o", "b.csv")
    assert "zebra" in Path("b.csv").read_text()


def test_no_file_of_another_kind_is_replaced(cli):
    np.savez("data.npz", labels=[0, 1])
    cli("build", "--labels", "voc.txt", "-o", "data.npz", status=1)
    assert list(np.load("data.npz")) == ["labels"]
    cli("export", "voc", "-o", "edges.csv")
    cli("senses", "--labels", "voc.txt", "-o", "edges.csv", status=1)


@pytest.mark.parametrize("setting", ["annotations: [pets.npz]", "extend: pets.npz", "taxonomy: pets.npz"])
def test_a_recipes_own_files_are_inputs(cli, setting):
    cli("build", "--labels", "voc.txt", "-o", "pets.npz")
    Path("pets.yaml").write_text(f"labels: voc.txt\n{setting}\n")
    assert "one of the inputs" in cli("build", "--recipe", "pets.yaml", status=1).stderr


def test_an_input_is_recognised_through_a_link(cli):
    cli("senses", "--labels", "voc.txt")
    Path("link.tsv").symlink_to("senses.tsv")
    assert "one of the inputs" in cli("senses", "--labels", "voc.txt", "--senses", "link.tsv", status=1).stderr


@pytest.mark.parametrize("name", [name for name in COMMANDS if name not in ("train", "compare")])  # these write folders
def test_every_command_with_an_output_follows_the_rule(name):
    source = inspect.getsource(import_module(f"labelgraph_cli.{name}"))
    assert '"--output"' not in source or "output_path(" in source
