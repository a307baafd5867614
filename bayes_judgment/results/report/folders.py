"""Several files that take the place of earlier ones together, or not at all."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from bayes_judgment.results.report.files import hidden_folder
from bayes_judgment.results.report.interrupts import interrupts_deferred


@contextmanager
def replacing_together(folder: Path, outdated: Iterable[str] = ()) -> Iterator[Path]:
    """Yield a folder for drafts, which then replace their namesakes and the `outdated` files.

    After an error, `folder` holds what it held before, and the finished drafts are kept in a
    subfolder that the error names.
    """
    drafts = hidden_folder(folder, "partial")
    try:
        yield drafts
        with interrupts_deferred():
            _exchange(folder, drafts, outdated)
    except Exception as error:
        if not any(drafts.iterdir()):
            drafts.rmdir()
            raise
        kept = f"The earlier files are kept, and the new ones are in {_made_visible(drafts)}."
        if isinstance(error, OSError):
            raise OSError(error.errno, f"{error.strerror or error}. {kept}") from error
        error.add_note(kept)
        raise
    except KeyboardInterrupt:
        shutil.rmtree(drafts, ignore_errors=True)
        raise
    shutil.rmtree(drafts, ignore_errors=True)


def _exchange(folder: Path, drafts: Path, outdated: Iterable[str]) -> None:
    """Move the earlier files aside and the drafts in. If one cannot move, move all back."""
    new = sorted(path.name for path in drafts.iterdir())
    old = [name for name in dict.fromkeys([*outdated, *new]) if (folder / name).is_file()]
    aside = hidden_folder(folder, "earlier")
    moves = [(folder / name, aside / name) for name in old]
    moves += [(drafts / name, folder / name) for name in new]
    for done, (source, target) in enumerate(moves):
        try:
            source.replace(target)
        except OSError as error:
            for origin, moved in reversed(moves[:done]):
                moved.replace(origin)
            aside.rmdir()
            problem = f"Cannot replace {folder / source.name}, which another program may have open"
            raise OSError(error.errno, f"{problem}: {error.strerror or error}") from error
    shutil.rmtree(aside, onexc=_again_once_writable)


def _again_once_writable(_call: object, path: str, _error: BaseException) -> None:
    """Windows deletes no read-only file. What still cannot be deleted is left."""
    with suppress(OSError):
        os.chmod(path, stat.S_IRWXU)
        os.unlink(path)


def _made_visible(drafts: Path) -> Path:
    names = (drafts.with_name(f"new-results-{number}") for number in count(1))
    with suppress(OSError):
        return drafts.rename(next(name for name in names if not name.exists()))
    return drafts
