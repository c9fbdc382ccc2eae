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


@pytest.mark.parametrize(
    ("label", "synset"),
    [("feed cow", "feed.v."), ("milk cow", "milk.v."), ("open fire hydrant", "open.v."), ("rock climbing", "rock_c")],
)
def test_a_list_of_verbs_with_objects_is_read_that_way(label, synset):
    assert heads([label, "ride horse", "wash car", "eat apple", "hold cup", "carry bag"])[0].startswith(synset)


def test_the_other_words_of_a_phrase_decide():
    chosen = heads(["SoccerPenalty", "BodySpin", "HighJump", "BasketballDunk"])
    assert chosen[0] == "penalty.n.04"
    assert chosen[1] in ("spin.n.02", "spin.v.01")
    assert heads(["PlayingCello", "Knitting", "Typing"])[0] == "play.v.07"


def test_a_sense_that_wordnet_lacks_is_flagged_first():
    graph = lg.build(["Atelectasis", "Pneumonia", "Edema", "Emphysema", "Fibrosis", "Consolidation", "Hernia"])
    assert graph.names[graph.doubts()[0]] == "Consolidation"
    assert graph.senses[graph.node("Consolidation")].confidence < 0.4
    assert graph.node("Pneumonia") not in graph.doubts()


def test_about_names_the_field(cli, tmp_path):
    assert heads(["mouse", "monitor"], about="wild animals") == ["mouse.n.01", "monitor.n.07"]
    (tmp_path / "names.txt").write_text("mouse\nmonitor\n")
    cli("build", "--labels", "names.txt", "--about", "computer hardware")
    graph = lg.load("names.npz")
    assert graph.senses[graph.node("mouse")].synsets == ("mouse.n.04",)
    assert graph.provenance["recipe"]["about"] == "computer hardware"
    assert "knows none" in cli("senses", "--labels", "names.txt", "--about", "xqzt", status=1).stderr


def test_a_list_in_another_language_is_named_and_not_corrected(caplog):
    vogel, *_, boot = lg.choose_senses(["Vogel", "Hund", "Katze", "Pferd", "Boot"])
    assert not vogel.synsets and boot.is_doubtful
    assert "not to be in English" in caplog.text


def test_search_shows_senses_and_then_relatives(cli):
    senses, related = cli("senses", "--search", "penalties", "--pos", "noun").stdout.split("Related synsets:")
    assert "penalty.n.04" in senses and "(games) a handicap" in senses
    assert ".n.0" in related and ".v." not in related
    assert "saucepan.n.01" in cli("senses", "--search", "saucpan", status=1).stderr
    assert "takes only" in cli("senses", "--search", "dog", "-o", "x.tsv", status=2).stderr


def test_ids_keep_their_names_and_show_as_words():
    graph = lg.build(["n01440764", "n01443537", "n02084071"])
    assert graph.labels == ("n01440764", "n01443537", "n02084071")
    assert [graph.readable_names[node] for node in graph.label_nodes] == ["tench", "goldfish", "dog"]
    assert graph.node("tench") == graph.label_nodes[0]


def test_synsets_that_wordnet_lacks_keep_their_places_and_are_named_at_once(caplog):
    labels = ("teapot.n.01", "yield_sign.n.01", "mug.n.04", "saucpan.n.01", "spoon.n.01")
    assert heads(labels) == ["teapot.n.01", None, "mug.n.04", None, "spoon.n.01"]
    (message,) = caplog.messages
    assert "yield_sign.n.01" in message and "saucpan.n.01 Did you mean 'saucepan.n.01'" in message
    with pytest.raises(lg.InputError, match=r"n00000001, n00000002.*Offsets differ"):
        lg.choose_senses(["n00000001", "n00000002", "n02084071"])


def test_one_of_two_namesakes_is_set_by_its_key():
    graph = lg.build(["crane", "heron", "crane"])
    chosen = heads(graph.labels, senses={graph.keys[graph.label_nodes[2]]: "crane.n.04"})
    assert chosen == ["crane.n.05", "heron.n.02", "crane.n.04"]


def test_a_named_output_does_not_erase_an_edited_table(cli, tmp_path):
    (tmp_path / "names.txt").write_text("crane\nheron\n")
    cli("senses", "--labels", "names.txt", "-o", "mine.tsv")
    table = tmp_path / "mine.tsv"
    table.write_text(edited := table.read_text().replace("heron.n.02", "none"))
    cli("senses", "--labels", "names.txt", "-o", "mine.tsv", status=1)
    assert table.read_text() == edited
