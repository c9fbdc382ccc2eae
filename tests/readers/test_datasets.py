import gzip
import json
import os

import numpy as np
import pytest

import labelgraph as lg
from labelgraph.readers.samples import storage
from labelgraph.readers.samples.alignment.feature_layout import as_floats
from labelgraph.readers.samples.content.request import Request
from labelgraph.readers.samples.formats import read_source
from labelgraph_models.data.sources import open_samples

X = np.array([[0.5, 1], [2, -3], [4, 5.25]], np.float32)
Y = np.array([[1, 0, 0, 0, 0], [0, 1, 0, 1, 0], [0, 0, 0, 0, 1]], np.float32)


def whole(source, graph, **options):
    samples = open_samples(source, graph, **options)
    features, targets, lengths = samples.batch(np.arange(len(samples)))
    return features.numpy(), targets.numpy()[..., graph.label_nodes], lengths


def read_dataset(path):
    return read_source(path, Request())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "f1,f2,labels\n0.5,1,dog\n2,-3,cat|car\n4,5.25,Bus\n"),
        ("a.csv", "Our data\n\nid;labels;f1;f2\r\na;0;0,5;1\r\n\r\nb;1 3;2;-3\r\nc;4;4;5,25\r\n;;;\r\n"),
        ("a.csv", ",f1,f2,bus,car,wolf,cat,dog\n0,0.5,1,0,0,0,0,1\n1,2,-3,0,1,0,1,0\n2,4,5.25,1,0,0,0,0\n"),
        ("a.arff", "% note\n@RELATION r\n@attribute 'f 1' real\n@attribute f2 numeric\n@attribute c hierarchical dog,cat,car,bus\n@data\n0.5,1,dog\n2, -3, cat@car\n4,5.25,bus\n"),
        ("a.arff", "@relation r\n@attribute f1 real\n@attribute f2 real\n" + "".join(f"@attribute {n} {{0,1}}\n" for n in ("bus", "car", "cat", "dog")) + "@data\n{0 0.5,1 1,5 1}\n{0 2, 1 -3, 3 1, 4 1}\n4,5.25,1,0,0,0\n"),
    ],
    ids=lambda value: value[:8],
)  # fmt: skip
def test_text_forms(pets, tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    features, targets, _ = whole(tmp_path / name, pets)
    np.testing.assert_array_equal(features, X)
    np.testing.assert_array_equal(np.nan_to_num(targets), Y)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("in_memory", [0, 1 << 20])
def test_npz_forms_mapped_or_not(pets, tmp_path, monkeypatch, save, in_memory):
    monkeypatch.setattr(storage, "IN_MEMORY_BYTES", in_memory)
    save(tmp_path / "a.npz", features=np.asfortranarray(X), labels=Y[:, ::-1], label_names=pets.labels[::-1])
    save(
        tmp_path / "b.npz",
        rgb=X[:, :1],
        audio=X[:, 1:],
        label_indices=np.int8([0, 1, 3, 4]),
        label_indptr=np.uint8([0, 1, 3, 4]),
    )
    os.link(tmp_path / "a.npz", tmp_path / "linked.npz")
    (tmp_path / "a.npz").chmod(0o444)
    features, targets, _ = whole([tmp_path / "linked.npz", tmp_path / "b.npz"], pets)
    np.testing.assert_array_equal(features, np.r_[X, X])
    np.testing.assert_array_equal(targets, np.r_[Y, Y])


def test_sequences_in_any_layout(pets):
    padded = np.stack([X, np.r_[X[:1], np.full((2, 2), np.nan, np.float32)]])
    forms = [
        (padded, np.array([[0, 1, 4], [2, -1, -1]]), np.uint8([3, 1])),
        {"features": np.r_[X, X[:1]], "offsets": [0, 3, 4], "labels": [0, 1, 4, 2]},
        ([X, X[:1]], [np.array([0, 1, 4]), np.array([2])]),
    ]
    for form in forms:
        features, targets, lengths = whole(form, pets)
        np.testing.assert_array_equal(features, np.nan_to_num(padded))
        assert np.argwhere(targets == 1).tolist() == [[0, 0, 0], [0, 1, 1], [0, 2, 4], [1, 0, 2]]
        assert lengths.tolist() == [3, 1]


def test_nominal_and_missing_values(tmp_path):
    (tmp_path / "a.arff").write_text(
        "@relation r\n@attribute c {r,'g, h',b}\n@attribute x real\n@attribute y {p,q}\n@data\n'g, h',?,p\n?,1,q\n"
    )
    np.testing.assert_array_equal(
        read_dataset(tmp_path / "a.arff").features, [[0, 1, 0, np.nan], [np.nan, np.nan, np.nan, 1]]
    )


def test_arff_as_the_weka_manual_allows_it(tmp_path, caplog):
    (tmp_path / "a.arff").write_text(
        "@relation 'r: -C -2' % Meka\n@attribute '50%' REAL % a share\n@attribute when date \"yyyy-MM-dd HH:mm\"\n"
        "@attribute note string\n@attribute a {yes, no}\n@attribute b {FALSE,TRUE}\n@data\n"
        "1\t'2001-04-03 12:12'\t'5%, it\\'s'\tyes\tFALSE % first\n2,\t?, x, no, TRUE, {5}\n{0 3, 2 'a, b', 4 ?}\n"
    )
    data = read_dataset(tmp_path / "a.arff")
    np.testing.assert_array_equal(data.features, [[1], [2], [3]])
    np.testing.assert_array_equal(data.targets.matrix.toarray(), [[1, 0], [0, 1], [1, np.nan]])
    assert "1 rows have weights" in caplog.text


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("@attribute z numerc\n@data\n1,p,2", "line 4: the type 'numerc'"),
        ("@attribute bag relational\n@attribute f real\n@end bag\n@data", "line 4: the type 'relational'"),
        ("@data\n1,p\nl,q", "line 6: 'l' is no value of 'x'"),
        ("@data\n1", "line 5: it has 1 values"),
        ("@data\n{0 1, 2 p}", "line 5: '2 p' is cut off, or names no attribute"),
    ],
)
def test_bad_arff_is_named(tmp_path, lines, message):
    (tmp_path / "a.arff").write_text("@relation r\n@attribute x real\n@attribute y {p,q}\n" + lines)
    with pytest.raises(lg.InputError, match=message):
        read_dataset(tmp_path / "a.arff")


def test_a_compressed_shard_is_not_called_damaged(tmp_path):
    (tmp_path / "a.tfrecord.gz").write_bytes(gzip.compress(bytes(100)))
    with pytest.raises(lg.InputError, match="Unpack it"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"features": np.where(X == 4, np.nan, X)}, "row 2: a feature is NaN"),
        ({"features": X.T}, "transposed"),
        ({"features": X[:0], "labels": Y[:0]}, "empty"),
        ({"labels": np.array([0, -1, 2])}, "row 1: the label -1"),
        ({"labels": np.array([0, 1, 5])}, "row 2: the label 5"),
        ({"labels": np.array(["dog", "dgo", "cat"])}, "row 1.*'dgo'.*'dog'"),
        ({"labels": Y[:, :4]}, "4 label columns.*5 labels"),
        ({"labels": np.array([{}, {}, {}])}, "never loaded"),
        ({"offsets": [0, 2, 9]}, "must rise from 0 to 3"),
    ],
)
def test_bad_data_is_named(pets, tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **{"features": X, "labels": Y} | arrays)
    with pytest.raises(lg.InputError, match=message):
        whole(tmp_path / "a.npz", pets)


def test_sparse_labels_stay_sparse():
    graph = lg.LabelGraph({"labels": list(map(str, range(50_000)))})
    samples = open_samples((np.zeros((200_000, 1), np.float32), np.arange(200_000) % 50_000), graph)
    assert samples.annotations().values.nnz == 200_000


@pytest.fixture
def videos(tmp_path):
    (tmp_path / "features").mkdir()
    for name in ("a", "b", "unannotated"):
        np.save(tmp_path / f"features/{name}.npy", np.ones((8, 1, 3)))
    return tmp_path / "features"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", json.dumps({"a": {"duration": 4, "actions": [[1, 0.3, 1.3], [5, 9, 10]]}, "b": {"duration": 4, "actions": [[5, 3, 9]]}, "c": {"duration": 1}})),
        ("a.json", json.dumps({"database": {v: {"annotations": [{"label": n, "segment": s}]} for v, n, s in (("a", "dog", [0.3, 1.3]), ("b", "bus", [3, 4]))}})),
        ("a.csv", "id,actions,length\na,dog 0.3 1.3,4\nb,bus 3 4;bus 2 2,4\n"),
        ("a.csv", "video,label,start,end\na,dog,0.3,1\na,dog,1,1.3\nb,bus,3,4\n"),
        ("classes", None),
    ],
    ids=["multithumos", "activitynet", "charades", "table", "class files"],
)  # fmt: skip
def test_intervals_label_each_frames_centre(pets, videos, tmp_path, caplog, name, text):
    if text is None:
        (tmp_path / name).mkdir()
        (tmp_path / name / "dog.txt").write_text("a 0.3 1.3\n")
        (tmp_path / name / "bus.txt").write_text("b  3 4\r\n")
    else:
        (tmp_path / name).write_text(text)
    _, targets, _ = whole(videos, pets, annotations=tmp_path / name, fps=2)
    assert np.argwhere(targets).tolist() == [[0, 1, 0], [0, 2, 0], [1, 6, 4], [1, 7, 4]]
    assert "1 samples" in caplog.text


def test_fps_is_checked_against_durations(pets, videos):
    with pytest.raises(lg.InputError, match="durations suggest 2"):
        open_samples(videos, pets, annotations={"a": {"duration": 4, "actions": [["dog", 0, 1]]}}, fps=10)


def test_tfrecords_match_their_arrays(real_data):
    folder = real_data / "features"
    records, arrays = (
        read_dataset(folder / "yt8m/tfrecord/frames_reserialized.tfrecord"),
        read_dataset(folder / "yt8m/frames.npz"),
    )
    np.testing.assert_array_equal(records.features[1], arrays.features[1])
    assert (records.targets.matrix != arrays.targets.matrix).nnz == 0
    assert records.sample_names == arrays.sample_names
    assert read_dataset(folder / "audioset/tfrecord").features[0].shape == (10, 128)
    assert read_dataset(folder / "yt8m/tfrecord/validate*.tfrecord").features[np.arange(2)].shape == (2, 1152)
    expected = np.load(folder / "yt8m-metrics/expected.npz")["dequantized_0_to_255"]
    np.testing.assert_allclose(as_floats(np.arange(256, dtype=np.uint8)), expected, atol=1e-6)


def test_a_cut_off_file_is_named(real_data, tmp_path):
    for file in ("audioset/tfrecord/bal_train_01.tfrecord", "50salads/split1.npz", "hmc/Enron_corr_test.arff.gz"):
        path = tmp_path / file.rpartition("/")[2]
        path.write_bytes((real_data / "features" / file).read_bytes()[:-300])
        with pytest.raises(lg.InputError, match="cut off"):
            read_dataset(path)
