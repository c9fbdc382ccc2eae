import subprocess
import sys
from pathlib import Path


def test_the_wheel_works_outside_the_checkout(tmp_path):
    install = [
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        tmp_path,
        Path(__file__).parents[1],
    ]
    subprocess.run([sys.executable, "-m", *install], check=True)
    program = "import labelgraph as lg; lg.draw(lg.from_recipe('voc'), 'voc.html'); print(lg.__file__)"
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert Path(done.stdout.strip()).resolve() == (tmp_path / "labelgraph/__init__.py").resolve()
    assert (tmp_path / "labelgraph_models/training/presets/paper-images.yaml").is_file()
