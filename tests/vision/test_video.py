import struct
from fractions import Fraction

import av
import numpy as np
import pytest

from labelgraph.errors import InputError
from labelgraph_models.vision.video import video_frames

SHADE = 40


def write_clip(path, tenths):
    """Frame `n` has the shade `n`, and appears after `tenths[n]` tenths of a second."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", rate=10)
        stream.codec_context.width, stream.codec_context.height = 32, 16
        for number, time in enumerate(tenths):
            frame = av.VideoFrame.from_ndarray(np.full((16, 32, 3), SHADE * number, "u1"))
            frame.pts, frame.time_base = time, Fraction(1, 10)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
@pytest.mark.parametrize(
    ("tenths", "fps", "expected"),
    [([0, 1, 2, 3], 10, [0, 1, 2, 3]), ([0, 1, 30, 31, 39], 1, [1, 1, 1, 3]), ([0, 3], 10, [0, 0, 0, 1])],
)
def test_a_frame_stays_on_show_until_the_next(tmp_path, suffix, tenths, fps, expected):
    frames = video_frames(write_clip(tmp_path / f"clip{suffix}", tenths), fps)
    assert [round(np.mean(frame) / SHADE) for frame in frames] == expected


@pytest.mark.parametrize(("fps", "count"), [(1, 1), (10, 2)])
def test_short_and_long_clips_are_turned_upright(tmp_path, fps, count):
    clip = write_clip(tmp_path / "clip.mp4", [0, 1])
    level = struct.pack(">9i", 1 << 16, 0, 0, 0, 1 << 16, 0, 0, 0, 1 << 30)
    turned = struct.pack(">9i", 0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30)
    clip.write_bytes(turned.join(clip.read_bytes().rsplit(level, 1)))  # the track's display matrix
    assert [frame.size for frame in video_frames(clip, fps)] == [(16, 32)] * count


def test_a_broken_video_is_named(tmp_path):
    (tmp_path / "broken.mp4").write_text("not a video")
    with pytest.raises(InputError, match=r"broken\.mp4"):
        list(video_frames(tmp_path / "broken.mp4", 1))
