"""tests/conformance: a case is a folder. Its recording has the headers, recaps and files it leaves."""

import hashlib
import json
import os
import re
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from recorder.sandbox import NEWEST, Tool, own_ansible, sandbox

DEFAULT_CMD = "ansible-playbook -i inventory.ini play.yml"
HEADER = re.compile(r"((?:PLAY|TASK|RUNNING HANDLER) \[.*?\]|PLAY RECAP)(?: \[CHECK MODE\])?[ *]*")
RECAP = re.compile(r"(\S+)\s+: (ok=\d+(?:\s+\w+=\d+)+)\s*")


def copy_input(source: str, target: str) -> None:
    """Copy a file, keeping only the part of its mode that git keeps."""
    shutil.copyfile(source, target)
    os.chmod(target, 0o755 if os.stat(source).st_mode & stat.S_IXUSR else 0o644)


def describe_stdout(stdout: str) -> Iterator[str]:
    """Yield the headers in order, and each recap sorted by host."""
    recap: list[str] = []
    for line in stdout.splitlines():
        if header := HEADER.fullmatch(line):
            yield from sorted(recap)
            recap.clear()
            yield header[1]
        elif counts := RECAP.fullmatch(line):
            recap.append(f"  {counts[1]}: {' '.join(counts[2].split())}")
    yield from sorted(recap)


def normalise_json(text: str) -> str:
    """Sort keys and give each top-level entry a line; leave broken JSON alone."""
    try:
        value = json.loads(text)
    except ValueError:
        return text
    if isinstance(value, dict) and value:
        return "".join(f"{k}: {json.dumps(value[k], sort_keys=True)}\n" for k in sorted(value))
    return json.dumps(value, sort_keys=True) + "\n"


def describe_content(path: Path) -> Iterator[str]:
    data = path.read_bytes()
    try:
        text = data.decode()
    except UnicodeDecodeError:
        yield f"  sha256 {hashlib.sha256(data).hexdigest()}"
        return
    if path.suffix == ".json":
        text = normalise_json(text)
    *lines, rest = text.replace("\r", "<CR>").split("\n")
    yield from (f"  |{line}" for line in lines)
    if rest:
        yield f"  |{rest}<no newline>"


def describe_files(work: Path) -> Iterator[str]:
    for path in sorted((work / "out").rglob("*")):
        name, mode = path.relative_to(work), stat.S_IMODE(path.lstat().st_mode)
        if path.is_symlink():
            yield f"link {name} -> {os.readlink(path)}"
        elif path.is_file():
            yield f"file {name} {mode:04o}"
            yield from describe_content(path)
        else:
            yield f"{'dir' if path.is_dir() else 'special'} {name} {mode:04o}"


def observe(case: Path, tool: Tool) -> tuple[str, str]:
    """Run a copy of the case; return the text to compare, and its stderr."""
    with sandbox(tool) as box:
        ignore = shutil.ignore_patterns("expected", "expected-*")
        shutil.copytree(case, box.work, copy_function=copy_input, ignore=ignore, dirs_exist_ok=True)
        (box.work / "out").mkdir()
        for folder in (box.work, *filter(Path.is_dir, box.work.rglob("*"))):
            folder.chmod(0o755)
        variables = {"ANSIBLE_PYTHON_INTERPRETER": "auto_silent"} | own_ansible(case)
        done = box.run("sh cmd" if (case / "cmd").exists() else DEFAULT_CMD, **variables)
        lines = [
            f"exit {done.returncode}",
            *describe_stdout(done.stdout),
            *describe_files(box.work),
        ]
        text = "\n".join(lines) + "\n"
        return text.replace(str(box.work), "<work>").replace(str(box.root), "<temp>"), done.stderr


def recording(case: Path, dialect: str) -> Path:
    return case / ("expected" if dialect == NEWEST else f"expected-{dialect}")
