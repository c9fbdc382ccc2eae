import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import labelgraph as lg
from labelgraph_models import load_model

TRAIN = ("train", "--graph", "graph.npz", "--data")


def rows_of(text):
    return list(csv.DictReader(text.splitlines()))


def test_rows_from_training_to_scores(cli, files):
    cli(*TRAIN, "rows.npz", "--observe", "groups", "--epochs", 12, "--set", "trunk=16", "--set", "lr=0.01", "-o", "run")
    plain = json.loads(cli("evaluate", "run", "--data", "rows.npz", "--json", "--per-label", "ap.csv").stdout)
    observed = json.loads(cli("evaluate", "run", "--data", "rows.npz", "--json", "--observe", "groups").stdout)
    assert 0.9 < plain["map"] <= observed["map"]
    assert set(plain["layers"]) - set(observed["layers"]) == {"groups"}
    assert np.mean([float(row["ap"]) for row in rows_of(Path("ap.csv").read_text())]) == pytest.approx(plain["map"])
    Path("some.txt").write_text("cat\nbus\n")
    assert "2/2" in cli("evaluate", "run", "--data", "rows.npz", "--only-labels", "some.txt").stdout

    cli("predict", "run", "--data", "rows.npz", "-o", "scores.npz")
    scores = np.load("scores.npz")
    top = rows_of(cli("predict", "run", "--data", "rows.npz", "--top", 1).stdout)
    assert [row["label"] for row in top] == scores["label_names"][scores["scores"].argmax(axis=1)].tolist()
    Path("known.csv").write_text("sample,groups,wolf\n7,vehicle,1\n")
    known = rows_of(
        cli("predict", "run", "--data", "rows.npz", "--observed", "known.csv", "-o", "s.csv").stdout
        or Path("s.csv").read_text()
    )
    assert float(known[7]["wolf"]) > 0.99 > 0.01 > float(known[7]["dog"])
    assert float(known[8]["dog"]) == pytest.approx(scores["scores"][8, 0], abs=1e-5)

    for figure in (
        ["weights"],
        ["messages", "--data", "rows.npz"],
        ["gain", "--data", "rows.npz", "--baseline", "run"],
    ):
        cli("plot", figure[0], "run", *figure[1:], "-o", "figure.svg")
        assert any(label in Path("figure.svg").read_text() for label in ("dog", "bus", "wolf"))


def test_detection_gives_timed_segments(cli, files):
    cli(*TRAIN, "videos.npz", "--epochs", 40, "--set", "lr=0.02", "--set", "hidden_size=8", "-o", "run")
    assert json.loads(cli("evaluate", "run", "--data", "videos.npz", "--json").stdout)["accuracy_by_video"] > 0.9
    segments = rows_of(cli("predict", "run", "--data", "videos.npz", "--segments", "--fps", 10).stdout)
    assert segments[0]["label"] == lg.load("graph.npz").labels[np.load("videos.npz")["labels"][0]]
    assert max(float(row["end"]) for row in segments) == 4
    cli("plot", "timeline", "run", "--data", "videos.npz", "-o", "timeline.svg")
    assert segments[0]["label"] in Path("timeline.svg").read_text()


def test_tdn_gives_scenes(cli, files):
    cli(*TRAIN, "clips.npz", "--model", "tdn-sinn", "--epochs", 1, "--set", "trunk=8", "-o", "run")
    assert len(rows_of(cli("predict", "run", "--data", "clips.npz", "--segments").stdout)) == 24 * 2
    cli("plot", "scenes", "run", "--data", "clips.npz", "-o", "scenes.svg")
    assert "after the cut" in Path("scenes.svg").read_text()


def test_init_grows_the_vocabulary(cli, files, pets):
    cli(*TRAIN, "rows.npz", "--epochs", 2, "--set", "trunk=8", "-o", "old")
    digraph = lg.to_networkx(pets)
    digraph.add_node("stone", layer="labels")
    lg.save(lg.from_networkx(digraph), "graph.npz")
    np.savez("named.npz", **np.load("rows.npz"), label_names=pets.labels)
    cli(*TRAIN, "named.npz", "--init", "old", "--epochs", 1, "--set", "lr=0", "-o", "new")
    assert (load_model("new").projection.weight[:-1] == load_model("old").projection.weight).all()


def test_compare_prints_a_verdict_and_plots(cli, files):
    text = cli(
        "compare", *TRAIN[1:], "rows.npz", "--epochs", 1, "--seeds", 2, "--set", "trunk=4", "--plot", "gain.png"
    ).stdout
    assert (
        "shuffled graph" in text and "logistic" not in text and "±" in text and text.splitlines()[-1].startswith("The ")
    )
    assert Image.open("gain.png").width > 500


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    from transformers import ResNetConfig, ResNetModel

    folder = tmp_path_factory.mktemp("backbone")
    ResNetModel(ResNetConfig(embedding_size=4, hidden_sizes=[8], depths=[1])).save_pretrained(folder)
    config = {
        "image_processor_type": "ConvNextImageProcessor",
        "size": {"shortest_edge": 16},
        "crop_pct": 0.875,
        "image_mean": [0.5] * 3,
        "image_std": [0.25] * 3,
    }
    (folder / "preprocessor_config.json").write_text(json.dumps(config))
    return folder


def test_images_are_extracted_and_fine_tuned_on(cli, files, backbone):
    for number, (name, mode) in enumerate([("dog", "RGB"), ("cat", "L"), ("bus", "RGBA")] * 2):
        Path("photos", name).mkdir(parents=True, exist_ok=True)
        Image.effect_noise((20 + number, 30), 50).convert(mode).save(f"photos/{name}/{number}.png")
    cli("extract", "photos", "--backbone", backbone, "-o", "data.npz")
    data = np.load("data.npz")
    assert data["features"].shape == (6, 8)
    assert [name.partition("/")[0] for name in data["filename"]] == data["classes"][data["labels"]].tolist()
    cli(*TRAIN, "data.npz", "--epochs", 2, "--set", "trunk=4", "-o", "head")
    cli(*TRAIN, "photos", "--backbone", backbone, "--init", "head", "--epochs", 1, "-o", "tuned")
    model = load_model("tuned")
    assert model.settings["backbone_lr"] == model.settings["lr"] / 100
    assert (
        model.backbone.network.state_dict().keys()
        and "all labels" in cli("evaluate", "tuned", "--data", "photos").stdout
    )
    Path("photos/dog/broken.png").write_text("not a picture")
    assert "broken.png" in cli("extract", "photos", "--backbone", backbone, "-o", "data.npz", status=1).stderr
    assert np.load("data.npz")["features"].shape == (6, 8)


def test_videos_are_extracted_at_a_frame_rate(cli, real_data, backbone):
    cli("extract", real_data / "features/media/bikes.mp4", "--fps", 2, "--backbone", backbone, "-o", "data.npz")
    assert np.load("data.npz")["offsets"].tolist() == [0, 20]
