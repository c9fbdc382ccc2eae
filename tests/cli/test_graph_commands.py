import json
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import labelgraph as lg
from labelgraph_cli.main import COMMANDS


def test_build_uses_the_shipped_list_unless_there_is_a_file(cli, caplog):
    result = cli("build", "--labels", "multithumos.txt", "--threshold", 0.5)
    assert "shipped list" in result.stderr
    assert all(part in result.stdout for part in ("concepts", "H_n", "doubtful", "Isolated labels (1): NoHuman"))
    assert len(lg.load("multithumos.npz").labels) == 65
    Path("multithumos.txt").write_text("Run\nWalk\n")
    cli("build", "--labels", "multithumos.txt")
    assert json.loads(cli("inspect", "multithumos.npz", "--json").stdout)["labels"] == 2


def test_a_default_name_never_replaces_another_kind_of_file(cli):
    Path("train.txt").write_text("dog\ncat\n")
    np.savez("train.npz", labels=[0, 1])
    assert "-o" in cli("build", "--labels", "train.txt", status=1).stderr
    assert (
        "inputs"
        in cli("build", "--labels", "train.txt", "--annotations", "train.npz", "-o", "train.npz", status=1).stderr
    )
    assert list(np.load("train.npz")) == ["labels"]


def test_sweep_writes_nothing(cli):
    assert len(cli("build", "--labels", "voc.txt", "--sweep").stdout.splitlines()) == 9
    assert not list(Path().iterdir())


def test_inspect_label_and_diff(cli, pets):
    lg.save(pets, "old.npz")
    lg.save(pets.replace(edges=pets.is_a).reorder(["cat", "dog", "wolf", "car", "bus"]), "new.npz")
    assert "Negative edges, same layer (1)\n  car  1.00  sibling" in cli("inspect", "old.npz", "--label", "dog").stdout
    changes = json.loads(cli("diff", "old.npz", "new.npz", "--json").stdout)
    assert {kind: len(entries) for kind, entries in changes.items()} == {"label columns changed": 2, "edges removed": 5}
    assert cli("diff", "old.npz", "old.npz").stdout == "No differences.\n"


def test_exports_keep_text_as_text(cli):
    lg.save(lg.LabelGraph({"labels": ["=1+1", "<a>"]}, lg.Edges(0, 1, -1)), "g.npz")
    for suffix in ("csv", "gexf"):
        cli("export", "g.npz", "-o", f"g.{suffix}")
    assert Path("g.csv").read_text().splitlines()[1].startswith("'=1+1,<a>,-1")
    assert nx.read_gexf("g.gexf").edges["=1+1", "<a>"]["sign"] == -1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("build --labels absent.txt", "absent.txt: no such file"),
        ("build --labels voc.txt --measure cosine", "Use one of: gloss"),
        ("build --labels voc.txt -o /proc/version/g.npz", "/proc/version"),
        ("inspect voc --label dgo", "Did you mean 'dog'"),
        ("export voc -o g.dot", ".graphml"),
        ("evaluate absent --data x.npz", "no trained model"),
        ("train --graph voc --data x.npz --set epoch=1 -o run", "Did you mean 'epochs'"),
    ],
)
def test_a_mistake_gets_one_message(cli, arguments, message):
    assert message in cli(*arguments.split(), status=1).stderr.splitlines()[-1]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(cli, command):
    assert f"  labelgraph {command} " in cli(command, "--help").stdout


def python(program):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)


def test_help_and_a_build_load_nothing_heavy(cli):
    program = """
import sys
from labelgraph_cli.main import main
for arguments in ("--help", "train --help", "build --labels voc.txt"):
    main(arguments.split(), standalone_mode=False)
print({"torch", "nltk", "gensim", "networkx", "matplotlib"} & sys.modules.keys())"""
    assert python(program).stdout.splitlines()[-1] == "set()"


def test_a_missing_extra_is_one_line(cli):
    program = """
import sys
from labelgraph_cli.main import main
sys.modules["torch"] = None
main("evaluate run --data x".split())"""
    assert (
        python(program).stderr
        == 'Error: torch is not installed. In your labelgraph checkout, run: pip install ".[models]"\n'
    )
