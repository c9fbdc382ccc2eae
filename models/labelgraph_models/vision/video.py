"""Frames from video files, at a steady rate."""

from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from labelgraph.errors import InputError, needs_extra

with needs_extra("vision"):
    import av

_USUAL_RATE = 25
_ROUNDING_SECONDS = 1e-6


def video_frames(path: Path, fps: float) -> Iterator[Image.Image]:
    """The frame on show at the centre of each 1/fps seconds. A clip too short for one gives its last frame."""
    taken, frame = 0, None
    for frame, end in _shown_until(path):
        while (taken + 0.5) / fps < end - _ROUNDING_SECONDS:
            yield _upright(frame)
            taken += 1
    if frame is None:
        raise InputError(f"{path} has no frames. Replace or remove it.")
    if not taken:
        yield _upright(frame)


def _shown_until(path: Path) -> Iterator[tuple[av.VideoFrame, float]]:
    """Each frame, and when it gives way to the next, in seconds from the first."""
    try:
        with path.open("rb") as file, av.open(file, "r") as container:
            if not container.streams.video:
                return
            stream = container.streams.video[0]
            usual_length = 1 / float(stream.average_rate or _USUAL_RATE)
            frames = container.decode(stream)
            if (shown := next(frames, None)) is None:
                return
            origin, start = shown.time or 0.0, 0.0
            for frame in frames:
                start = start + usual_length if frame.time is None else frame.time - origin
                yield shown, start
                shown = frame
            length = float(shown.duration * shown.time_base) if shown.duration and shown.time_base else usual_length
            yield shown, start + length
    except av.FFmpegError as error:
        raise InputError(f"{path} can't be read as a video ({error}). Replace or remove it.") from None


def _upright(frame: av.VideoFrame) -> Image.Image:
    return frame.to_image().rotate(frame.rotation, expand=True)
