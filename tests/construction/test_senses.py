import pytest

import labelgraph as lg


def heads(labels, **options):
    return [sense.synsets[0] if sense.synsets else None for sense in lg.choose_senses(labels, **options)]


@pytest.mark.parametrize(
    ("label", "synset"),
    [
        ("grizzly+bear", "grizzly.n.01"),
        ("PolarBear", "ice_bear.n.01"),
        ("/a/abbey/indoor", "abbey.n.01"),
        ("diningtable", "dining_table.n.01"),
        ("bat_(animal)", "bat.n.01"),
        ("mouse_(computer)", "mouse.n.04"),
        ("jack, jackfruit", "jackfruit.n.02"),
        ("geese", "goose.n.01"),
        ("girafe", "giraffe.n.01"),
        ("bottle of wine", "bottle.n.01"),
        ("cell phone", "cellular_telephone.n.01"),
        ("n02084071", "dog.n.01"),
        ("frump%1:18:00::", "frump.n.01"),
        ("NoHuman", None),
        ("Xqzt", None),
        ("", None),
        ("猫", None),
    ],
)
def test_names_are_read_as_data_sets_spell_them(label, synset):
    assert heads([label, "chair", "horse", "truck"])[0] == synset


def test_the_list_decides_the_sense():
    assert heads(["crane", "heron", "stork", "pelican"])[0] == "crane.n.05"
    assert heads(["crane", "bulldozer", "forklift", "winch"])[0] == "crane.n.04"


def test_actions_get_verbs_and_compounds_several_senses():
    run, fall, phrase, compound = lg.choose_senses(["Run", "Fall", "Holding a phone/camera", "BasketballPass"])
    assert ".v." in run.synsets[0] and ".v." in fall.synsets[0]
    assert phrase.synsets == ("hold.v.02", "telephone.n.01", "camera.n.01")
    assert compound.synsets[1] == "basketball.n.01"
    assert ".n." in heads(["Run", "Fall"], pos="noun")[0]


def test_namesakes_are_doubtful():
    assert all(sense.is_doubtful for sense in lg.choose_senses(["crane", "heron", "crane"])[::2])


def test_an_edited_table_comes_back(cli, tmp_path):
    (tmp_path / "names.txt").write_text("crane\nheron\n=SUM(A1)\ncrane\nblorp\n")
    cli("senses", "--labels", "names.txt")
    cli("senses", "--labels", "names.txt")  # an unedited table may be replaced
    table = tmp_path / "senses.tsv"
    assert "\n'=SUM(A1)\t" in table.read_text()
    edited = table.read_text().replace("crane.n.05", "crane.n.04", 1).replace("blorp\tnone", "blorp\tbird.n.01")
    table.write_text(edited.replace("heron.n.02", "none"))
    chosen = heads(tmp_path / "names.txt", senses=table)
    assert chosen[:2] + chosen[3:] == ["crane.n.04", None, "crane.n.05", "bird.n.01"]
    assert "edited" in cli("senses", "--labels", "names.txt", status=1).stderr


@pytest.mark.parametrize(
    ("senses", "message"), [({"dog": "dog.n.77"}, "Try dog.n.01"), ({"dgo": "dog.n.01"}, "mean 'dog'")]
)
def test_a_bad_override_gets_suggestions(senses, message):
    with pytest.raises(lg.InputError, match=message):
        lg.choose_senses(["dog"], senses=senses)
