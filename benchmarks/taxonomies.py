"""The speed of reading taxonomies, of refusing those past the node limit, and of merging."""

import sys
import tempfile
from pathlib import Path

from common import DATA, command_usage, report

from labelgraph.readers.taxonomies.hierarchy import MAX_NODES

PAST_THE_LIMIT = MAX_NODES + 100_000
SKOS = "http://www.w3.org/2004/02/skos/core#"

# The text before the nodes, the text for node n under node p, and the text after them.
FORMS = {
    "edges.csv": ("parent,child\n", "node {p},node {n}\n", ""),
    "pairs.txt": ("", "{p} {n}\n", ""),
    "relatives.csv": ("id,name,parent_id\n0,root,\n", "{n},node {n},{p}\n", ""),
    "groups.csv": ("name,group\n", "node {n},group {p}\n", ""),
    "paths.txt": ("", "all > group {p} > node {n}\n", ""),
    "children.tsv": ("", "\t".join(f"node {{n}}{digit}" for digit in ("", *range(10))) + "\n", ""),
    "outline.txt": ("all\n", "  node {n}\n", ""),
    "nested.json": ('{"all": ["node 0"', ', "node {n}"', "]}"),
    "records.json": ('[{"id": 0, "name": "root"}', ', {{"id": {n}, "name": "node {n}", "parent_id": {p}}}', "]"),
    "nested.yaml": ("all:\n", "  - node {n}\n", ""),
    "terms.obo": ("", "[Term]\nid: T:{n}\nname: node {n}\nis_a: T:{p}\n\n", ""),
    "skos.ttl": (
        f"@prefix skos: <{SKOS}> .\n@prefix : <urn:x:> .\n",
        ":n{n} a skos:Concept ; skos:broader :n{p} .\n",
        "",
    ),
    "tree.graphml": (
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph edgedefault="directed">\n',
        '<node id="{n}"/><edge source="{p}" target="{n}"/>\n',
        "</graph></graphml>",
    ),
    "header.arff": ("@relation r\n@attribute class hierarchical root/g0", ",g{p}/g{n}", "\n@data\n"),
}


def write(path, count):
    before, each, after = FORMS[path.name]
    rows = count // 10 if path.name == "children.tsv" else count
    with path.open("w") as file:
        file.write(before)
        file.writelines(each.format(n=n, p=(n - 1) // 8) for n in range(1, rows))
        file.write(after)


def timed(folder, *arguments, fails=False):
    return command_usage(folder, "build", *arguments, "-o", "graph.npz", fails=fails)


def formats(folder, names):
    for name in names:
        write(folder / name, 100_000)
        built = timed(folder, "--taxonomy", name)
        write(folder / name, PAST_THE_LIMIT)
        refused = timed(folder, "--taxonomy", name, fails=True)
        assert "limit" in refused.printed, refused.printed
        report(name, f"100,000 nodes built: {built}; {PAST_THE_LIMIT:,} refused: {refused}")
        (folder / name).unlink()


def merging(folder):
    for title, file in (("ImageNet-1k", "LOC_synset_mapping.txt"), ("ImageNet-21k", "imagenet_synset_to_lemma.txt")):
        timed(folder, "--labels", DATA / "labels/imagenet" / file, "--exclusive")
        (folder / "graph.npz").rename(folder / "imagenet.npz")
        merged = timed(folder, "--merge", "cifar100", "--merge", "imagenet.npz")
        report(f"Merging the graphs of CIFAR-100 and {title}", merged)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        formats(Path(scratch), sys.argv[1:] or FORMS)
        if not sys.argv[1:]:
            merging(Path(scratch))
