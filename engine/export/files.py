"""Write output files atomically, and stream to pipes and devices."""

import errno
import os
import shutil
import stat
import tempfile
from collections.abc import Hashable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from uuid import uuid4

from engine.problems import InputError

STDOUT_DESCRIPTOR = 1


@dataclass(frozen=True, kw_only=True)
class _StagedFile:
    """Complete content at `temporary_path`, to be renamed to `target_path`. `path` is the name that the user gave."""

    path: Path
    target_path: Path
    temporary_path: Path


_staged_files = ContextVar[list[_StagedFile] | None]("staged_files", default=None)


def validate_outputs(output_paths: Iterable[Path], input_paths: Iterable[Path] = ()) -> None:
    """Raise `InputError` if an output is not writable, or is the same file as an input or as another output."""
    input_identities = {_get_identity(path) for path in input_paths if path.exists()}
    output_identities = set[Hashable]()
    for path in output_paths:
        if _is_null_device(path):
            continue
        with _translate_os_error(path):
            identity = _get_identity(path)
            if identity in input_identities and not path.is_char_device():
                raise InputError("cannot-write", f"{path} is a file that is being read; choose another name.")
            if identity in output_identities:
                raise InputError("cannot-write", f"Two outputs name the same file, {path}; choose another name.")
            output_identities.add(identity)
            _check_writable(path)


def is_standard_output(path: Path) -> bool:
    """Whether `path` is the file, pipe or terminal that standard output writes to."""
    try:
        return os.path.samestat(path.stat(), os.fstat(STDOUT_DESCRIPTOR)) and not _is_null_device(path)
    except OSError:
        return False


@contextmanager
def output_transaction() -> Iterator[list[_StagedFile]]:
    """Replace the regular files written in the block only if it ends without an exception.

    A nested transaction joins the outer one. Bytes sent to a pipe or a device cannot be rolled back.
    """
    if (outer_files := _staged_files.get()) is not None:
        yield outer_files
        return
    staged_files = list[_StagedFile]()
    try:
        with _staged_files.set(staged_files):
            yield staged_files
        for staged in staged_files:
            with _translate_os_error(staged.path):
                staged.temporary_path.replace(staged.target_path)
    finally:
        for staged in staged_files:
            staged.temporary_path.unlink(missing_ok=True)


@contextmanager
def open_output(path: Path) -> Iterator[IO[bytes]]:
    """Open `path` for writing, following symlinks. A regular file is replaced atomically and keeps its permissions."""
    with _translate_os_error(path), ExitStack() as stack:
        _check_writable(path)
        if (descriptor := _find_descriptor(path)) is not None:
            # Opening it again by name would truncate a file that the shell opened for appending.
            yield stack.enter_context(os.fdopen(descriptor, "wb", closefd=False))
        elif _is_stream(path):
            yield stack.enter_context(path.open("wb"))
        else:
            yield stack.enter_context(_stage_file(path))


def write_whole(content: bytes, path: Path) -> None:
    with open_output(path) as file:
        file.write(content)


@contextmanager
def _stage_file(path: Path) -> Iterator[IO[bytes]]:
    """Buffer the content in an unnamed file, so that a process that is killed during the work leaves nothing behind."""
    target_path = path.resolve()
    temporary_path = target_path.with_name(f".{uuid4().hex}.part")
    with output_transaction() as staged_files, tempfile.TemporaryFile(dir=target_path.parent) as buffer:
        yield buffer
        buffer.seek(0)
        try:
            with temporary_path.open("xb") as file:
                if target_path.exists():
                    _copy_permissions(target_path, temporary_path)
                shutil.copyfileobj(buffer, file)
                file.flush()
                os.fsync(file.fileno())
        except BaseException:
            temporary_path.unlink(missing_ok=True)
            raise
        staged_files.append(_StagedFile(path=path, target_path=target_path, temporary_path=temporary_path))


def _copy_permissions(source: Path, destination: Path) -> None:
    if hasattr(os, "chown"):
        status = source.stat()
        # Separate calls: a user who may not set the owner may still set the group.
        with suppress(OSError):
            os.chown(destination, -1, status.st_gid)
        with suppress(OSError):
            os.chown(destination, status.st_uid, -1)
    shutil.copymode(source, destination)


def _check_writable(path: Path) -> None:
    """Raise `OSError` if `path` cannot be written. A FIFO is not opened, since closing it would end its reader."""
    if _find_descriptor(path) is not None:
        return
    with suppress(FileNotFoundError):
        mode = path.stat().st_mode
        if stat.S_ISDIR(mode):
            raise IsADirectoryError(errno.EISDIR, "it is a directory")
        if not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    if not _is_stream(path):
        tempfile.TemporaryFile(dir=path.resolve().parent).close()


def _is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file()


def _is_null_device(path: Path) -> bool:
    return os.path.realpath(path) == os.path.realpath(os.devnull)


def _find_descriptor(path: Path) -> int | None:
    """Return the open file descriptor that `path` names, as /dev/stdout and /dev/fd/3 do."""
    if is_standard_output(path):
        return STDOUT_DESCRIPTOR
    candidates = [path, path.parent / path.readlink()] if path.is_symlink() else [path]
    for candidate in candidates:
        if candidate.name.isdigit() and candidate.exists() and candidate.parent.resolve() == Path("/dev/fd").resolve():
            return int(candidate.name)
    return None


def _get_identity(path: Path) -> Hashable:
    """Return a value that is equal for every spelling of one file, whether or not it exists yet."""
    if path.exists():
        status = path.stat()
        return status.st_dev, status.st_ino
    target_path = path.resolve()
    return _get_identity(target_path.parent), os.path.normcase(target_path.name)


@contextmanager
def _translate_os_error(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError("cannot-write", f"Cannot write {path}: {error.strerror or error}.") from None
