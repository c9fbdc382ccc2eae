import csv
import sys

import numpy as np
import pytest
from scipy.stats import spearmanr

import labelgraph as lg
from labelgraph.wordnet.database import open_wordnet

CLASSIC = ("path", "wup", "lch", "res", "jcn", "lin")
MIXED = ["dog.n.01", "cat.n.01", "car.n.01", "run.v.01", "walk.v.01", "restrain.v.01", "red.s.01", "quickly.r.01"]


def pair_scores(first, second, measure, **options):
    return lg.relatedness(first, second, measure, **options).diagonal()


def gensim_models():
    return pytest.importorskip("gensim.models", reason="gensim has no wheel for this Python")


def table(path):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


@pytest.mark.parametrize("measure", ["gloss", "vector", *CLASSIC])
def test_scores_are_finite_and_symmetric_across_parts_of_speech(measure):
    scores = lg.relatedness(MIXED, MIXED, measure)
    assert np.isfinite(scores).all()
    np.testing.assert_allclose(scores, scores.T, atol=1e-5)
    assert (scores.diagonal() >= scores.max(axis=1) - 1e-5).all()
    assert 0 < scores[0, 1] < scores[0, 0]
    everything = lg.relatedness(MIXED[:2], None, measure)
    np.testing.assert_allclose(everything[:, lg.synset_names().index("car.n.01")], scores[:2, 2], atol=1e-5)


def test_a_word_takes_its_best_sense_and_an_unknown_one_scores_zero():
    scores = lg.relatedness(["crane", "crane.n.04", "crane.n.05", "xqzt"], ["heron", "derrick"])
    np.testing.assert_allclose(scores[0], scores[1:3].max(axis=0), atol=1e-6)
    assert not scores[3].any()


@pytest.mark.parametrize("pos", "nv")
def test_the_path_measures_agree_with_nltk(nltk_wordnet, pos):
    wordnet = open_wordnet()
    first, second = (
        [wordnet.names[s] for s in row]
        for row in np.random.default_rng(0).choice(np.flatnonzero(wordnet.pos == pos), (2, 300))
    )
    pairs = [(nltk_wordnet.synset(a), nltk_wordnet.synset(b)) for a, b in zip(first, second, strict=True)]
    np.testing.assert_allclose(pair_scores(first, second, "path"), [a.path_similarity(b) for a, b in pairs], 1e-5)
    np.testing.assert_allclose(pair_scores(first, second, "lch"), [a.lch_similarity(b) for a, b in pairs], 1e-5, 1e-6)
    # NLTK breaks ties between ancestors by name, and differently in each direction.
    agrees = np.isclose(pair_scores(first, second, "wup"), [a.wup_similarity(b) for a, b in pairs])
    # It also prefers its made-up root to a real verb at the top.
    meet_at_a_top_verb = [pos == "v" and {h.min_depth() for h in a.common_hypernyms(b)} == {0} for a, b in pairs]
    assert (agrees | meet_at_a_top_verb).mean() > 0.98


@pytest.mark.parametrize("measure", CLASSIC)
def test_nouns_agree_with_the_perl_tool(real_data, measure):
    rows = [
        row
        for row in table(real_data / "labels/wn_similarity/expected_values.tsv")
        if (row["measure"], row["source"][:7], row["options"]) == (measure, "WordNet", "root=off")
        and ".n." in row["synset_a"]
        and ".n." in row["synset_b"]
    ]
    scores = pair_scores([row["synset_a"] for row in rows], [row["synset_b"] for row in rows], measure)
    differences = abs(scores - [float(row["value"]) for row in rows]) > 2e-3
    assert len(rows) == 75
    assert differences.sum() == (2 if measure == "wup" else 0)


def test_vector_follows_the_perl_tool(real_data):
    rows = table(real_data / "labels/wn_similarity/perl-vector-scores.tsv")
    scores = pair_scores([row["synset_a"] for row in rows], [row["synset_b"] for row in rows], "vector")
    assert spearmanr(scores, [float(row["vector_default"]) for row in rows])[0] > 0.9


def test_information_content_comes_from_a_dat_file(tmp_path):
    (tmp_path / "ic.dat").write_text("wnver::x\n1740n 100 ROOT\n2075296n 10\n2084071n 5\n2121620n 2\n")
    expected = 2 * np.log(10) / (np.log(20) + np.log(50))
    assert pair_scores(["dog.n.01"], ["cat.n.01"], "lin", ic=tmp_path / "ic.dat") == pytest.approx(expected)
    assert pair_scores(["tench.n.01"], ["goldfish.n.01"], "lin") == 0
    assert pair_scores(["tench.n.01"], ["goldfish.n.01"], "lin", ic="add1") > 0.7


@pytest.mark.parametrize("form", [{"binary": True}, {}, {"write_header": False}])
def test_word_vectors_score_and_place_words_that_wordnet_lacks(tmp_path, form):
    vectors = gensim_models().KeyedVectors(3)
    vectors.add_vectors(["poodle", "labradoodle", "car"], np.array([[1, 0.1, 0], [1, 0.2, 0], [0, 0, 1]], np.float32))
    vectors.save_word2vec_format(str(tmp_path / "vectors"), **form)
    score = lg.relatedness(["labradoodle"], ["poodle"], vectors=tmp_path / "vectors")
    assert score == pytest.approx(vectors.similarity("labradoodle", "poodle"))
    if not form:
        graph = lg.build(["poodle", "labradoodle", "car"], vectors=tmp_path / "vectors")
        assert graph.masks("labels").H_p[0, 1]


def test_fasttext_places_a_word_that_it_never_saw(tmp_path):
    fasttext = gensim_models().fasttext
    model = fasttext.FastText([["poodle", "labrador", "car"]], vector_size=8, min_count=1, bucket=50, workers=1)
    fasttext.save_facebook_model(model, str(tmp_path / "vectors.bin"))
    score = lg.relatedness(["labradoodle"], ["poodle"], vectors=tmp_path / "vectors.bin")
    assert score == pytest.approx(model.wv.similarity("labradoodle", "poodle"), abs=1e-5)


def test_fasttext_files_from_before_the_mark_are_read():
    fasttext = gensim_models().fasttext
    from gensim.test.utils import datapath

    file = datapath("lee_fasttext.bin")
    expected = fasttext.load_facebook_vectors(file).similarity("night", "nights")
    assert lg.relatedness(["night"], ["nights"], vectors=file) == pytest.approx(expected, abs=1e-5)


def test_without_gensim_the_message_says_what_to_do(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    with pytest.raises(lg.LabelGraphError, match="--vectors needs gensim"):
        lg.relatedness(["dog"], ["cat"], vectors="vectors.txt")


def test_pickled_vectors_are_refused(tmp_path):
    gensim_models().KeyedVectors(3).save(str(tmp_path / "vectors.kv"))
    with pytest.raises(lg.InputError, match="never loaded"):
        lg.relatedness(["dog"], ["cat"], vectors=tmp_path / "vectors.kv")
