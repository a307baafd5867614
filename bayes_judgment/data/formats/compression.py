"""Compressed files, whose size is measured before any of them is kept in memory."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import IO, Any

from bayes_judgment.data.errors import DataError, listing
from bayes_judgment.data.limits import LIMITS, check_limit

OPENERS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
COMPRESSED = {*OPENERS, ".zip"}
_DAMAGE = (EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile, RuntimeError)


def unpack(path: Path, name: str) -> tuple[bytes, str]:
    """The content of the one file within, and that file's ending."""
    try:
        if path.suffix.lower() in OPENERS:
            with OPENERS[path.suffix.lower()](path) as stream:
                return read_within_limit(stream, name), Path(path.stem).suffix.lower()
        with zipfile.ZipFile(path) as archive:
            member = _only_member(archive, name)
            with archive.open(member) as stream:
                return read_within_limit(stream, name), PurePosixPath(member).suffix.lower()
    except _DAMAGE as error:
        raise DataError(f"{name} is not a readable compressed file ({error}).") from None


def read_within_limit(stream: IO[bytes], name: str, limit: str = "megabytes in one file") -> bytes:
    """A compressed stream's content. Seeking unpacks it piece by piece, and keeps nothing."""
    size = stream.seek(int((LIMITS[limit] + 1) * 1e6))
    check_limit(limit, size / 1e6, f"{name}, unpacked so far")
    stream.seek(0)
    return stream.read()


def _only_member(archive: zipfile.ZipFile, name: str) -> str:
    # macOS adds hidden files to each archive.
    members = [each for each in archive.namelist() if each.rpartition("/")[2][:1] not in ("", ".")]
    if len(members) != 1:
        raise DataError(
            f"{name} holds {len(members)} files ({listing(members, 3)}), not one. Unpack it, and "
            "name its files with a pattern such as 'data/*.csv'."
        )
    return members[0]
