"""Tables as people really have them give the data that was meant, or a message that names the option."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal

import labelgraph as lg
from labelgraph.readers.samples.annotated import label_names, read_annotations
from labelgraph.readers.samples.by_format import delimited, libsvm
from labelgraph_models import SINN, fit
from labelgraph_models.data.sources import open_samples

NAMES = ["dog", "wolf", "cat", "lion"]
GRAPH = lg.from_taxonomy({"canine": NAMES[:2], "feline": NAMES[2:]}, labels=NAMES)
RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 3)).round(3)
Y = (RNG.random((60, 4)) < 0.4).astype(int)
CLASSES = RNG.integers(4, size=60)
FILES = [f"img{row}.jpg" for row in range(60)]
SPLITS = np.array(["train", "train", "val", "test"] * 15)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(content, name="a.csv"):
    Path(name).write_text(content if isinstance(content, str) else pd.DataFrame(content).to_csv(index=False))
    return name


def features(**more):
    return {"f0": X[:, 0], "f1": X[:, 1], "f2": X[:, 2]} | more


def sets(separator="|"):
    return [separator.join(np.array(NAMES)[row > 0]) for row in Y]


def marks():
    return dict(zip(NAMES, Y.T, strict=True))


def targets(source, graph=GRAPH, **options):
    return read_annotations(source, graph, options).annotations.toarray()[:, graph.label_nodes]


def whole(source, graph=GRAPH, **arguments):
    samples = open_samples(source, graph, **arguments)
    batch = samples.batch(np.arange(len(samples)))
    return batch.features.numpy(), None if batch.targets is None else batch.targets.numpy()[..., graph.label_nodes]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("dog,wolf,cat,lion\nyes,no,No,Yes\nno,no,yes,no\n", {}, [[1, 0, 0, 1], [0, 0, 1, 0]]),
        ("id,dog,wolf,cat,lion\na,x,,,x\nb,,,X,\n", {}, [[1, 0, 0, 1], [0, 0, 1, 0]]),
        ("id,dog,wolf,cat,lion\na,1.0,,0.0,1\nb,,0,1,\n", {}, [[1, nan, 0, 1], [nan, 0, 1, nan]]),
        ("id,dog,wolf,cat,lion\na,1,-1,-1,1\nb,-1,-1,1,\n", {}, [[1, 0, 0, 1], [0, 0, 1, nan]]),
        ("id,dog,wolf,cat,lion\na,1,-1,0,\nb,0,,1,\n", {"unknown": -1, "absent": "blank"}, [[1, nan, 0, 0], [0, 0, 1, 0]]),
        ("id,dog,wolf,cat,lion\na,1,-1,0,1\nb,0,1,1,-1\n", {"unknown": 0}, [[1, 0, nan, 1], [nan, 1, 1, 0]]),
        ("id,is_cat,label_dog\na,1,0\nb,0,1\n", {}, [[0, nan, 1, nan], [1, nan, 0, nan]]),
        ("id,text,label\n1,a dog,dog#lion\n2,other,\n", {}, [[1, 0, 0, 1], [0, 0, 0, 0]]),
        ("id,labels\n1,dog :: lion\n2,No Finding\n3,?\n", {}, [[1, 0, 0, 1], [0, 0, 0, 0], [nan] * 4]),
        ("id,labels\n1,dog;lion\n2,cat;dog\n", {}, [[1, 0, 0, 1], [1, 0, 1, 0]]),
        ("image,findings\na,\"['dog', 'lion']\"\nb,[]\n", {}, [[1, 0, 0, 1], [0, 0, 0, 0]]),
        ("id,labels\na,\"[1, 0, 1, 0]\"\nb,\"[0, 1, 1, 0]\"\n", {}, [[1, 0, 1, 0], [0, 1, 1, 0]]),
        ("id,label1,label2\na,dog,lion\nb,dog,\n", {}, [[1, 0, 0, 1], [1, 0, 0, 0]]),
        ("file,labels\na.jpg,dog,lion\nb.jpg,cat\n", {}, [[1, 0, 0, 1], [0, 0, 1, 0]]),
        ("a.jpg,dog,lion\nb.jpg,cat\n", {}, [[1, 0, 0, 1], [0, 0, 1, 0]]),
        ("a,dog,1\na,cat,0\nb,cat,1\n", {}, [[1, nan, 0, nan], [nan, nan, 1, nan]]),
        (",0,1,2,3\n0,0,1,0,0\n1,1,0,0,1\n", {}, [[0, 1, 0, 0], [1, 0, 0, 1]]),
        ("image,cat,lion\n0.jpg,1,1\n1.jpg,u,u\n", {"unknown": "u"}, [[nan, nan, 1, 1], [nan] * 4]),
        ("ImageID,LabelName\n0012,dog\n0012,cat\n00af,lion\n", {}, [[1, 0, 1, 0], [0, 0, 0, 1]]),
        ("dog\ncat\n", {}, [[1, 0, 0, 0], [0, 0, 1, 0]]),
        ("id,label,prediction\na,dog,cat\nb,cat,dog\n", {}, [[1, 0, 0, 0], [0, 0, 1, 0]]),
        ("id,class,dog,wolf,cat,lion\na,dog,1,0,0,1\nb,cat,0,0,1,0\n", {}, [[1, 0, 0, 1], [0, 0, 1, 0]]),
        ("image,label\nb,dog\na,cat\nb,lion\n", {}, [[1, 0, 0, 1], [0, 0, 1, 0]]),
        ("ImageID,Source,LabelName,Confidence\na,human,dog,1\na,human,cat,0\nb,machine,cat,0.1\n", {}, [[1, nan, 0, nan], [nan, nan, 0.1, nan]]),
        ("image,label,present\na,dog,1\na,cat,0\n", {"absent": "blank"}, [[1, 0, 0, 0]]),
        ("id,code\na,1\nb,3\n", {"roles": {"code": "labels"}, "numbering": 1}, [[1, 0, 0, 0], [0, 0, 1, 0]]),
    ],
    ids=lambda value: value[:34] if isinstance(value, str) else "",
)  # fmt: skip
def test_annotations(text, options, expected):
    assert_allclose(targets(saved(text), **options), expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2\ndog wolf cat lion \r\n01.jpg -1  1  1 -1\r\n02.jpg  1 -1 -1 -1\r\n", [[0, 1, 1, 0], [1, 0, 0, 0]]),
        ("0 1 1 0\n1 0 0 0\n", [[0, 1, 1, 0], [1, 0, 0, 0]]),
        ("a/1.jpg 2\nb/1.jpg 0\n", [[0, 0, 1, 0], [1, 0, 0, 0]]),
        ("1.jpg wolf cat\n2.jpg dog\n", [[0, 1, 1, 0], [1, 0, 0, 0]]),
        ("1 2\n0\n", [[0, 1, 1, 0], [1, 0, 0, 0]]),
    ],
)
def test_annotations_between_spaces(text, expected):
    assert_array_equal(targets(saved(text, "a.txt")), expected)


@pytest.mark.parametrize(
    "source",
    [
        [[0, 1, 1, 0], [1, 0, 0, 0]],
        [{"wolf", "cat"}, {"dog"}],
        [[1, 2], [0]],
        {"wolf": ["a.jpg"], "cat": ["a.jpg"], "dog": ["b.jpg"]},
        {"a": ["wolf", "cat"], "b": "dog"},
        [{"labels": [{"name": "wolf"}, {"name": "cat"}]}, {"labels": ["dog"]}],
        {"a": {"wolf": True, "cat": True, "lion": False, "dog": False}, "b": {"dog": True, "cat": 0, "wolf": 0, "lion": 0}},
        np.array([[-1, 1, 1, -1], [1, -1, -1, -1]]),
        pd.Series([["wolf", "cat"], ["dog"]]),
        pd.DataFrame({"lion": [0, 0], "cat": [1, 0], "wolf": [True, False], "dog": [0.0, 1.0]}),
        pl.DataFrame({"tags": [["wolf", "cat"], ["dog"]]}),
    ],
)  # fmt: skip
def test_python_data(source):
    assert_array_equal(targets(source), [[0, 1, 1, 0], [1, 0, 0, 0]])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("id,dog,cat\na,1,-1\nb,0,1\n", {}, "line 2.*--unknown -1"),
        ("id,dog,cat\na,1,maybe\nb,0,1\nc,0,1\n", {}, "line 2, 'cat'.*--unknown maybe"),
        ("id,dog,wolff,cat,lion\na,1,1,0,0\nb,0,0,1,0\n", {}, "'wolff'.*'wolf'.*--role"),
        ("id,labels\na,dog\nb,dgo\n", {}, "line 3.*'dgo'.*'dog'"),
        ("id,first,second\na,dog,cat\nb,dog,dog\n", {}, "--role first=labels"),
        ("id,a,b,c,d\nx,1,0,0,0\ny,0,1,1,1\n", {}, "--numbering 0"),
        ("id,labels\na,dog\nTotal,\n", {}, "line 3.*totals"),
        ("id,label,verdict\na,dog,0\na,cat,1\n", {}, "--role verdict=value"),
        ("file,dog,wolf\n", {}, "no rows"),
        ("id,labels\na,dog\n", {"roles": ["lables=labels"]}, "no file.*such a column"),
        ("id,labels\na,dog\n", {"roles": ["id=colour"]}, "the roles here are"),
        ("id,labels\na,dog\n", {"format": "turtle"}, "the formats here are"),
        ("id,labels\na,dog\n", {"numbering": 1}, "no use"),
    ],
)
def test_what_is_unclear_is_refused(text, options, message):
    with pytest.raises(lg.InputError, match=message):
        targets(saved(text), **options)


def test_names_keep_their_signs_and_separators():
    graph = lg.LabelGraph({"labels": ["C", "C++", "hot dog", "dog", "salt, coarse"]})
    found = targets(saved('id,labels\na,c++\nb,"salt, coarse, Hot_Dog"\n'), graph)
    assert_array_equal(found, [[0, 1, 0, 0, 0], [0, 0, 1, 0, 1]])
    with pytest.raises(lg.InputError, match="no label 'C#'"):
        targets(["C#"], graph)


def test_a_code_means_its_label_and_not_the_row_with_that_id():
    graph = lg.LabelGraph({"labels": ["0512", "512", "830"]}, ids=["411", "412", "512"])
    assert_array_equal(targets(saved("id,labels\na,0512;830\nb,512\n"), graph), [[1, 0, 1], [0, 1, 0]])


def test_numbers_in_a_cell_are_not_joined_into_an_id():
    graph = lg.LabelGraph({"labels": ["a", "b", "c"]}, ids=["1", "2", "12"])
    assert_array_equal(targets(saved("id,labels\nx,1 2\ny,12\n"), graph), [[1, 1, 0], [0, 0, 1]])


def test_words_of_a_text_are_features_whatever_they_say():
    words = ["video", "index", "test", "id", *(f"word{n}" for n in range(12))]
    bag = RNG.integers(2, size=(60, len(words)))
    assert_array_equal(whole(saved(dict(zip(words, bag.T, strict=True)) | {"labels": sets()}))[0], bag)


def test_a_concept_is_stored_as_stated():
    stated = read_annotations(["canine", "cat"], GRAPH).annotations.toarray()
    assert [GRAPH.names[node] for node in np.argwhere(stated == 1)[:, 1]] == ["canine", "cat"]


def test_a_table_names_its_own_labels():
    assert label_names(saved({"image": FILES, **marks(), "split": SPLITS})) == NAMES
    assert label_names(saved({"image": FILES, "labels": sets()})) == sorted(NAMES)


@pytest.mark.parametrize(
    "extra",
    [
        {"patient_id": RNG.integers(9, size=60)},
        {"Unnamed: 0": RNG.permutation(99)[:60], "file": FILES},
        {"n": np.arange(60) + 1000},
        {"kfold": np.arange(60) % 5},
        {"label_id": CLASSES},
        {"z": CLASSES * 7},
        {"family": np.array(["canine", "feline"])[CLASSES // 2]},
        {"coarse_target": CLASSES // 2},
        {name: n == CLASSES for n, name in enumerate(NAMES)},
        {"note": [f"seen on day {row}" for row in range(60)]},
    ],
    ids=lambda extra: next(iter(extra)),
)
def test_ids_and_copies_of_the_labels_are_no_features(extra):
    found, y = whole(saved(extra | features(species=np.array(NAMES)[CLASSES])))
    assert_allclose(found, X, rtol=1e-6)
    assert_array_equal(y, np.eye(4)[CLASSES])


def test_a_column_of_marks_that_the_graph_lacks_is_no_feature_by_default():
    with pytest.raises(lg.InputError, match="--role tiger=feature"):
        whole(saved(features(**marks(), tiger=Y[::-1, 0])))
    assert whole(saved(features(**marks(), **{"No Finding": 1 - Y.max(axis=1)})))[0].shape == X.shape


def test_features_of_every_type_are_kept():
    text = 'y,class,ok,colour,count,labels\n0.5,3,True,red,"1,200",dog\n1.5,1,False,Blue,950,dog\n,3,True,red,7,cat\n'
    expected = [[0.5, 3, 1, 0, 1, 1200], [1.5, 1, 0, 1, 0, 950], [nan, 3, 1, 0, 1, 7]]
    assert_array_equal(whole(saved(text))[0], expected)
    with pytest.raises(lg.InputError, match="thousands or decimals"):
        whole(saved('count,labels\n"1,200",dog\n950,cat\n'))


def test_later_files_are_read_as_the_training_data_was():
    graph = GRAPH.replace(ids=[None, None, "1", "2", "3", "4"])
    layout = json.loads(json.dumps(open_samples(saved("a,c,label\n0.5,red,0\n1.5,blue,3\n"), graph).layout))
    found, y = whole(saved("label,extra,c,a\n1,7.5,red,2\n3,8.5,green,4\n"), graph, layout=layout)
    assert_array_equal(found, [[2, 0, 1], [4, 0, 0]])
    assert_array_equal(y.argmax(axis=1), [1, 3])
    with pytest.raises(lg.InputError, match=r"b\.csv has no column 'a'"):
        whole(["a.csv", saved("label,c,b\n1,red,2.5\n", "b.csv")], graph, layout=layout)


def test_bytes_of_0_and_1_are_those_numbers():
    flags, counts = np.uint8(Y), np.uint8(Y * 9)
    assert_array_equal(whole((flags, Y))[0], Y)
    assert_array_equal(whole((counts, Y), layout=open_samples((np.float32(counts), Y), GRAPH).layout)[0], counts)
    assert whole((flags, Y), layout=open_samples((counts, Y), GRAPH).layout)[0].max() < -1.9


@pytest.mark.parametrize("column", [{"split": SPLITS}, {"Set": SPLITS}, {"is_val": SPLITS == "val", "is_test": SPLITS == "test"}])  # fmt: skip
def test_splits_keep_their_purposes(column):
    np.savez("a.npz", features=X, labels=Y, **column)
    beside = {"annotations": saved({"file": FILES[::-1], "labels": sets()[::-1]}, "b.csv")}
    forms = [("a.npz", {}), (saved(features(labels=sets(), **column)), {}), (saved(features(file=FILES, **column), "c.csv"), beside)]  # fmt: skip
    for source, arguments in forms:
        samples = open_samples(source, GRAPH, **arguments)
        parts = [*samples.for_training(), samples.for_scoring(), samples.for_scoring("test"), samples.for_scoring("valid")]  # fmt: skip
        assert [set(SPLITS[part.rows]) for part in parts] == [{"train"}, {"val"}, {"test"}, {"test"}, {"val"}]
        with pytest.raises(lg.InputError, match="no split 'nonsense'"):
            samples.for_scoring("nonsense")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (["dog/1.jpg", "cat/1.jpg", "cat/2.jpg"], ["data\\cat\\1.png", "data\\dog\\1.png", "data\\lion\\2.png"]),
        (["v_a", "v_b", "v_c"], ["b", "a", "d"]),
        (["/x/0007.npy", "/x/0012.npy", "/x/0013.npy"], ["12", "7", "8"]),
    ],
)
def test_rows_pair_by_key(ours, theirs):
    labels = pd.DataFrame({"file": theirs, "label": ["cat", "dog", "lion"]})
    found, y = whole({"features": X[:3], "filename": ours}, annotations=labels)
    assert_array_equal(y.argmax(axis=1)[:2], [0, 2])
    assert_allclose(found[:2], X[:2], rtol=1e-6)


def test_a_name_that_two_samples_may_have_is_refused():
    with pytest.raises(lg.InputError, match=r"'1\.jpg' may be"):
        whole({"features": X[:2], "filename": ["dog/1.jpg", "cat/1.jpg"]}, annotations={"1.jpg": "dog"})


def test_coco_pairs_by_file_name():
    images = [{"id": 1, "file_name": "img1.jpg"}, {"id": 0, "file_name": "img0.jpg"}]
    coco = {"images": images, "categories": [{"id": 5, "name": "cat"}], "annotations": [{"image_id": 1, "category_id": 5}]}  # fmt: skip
    _, y = whole({"features": X[:2], "filename": FILES[:2]}, annotations=saved(json.dumps(coco), "a.json"))
    assert_array_equal(y, [[nan, nan, 0, nan], [nan, nan, 1, nan]])


@pytest.mark.parametrize("key", [{}, {"file": FILES}])
def test_several_files_each_get_their_own_labels(key):
    data, labels = pd.DataFrame(features(**key)), pd.DataFrame(marks() | key)
    halves = [data[:30], data[30:]]
    assert_array_equal(whole(halves, annotations=labels)[1], Y)
    assert_array_equal(whole(halves, annotations=[labels[:30], labels[30:]])[1], Y)
    assert_array_equal(whole(data, annotations=[labels.drop(columns=NAMES[2:]), labels.drop(columns=NAMES[:2])])[1], Y)


def test_validation_data_never_gets_the_labels_of_the_training_rows():
    with pytest.raises(lg.InputError, match="labels of the training rows"):
        fit(SINN(GRAPH, 3), X, X[::-1], annotations=Y)


def test_one_interval_a_video_keeps_its_times():
    videos = {"features": np.ones((1, 4, 2)), "video": ["a"]}
    _, y = whole(videos, annotations=saved("video,label,start,end\na,cat,0:01,0:03\n"), fps=1)
    assert_array_equal(y[0, :, 2], [0, 1, 1, 0])
    with pytest.raises(lg.InputError, match="--fps"):
        whole(videos, annotations="a.csv")


@pytest.mark.parametrize("text", ["3 3 4\n0,1 0:0.5 2:1\n 1:2\n3 0:1e1\n", "# made by hand\n0,1 1:0.5 3:1\n 2:2 # none\n3 qid:4 1:1e1\n"])  # fmt: skip
def test_sparse_text(text):
    found, y = whole(saved(text, "a.txt"))
    assert_array_equal(found, [[0.5, 0, 1], [0, 2, 0], [10, 0, 0]])
    assert_array_equal(y, [[1, 1, 0, 0], [0, 0, 0, 0], [0, 0, 0, 1]])
    later = saved("2 2:4\n", "b.svm")
    assert whole(later, layout=open_samples("a.txt", GRAPH).layout)[0].shape == (1, 3)


def test_mulans_label_file_beats_the_count_in_the_relation():
    saved('<labels><label name="dog"/><label name="cat"/></labels>', "pets.xml")
    header = "".join(f"@attribute {name} {{0,1}}\n" for name in ("a", "b", "dog", "cat"))
    found, y = whole(saved(f"@relation 'pets: -C 2'\n{header}@data\n1,1,0,1\n", "pets-train.arff"))
    assert_array_equal(np.c_[found, y], [[1, 1, 0, nan, 1, nan]])


def test_parquet_files_may_name_their_class_numbers():
    info = {"info": {"features": {"label": {"_type": "ClassLabel", "names": ["lion", "dog"]}}}}
    pyarrow.parquet.write_table(
        pyarrow.table({"label": [0, 1, -1]}, metadata={"huggingface": json.dumps(info)}), "a.parquet"
    )
    assert_array_equal(targets("a.parquet"), [[0, 0, 0, 1], [1, 0, 0, 0], [nan] * 4])


def test_vectors_in_cells():
    frame = pd.DataFrame({"id": FILES, "embedding": list(X), "labels": [cell.split("|") if cell else [] for cell in sets()]})  # fmt: skip
    frame.to_parquet("a.parquet")
    frame.to_json("a.jsonl", orient="records", lines=True)
    frame.assign(embedding=list(map(str, X.tolist()))).to_csv("a.csv")
    for source in (frame, pl.from_pandas(frame), "a.parquet", "a.jsonl", "a.csv"):
        assert_allclose(np.hstack(whole(source)), np.c_[X, Y], rtol=1e-6)


@pytest.mark.parametrize("flaw", ["", "\n", ",,,,\n"])
def test_long_files_read_alike_in_blocks(monkeypatch, flaw):
    monkeypatch.setattr(delimited, "_HEAD_LINES", 30)
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 300)
    monkeypatch.setattr(delimited, "SMALL_TEXT_CHARACTERS", 0)
    lines = Path(saved(features(note=["two\nlines" if row == 55 else "" for row in range(60)], labels=sets(",")))).read_text().splitlines(True)  # fmt: skip
    options = {"roles": {"note": "ignore"}}
    assert_allclose(np.hstack(whole(saved("".join([*lines[:45], flaw, *lines[45:]])), options=options)), np.c_[X, Y], rtol=1e-6)  # fmt: skip
    with pytest.raises(lg.InputError, match="line 46, 'f1': 'x' is no number"):
        whole(saved("".join([*lines[:45], "1,x,2,,dog\n", *lines[45:]])), options=options)


def test_long_tables_of_marks_and_sparse_text_read_alike_with_arrow(monkeypatch):
    monkeypatch.setattr(delimited, "_HEAD_LINES", 30)
    for module in (delimited, libsvm):
        monkeypatch.setattr(module, "SMALL_TEXT_CHARACTERS", 0)
    expected = np.where(np.arange(240).reshape(60, 4) == 222, nan, Y)
    frame = pd.DataFrame(expected, columns=NAMES).astype("Int64").assign(file=FILES)
    assert_array_equal(targets(saved(frame)), expected)
    assert_array_equal(whole(saved("0 1:0.5  3:1\n1 2:2\n", "a.svm"))[0], [[0.5, 0, 1], [0, 2, 0]])


def test_edges_are_learned_only_where_both_labels_are_known():
    together = np.repeat(RNG.random((400, 1)) < 0.5, 2, axis=1)
    first, second = pd.DataFrame(together, columns=NAMES[:2]), pd.DataFrame(together, columns=NAMES[2:])
    edges = lg.learn_edges(lg.LabelGraph({"labels": NAMES}), [first, second]).edges
    assert [edges.source.tolist(), edges.target.tolist(), edges.sign.tolist()] == [[0, 2], [1, 3], [1, 1]]


SPELLINGS = [(1, 0), (1.0, 0.0), (True, False), ("yes", "no"), ("Y", "N"), (1, -1), ("x", "")]
WRITERS = {
    "a.csv": lambda frame, name, rng: frame.to_csv(name, index=rng.random() < 0.5, lineterminator=rng.choice(["\n", "\r\n"])),
    "b.csv": lambda frame, name, _: frame.to_csv(name, index=False, sep=";", decimal=",", encoding="cp1252"),
    "a.txt": lambda frame, name, _: frame.to_csv(name, index=False, sep="\t", encoding="utf-16"),
    "a.csv.gz": lambda frame, name, _: frame.to_csv(name, index=False, quoting=1),
    "a.parquet": lambda frame, name, _: frame.to_parquet(name),
    "a.jsonl": lambda frame, name, _: frame.to_json(name, orient="records", lines=True),
    "a.xlsx": lambda frame, name, _: frame.to_excel(name, index=False),
}  # fmt: skip


def label_columns(rng):
    spell = [str, str.upper, str.title][rng.integers(3)]
    if rng.random() < 0.5:
        separator = rng.choice(["|", ";", ", ", " ", "#", " / ", "+", " and "])
        return {str(rng.choice(["labels", "Finding Labels", "espèces", "y"])): [separator.join(map(spell, cell.split("|"))) for cell in sets()]}  # fmt: skip
    yes, no = SPELLINGS[rng.integers(len(SPELLINGS))]
    return {spell(name): [yes if mark else no for mark in column] for name, column in marks().items()}


def written(columns, prefix, rng):
    extras = {"row_id": rng.permutation(60), "fold": rng.integers(5, size=60), "PatientID": rng.integers(20, size=60)}
    frame = pd.DataFrame(columns | {title: values for title, values in extras.items() if rng.random() < 0.4})
    frame = frame.iloc[rng.permutation(60), rng.permutation(frame.shape[1])]
    name = rng.choice(list(WRITERS))
    WRITERS[name](frame, prefix + name, rng)
    return prefix + name


@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers(0, 2**32))
def test_one_data_set_in_many_forms(tmp_path_factory, seed):
    rng, prefix = np.random.default_rng(seed), f"{tmp_path_factory.mktemp('forms')}/"
    data = features(**{str(rng.choice(["file", "image_id", "path"])): FILES, str(rng.choice(["split", "set"])): SPLITS})
    if rng.random() < 0.5:
        samples = open_samples(written(data | label_columns(rng), prefix, rng), GRAPH)
    else:
        labels = {"Image Index": [f"images/{name}" for name in FILES]} | label_columns(rng)
        samples = open_samples(written(data, prefix, rng), GRAPH, annotations=written(labels, f"{prefix}labels-", rng))
    rows = [FILES.index(name) for name in samples.names]
    columns = [int(title[1]) for title, _ in samples.layout["columns"]]
    batch = samples.batch(np.arange(60))
    assert sorted(columns) == [0, 1, 2]
    assert_allclose(batch.features, X[rows][:, columns], rtol=1e-6)
    assert_array_equal(batch.targets[:, GRAPH.label_nodes.tolist()], Y[rows])
    assert_array_equal(samples.splits, SPLITS[rows])
