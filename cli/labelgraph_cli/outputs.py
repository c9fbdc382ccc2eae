"""The rule for every command's output: it replaces only what that command wrote, and nobody has changed since.

A table has no room for a signature that other tools would ignore. So each output leaves a receipt: an empty file in
the cache, named by the command and a checksum of the content. Moved and copied outputs are still recognised.
"""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import click

from labelgraph.errors import InputError
from labelgraph.files import cache_folder


def output_path(
    chosen: Path | None, default: str = "", is_ours: Callable[[Path], bool] | None = None, inputs: Iterable[object] = ()
) -> Path:
    """Where the running command may write. Call it before the work, so that a refusal costs nothing.

    Args:
        default: The path if none was chosen.
        is_ours: Recognises an unedited output by its content, in place of a receipt.
        inputs: Files that the command reads, besides those that its arguments name.
    """
    path, context = chosen or Path(default), click.get_current_context()
    arguments = [value for value in context.params.values() if value is not chosen]
    command = context.find_root().invoked_subcommand or context.command.name
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the file to write with -o.")
    if path.is_file() and any(source.samefile(path) for source in _existing([*arguments, *inputs])):
        raise InputError(f"{path} is one of the inputs. Choose another output with -o.")
    if path.is_file() and path.stat().st_size:
        is_replaceable = is_ours(path) if is_ours else _receipt(path, command).exists()
        if not is_replaceable:
            raise InputError(
                f"{path} exists, and is edited or of another kind than `{command}` writes. "
                "Choose another output with -o, or remove the file."
            )
    if not is_ours:
        before = _version(path)
        context.call_on_close(lambda: _leave_receipt(path, command, before))
    return path


def _existing(values: Iterable[object]) -> Iterator[Path]:
    for value in values:
        if isinstance(value, list | tuple):
            yield from _existing(value)
        elif isinstance(value, str | Path) and os.path.isfile(value):  # noqa: PTH113 (any text is safe here)
            yield Path(value)


def _receipt(path: Path, command: str | None) -> Path:
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    return cache_folder() / "outputs" / f"{command}-{checksum[:32]}"


def _version(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.is_file() else None


def _leave_receipt(path: Path, command: str | None, before: tuple[int, int] | None) -> None:
    if _version(path) in (None, before):  # the command wrote nothing
        return
    with suppress(OSError):  # without a receipt, the output is merely safe from the next run too
        receipt = _receipt(path, command)
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.touch()
