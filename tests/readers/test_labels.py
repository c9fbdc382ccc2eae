from pathlib import Path

import pytest

import labelgraph as lg
from labelgraph import InputError
from labelgraph.readers.samples.annotated import read_annotations
from labelgraph.readers.taxonomies.labels import read_labels

NAMES = ("sea lion", "no", "01")


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("txt", "sea lion\nno\n01"),
        ("txt", "\ufeffsea lion \r\n\r\nno\r\n01\r\n\r\n"),
        ("txt", "My labels:\n\nsea lion\rno\r01"),
        ("txt", "  3\t01\n  1\tsea lion\n  2\tno\n"),
        ("txt", "1. sea lion\n2. no\n3. 01\n"),
        ("txt", "no 1\nsea lion 0\n01 2\n"),
        ("txt", "n00000007 : sea lion\nn00000005 : no\nn00000001 : 01\n"),
        ("csv", "Animals we saw\n\nName ;Index\n01;2.0\nno;1.0\nsea lion;0.0\n;\n"),
        ("csv", 'sep=,\n/m/01,"sea lion"\n/m/02, no\n/m/03,01\n'),
        ("csv", "label\nsea lion\nno\n01\n"),
        ("tsv", "sea lion\tmammal\nno\tword\n01\tword\n"),
        ("json", '["sea lion", "no", "01"]'),
        ("json", '{"10": ["n0003", "01"], "0": ["n0001", "sea lion"], "2": ["n0002", "no"]}'),
        ("json", '{"no": 1, "01": 2, "sea lion": 0}'),
        ("json", '{"categories": [{"id": 1, "name": "sea lion"}, {"id": 5, "name": "no"}, {"id": 9, "name": "01"}]}'),
        ("yaml", "path: data\nnames:\n  0: sea lion\n  1: no\n  2: 01\n"),
    ],
)
def test_every_form_gives_the_same_names(tmp_path, suffix, text):
    (tmp_path / f"labels.{suffix}").write_bytes(text.encode())
    assert read_labels(tmp_path / f"labels.{suffix}").names == NAMES


@pytest.mark.parametrize(
    "names",
    [
        ("Boeing 747", "Airbus 380"),
        ("room 1", "room 2", "room 3"),
        ("tench, Tinca tinca", "goldfish, Carassius"),
        ("7", "3", "3"),
    ],
)
def test_names_that_look_like_tables_stay_whole(tmp_path, names):
    (tmp_path / "labels.txt").write_text("\n".join(names))
    assert read_labels(tmp_path / "labels.txt").names == names


def test_repeated_and_empty_names_stay_separate(tmp_path):
    (tmp_path / "labels.csv").write_text("id,name\n0,crane\n1,\n2,crane\n")
    assert read_labels(tmp_path / "labels.csv").names == ("crane", "", "crane")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"dog,Hund\ncat,Katze\n", "--column"),
        ("a.csv", b"id,name\n1,dog\n1,cat\n", "line 3.*repeats"),
        ("a.csv", b'id,name\n1,"dog\n2,cat\n', "never closed"),
        ("a.csv", b"id,name\n", "no rows"),
        ("a.txt", b"caf\x81\n", "UTF-8"),
        ("a.txt", b" \n", "empty"),
        ("a.txt", b"1 2\n1 3\n2 4\n", "--taxonomy"),
        ("a.json", b'["dog",]', "line 1"),
    ],
)
def test_an_unclear_file_gets_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_labels(tmp_path / name)


@pytest.mark.parametrize(
    ("file", "count", "second"),
    [
        ("labels/awa2/classes.txt", 50, "grizzly+bear"),
        ("labels/imagenet/imagenet_class_index.json", 1000, "goldfish"),
        ("labels/imagenet/LOC_synset_mapping.txt", 1000, "goldfish, Carassius auratus"),
        ("labels/openimages/class-descriptions-boxable.semicolon.csv", 601, "Container"),
        ("labels/openimages/class-descriptions.csv", 19995, "Vinegret"),
        ("labels/things/things_concepts.tsv", 1854, "abacus"),
        ("labels/ucf101/classInd.txt", 101, "ApplyLipstick"),
        ("features/yt8m/vocabulary.csv", 3862, "Video game"),
    ],
)
def test_real_lists(real_data, file, count, second):
    names = read_labels(real_data / file).names
    assert (len(names), names[1]) == (count, second)


@pytest.mark.parametrize(
    "text", ["Action\nComedy\nDrama\n", "Video\nAudio\nText\n", "Leaf\nstem\nroot\n", "<unk>\n<pad>\n"]
)
def test_the_first_label_is_no_header(tmp_path, text):
    (tmp_path / "labels.txt").write_text(text)
    assert read_labels(tmp_path / "labels.txt").names == tuple(text.split())


def test_options_override_the_reading(tmp_path):
    (tmp_path / "a.txt").write_text("Name\n1, 2\n")
    assert read_labels(tmp_path / "a.txt", options={"format": "lines"}).names == ("Name", "1, 2")
    (tmp_path / "a.csv").write_text("de,en,key\nHund,dog,d\nKatze,cat,c\n")
    labels = read_labels(tmp_path / "a.csv", options={"header": True, "roles": {"en": "name", "de": "id"}})
    assert (labels.names, labels.ids) == (("dog", "cat"), ("Hund", "Katze"))


def test_a_label_map_is_ordered_by_its_ids(tmp_path):
    text = '# Tools\nitem {\n name: "/m/01"\n id: 5\n display_name: "caf\\303\\251 {"\n keypoints { id: 0 label: "tip" }\n}\nitem { id: 1 name: \'saw\' }'
    (tmp_path / "map.pbtxt").write_text(text)
    labels = read_labels(tmp_path / "map.pbtxt")
    assert (labels.names, labels.ids) == (("saw", "café {"), ("1", "5"))


def test_a_chosen_code_is_never_another_rows_id(cli):
    Path("codes.csv").write_text("row_id,code,title\n411,0512,Knee\n412,512,Ear\n512,0830,Skin\n")
    Path("stays.csv").write_text("id,labels\ns0,512\ns1,0830\n")
    cli("build", "--labels", "codes.csv", "--column", "code", "--levels", 0)
    assert read_annotations("stays.csv", lg.load("codes.npz")).annotations.toarray().tolist() == [[0, 1, 0], [0, 0, 1]]


@pytest.mark.parametrize("options", [["--annotations"], ["--labels"], ["--labels", "train.csv", "--annotations"]])
def test_a_table_of_samples_names_the_labels(cli, options):
    rows = "".join(f"im{n}.jpg,{marks}\n" for n, marks in enumerate(["1,1,0,0", "0,0,1,1", "0,0,0,0"] * 20))
    Path("train.csv").write_text("image,dog,leash,cat,sofa\n" + rows)
    cli("build", *options, "train.csv")
    graph = lg.load("train.npz")
    assert graph.labels == ("dog", "leash", "cat", "sofa")
    assert graph.masks("labels").H_p[2, 3] == ("--annotations" in options)


def test_unknown_and_absent_reach_the_annotations(cli):
    Path("train.csv").write_text(
        "filename,cat,sofa\n" + "".join(f"{n}.jpg,{('1,1', 'u,u')[n % 2]}\n" for n in range(80))
    )
    for option, is_linked in (("--absent", True), ("--unknown", False)):
        cli("build", "--annotations", "train.csv", option, "u")
        assert lg.load("train.npz").masks("labels").H_p[0, 1] == is_linked


def test_synset_names_that_wordnet_lacks_keep_their_place(caplog):
    names = ("teapot.n.01", "yield_sign.n.01", "saucpan.n.01", "spoon.n.01")
    assert lg.build(names).labels == names
    (warning,) = (record.message for record in caplog.records if record.levelname == "WARNING")
    assert all(part in warning for part in ("yield_sign.n.01", "saucpan.n.01", "saucepan.n.01"))


COLOURS = [("background", 0, 0, 0), ("potted plant", 0, 64, 0), ("tv/monitor", 0, 64, 128), ("route 66", 128, 0, 0)]


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("# label:color_rgb:parts:actions\n", "{name}:{r},{g},{b}::"),
        ("", "{name}: {r}, {g}, {b}"),
        ("name r g b\n", "{name} {r} {g} {b}"),
        ("", "{name}\t{r} {g} {b} 255"),
        ("", "{r} {g} {b}\t{name}"),
        ("", "{name} ({r}, {g}, {b})"),
        ("", "{name},#{r:02x}{g:02x}{b:02x}"),
        ("", "{index} {name} {r} {g} {b}"),
    ],
)
def test_a_colour_is_no_part_of_a_name(tmp_path, header, line):
    lines = (line.format(index=n, name=name, r=r, g=g, b=b) for n, (name, r, g, b) in enumerate(COLOURS))
    (tmp_path / "map.txt").write_text(header + "\n".join(lines))
    names = tuple(name for name, *_ in COLOURS)
    assert read_labels(tmp_path / "map.txt").names == lg.from_taxonomy(tmp_path / "map.txt").labels == names


def test_a_line_without_its_colour_is_named(tmp_path):
    (tmp_path / "map.txt").write_text("sky:0,0,128\ndog:64,0\ncat:64,64,0\n")
    with pytest.raises(InputError, match=r"line 2.*--format lines"):
        read_labels(tmp_path / "map.txt")
