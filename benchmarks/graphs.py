"""The quality of automatic senses, relatedness and graphs, and the speed of making them."""

import csv
import json
import os
import tempfile
from pathlib import Path

import numpy as np
from common import DATA, command_usage, gold_senses, report, side_by_side
from grouped_lists import GROUPED_LISTS, mean_best_f1
from scipy.sparse import triu
from scipy.stats import spearmanr

import labelgraph as lg
from labelgraph.readers.samples.annotated import read_annotations
from labelgraph.wordnet.database import open_wordnet
from labelgraph.wordnet.locate import find_wordnet
from labelgraph.wordnet.parse import REQUIRED_FILES

LABELS = DATA / "labels"


def senses():
    wordnet = open_wordnet()
    for name in (
        "imagenet/imagenet1k",
        "hico/hico_verb",
        "hico/hico_phrase",
        "coco/coco",
        "behavior/behavior",
        "things/things",
    ):
        gold, pos = gold_senses(f"{name}_gold.tsv"), ".v." if "hico" in name else ".n."
        chosen = lg.choose_senses(list(gold))
        right = np.array([bool(gold[sense.label].intersection(sense.synsets[:1])) for sense in chosen])
        flagged = np.array([sense.is_doubtful or not sense.synsets for sense in chosen])
        firsts = ([wordnet.names[s] for s in wordnet.synsets(label) if pos in wordnet.names[s]][:1] for label in gold)
        first = np.mean([bool(answers.intersection(own)) for answers, own in zip(gold.values(), firsts, strict=True)])
        report(
            name,
            f"{right.mean():.1%} (first sense {first:.1%}); "
            f"flags {flagged.mean():.1%}, with {flagged[~right].mean():.1%} of errors",
        )


def relatedness():
    for name in ("WS-353-ALL", "RG-65", "SIMLEX-999"):
        first, second, ratings = zip(
            *map(str.split, (LABELS / f"wordsim/EN-{name}.txt").read_text().splitlines()), strict=True
        )
        rho = {
            m: spearmanr(lg.relatedness(first, second, m).diagonal(), np.array(ratings, float))[0]
            for m in ("gloss", "vector")
        }
        report(f"Spearman on {name}", f"gloss {rho['gloss']:.3f}, vector {rho['vector']:.3f}")
    rows = list(csv.DictReader((LABELS / "wn_similarity/perl-vector-scores.tsv").open(), delimiter="\t"))
    ours = lg.relatedness([row["synset_a"] for row in rows], [row["synset_b"] for row in rows], "vector").diagonal()
    report("vector against the Perl tool", f"{spearmanr(ours, [float(row['vector_default']) for row in rows])[0]:.3f}")


def multithumos_senses():
    lines = (Path(__file__).parent / "multithumos_senses.txt").read_text().splitlines()
    accepted = {label: synsets for label, *synsets in map(str.split, lines[1:])}
    chosen = lg.choose_senses(list(accepted))
    wrong = [sense for sense in chosen if (*sense.synsets, "none")[0] not in accepted[sense.label]]
    flagged, caught = (sum(sense.is_doubtful for sense in senses) for senses in (chosen, wrong))
    report("MultiTHUMOS senses, in a model-labelled reading", f"{len(wrong)} wrong; {flagged} flagged, with {caught}")


def concepts():
    scores = []
    for title, read in GROUPED_LISTS.items():
        pairs = read()
        graph = lg.build([label for label, _ in pairs])
        scores.append(mean_best_f1(graph, pairs))
        report(f"Mean best F1: {title}", f"{scores[-1]:.3f} with {len(graph.layers['concepts'])} concepts")
    report("... and their mean", f"{np.mean(scores):.3f}")


def celeba():
    _, names, *rows = map(str.split, (LABELS / "celeba/list_attr_celeba.txt").read_text().splitlines())
    y = (np.array([row[1:] for row in rows], int) > 0).astype(float)
    lift = y.T @ y * len(y) / np.outer(y.sum(axis=0), y.sum(axis=0))
    masks = lg.build(names).masks("labels")
    positive, negative = (lift[triu(mask).nonzero()] for mask in (masks.H_p, masks.H_n))
    report("CelebA, positive pairs", f"{len(positive)}, of which {(positive < 0.25).sum()} under a quarter of chance")
    report("CelebA, negative pairs", f"{len(negative)}, of which {(negative > 1).sum()} above chance")


def multithumos():
    graph, file = (lg.build(LABELS / "multithumos/class_list.txt", 0.5), LABELS / "multithumos/multithumos.json")
    covered = np.count_nonzero(graph.masks("labels").V_p.sum(axis=1))
    report("MultiTHUMOS labels under a concept", f"{covered}, with {len(graph.layers['concepts'])} concepts")
    frames = read_annotations(file, graph, fps=10)
    y = frames.annotations.values[:, graph.label_nodes]
    learned = lg.learn_edges(lg.LabelGraph({"labels": graph.labels}, ids=graph.label_ids), file)
    for title, own, rows in (
        ("names", graph, y),
        ("training videos", learned, y[(frames.splits == "testing").repeat(frames.lengths)]),
    ):
        above_chance = (rows.T @ rows).toarray() * rows.shape[0] > np.outer(rows.sum(axis=0), rows.sum(axis=0))
        pairs = own.masks("labels").H_n
        report(f"H_n from {title}", f"{pairs.nnz // 2} pairs, {above_chance[pairs.nonzero()].mean():.1%} above chance")


def against_nltk(folder):
    import nltk
    from nltk.corpus.reader import WordNetCorpusReader

    copy, source = folder / "corpora/wordnet", find_wordnet()
    copy.mkdir(parents=True)
    for name in REQUIRED_FILES:
        (copy / name).write_bytes((source / name).read_bytes())
    (copy / "lexnames").write_text("".join(f"{number:02} file{number} 1\n" for number in range(45)))
    (copy / "index.sense").touch()
    nouns = [name for name in lg.synset_names() if ".n." in name[-6:]]
    rows, wordnet = nouns[::82][:1000], os.fspath(source) if isinstance(source, Path) else None
    nltk.data.path.append(str(folder))
    reader = WordNetCorpusReader(str(copy), None)
    pairs = [(reader.synset(a), reader.synset(b)) for a, b in zip(rows, nouns[41::82], strict=False)]
    jobs = {
        "nltk": lambda: [a.wup_similarity(b) for a, b in pairs],
        "ours": lambda: lg.relatedness(rows, nouns, "wup", wordnet=wordnet),
    }
    times = side_by_side(jobs, seconds=1)
    ours, theirs = len(rows) * len(nouns) / times["ours"], len(pairs) / times["nltk"]
    report("wup, pairs a second", f"{ours:,.0f}; NLTK {theirs:,.0f} ({ours / theirs:,.0f}×)")


def commands(folder):
    def timed(title, *arguments, **environment):
        report(title, command_usage(folder, *arguments, **environment))

    timed("MultiTHUMOS, cold", "build", "--labels", "multithumos.txt", LABELGRAPH_CACHE=str(folder / "cache"))
    timed("MultiTHUMOS, warm", "build", "--labels", "multithumos.txt")
    timed("1,000 tags", "build", "--labels", LABELS / "nuswide/TagList1k.txt")
    timed("Open Images' 19,995 names", "build", "--labels", LABELS / "openimages/class-descriptions.csv")
    lines = (LABELS / "imagenet/imagenet_synset_to_lemma.txt").read_text().splitlines()
    (folder / "names.txt").write_text("\n".join(line.split("\t")[1].split(",")[0] for line in lines))
    timed("ImageNet-21k from bare names", "build", "--labels", "names.txt")
    for suffix in ("html", "png"):
        timed(f"... drawn as .{suffix}", "draw", "names.npz", "-o", f"names.{suffix}")
    timed("... compared with itself", "diff", "names.npz", "names.npz")
    rng = np.random.default_rng(0)
    parents = (rng.random(100_000) * np.arange(100_000) / 3).astype(int)
    (folder / "tree.csv").write_text(
        "parent,child\n" + "".join(f"node {p},node {n}\n" for n, p in enumerate(parents) if n)
    )
    timed("A taxonomy of 100,000 nodes", "build", "--taxonomy", "tree.csv")
    # Ten labels a sample, long-tailed, in pairs that go together.
    drawn = (10_000 * rng.random((1_000_000, 5), np.float32) ** 3).astype(np.int32)
    np.savez(
        folder / "y.npz", label_indices=np.c_[drawn, drawn + 10_000].ravel(), label_indptr=np.arange(1_000_001) * 10
    )
    (folder / "flat.json").write_text(json.dumps([f"label {n}" for n in range(20_000)]))
    timed("Edges from 1M samples × 20,000 labels", "build", "--taxonomy", "flat.json", "--annotations", "y.npz")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        commands(Path(scratch))  # first: a child's peak memory starts from its parent's
        for part in (senses, multithumos_senses, relatedness, concepts, celeba, multithumos):
            part()
        against_nltk(Path(scratch))
