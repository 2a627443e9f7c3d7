"""The lab's folders, its error type, and running other programs."""

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

CACHE = Path(os.environ.get("KSPRAY_LAB_CACHE", "/var/cache/kspray-lab"))
STATE = Path(os.environ.get("KSPRAY_LAB_STATE", "/var/lib/kspray-lab"))

# A host's root is this user on the machine. It lies above the ranges that
# useradd and systemd-nspawn hand out.
ID_BASE = 1_900_000_000
ID_COUNT = 65_536


class LabError(Exception):
    """A failure whose message is all that the user needs."""


def say(message: str) -> None:
    print(f"lab: {message}", file=sys.stderr, flush=True)


def run(*command: str | Path, stdin: str = "") -> str:
    """Returns the command's output, or raises an error that holds its complaints."""
    words = [str(word) for word in command]
    done = subprocess.run(words, input=stdin, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        output = (done.stdout + done.stderr)[-4000:]
        raise LabError(f"`{' '.join(words)}` exited with {done.returncode}:\n{output}")
    return done.stdout


def write(path: Path, text: str, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_text(text)
    path.chmod(mode)


def cached(name: str, build: Callable[[Path], None]) -> Path:
    """Returns a folder of the cache, which `build` fills if nobody has yet."""
    folder = CACHE / name
    if folder.exists():
        return folder
    # Root folders hold set-uid programs, so other users are kept out.
    CACHE.mkdir(mode=0o700, exist_ok=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            say(f"building {folder}")
            partial = Path(f"{folder}.partial")
            if partial.exists():
                shutil.rmtree(partial)
            partial.mkdir()
            build(partial)
            partial.rename(folder)
    return folder
