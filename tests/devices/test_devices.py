import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

REAL = ["cuda"] * torch.cuda.is_available() + ["mps"] * torch.backends.mps.is_available()


@pytest.mark.parametrize("device", ["simulated", *REAL])
def test_everything_runs_on(device):
    folder = Path(__file__).parent
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", "on_device.py"]
    done = subprocess.run(command, cwd=folder, env=os.environ | {"DEVICE": device}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
