"""tests/inventory: writes real Ansible's answers under commands that have none.

In a case file, `=== NAME` starts a case in an empty folder, `--- PATH` starts one of its files, and
`$ ` a command. `> ` is what the newest dialect printed, and `19> ` or `18> ` what an older one
printed, if not the same as the next newer. JSON is put on one line, and a failure is `refused`.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from recorder.sandbox import DIALECTS, NEWEST, Tool, ansible, sandbox

# In every listing since 2.19.
PROFILE = ', "profile": "inventory_legacy"'


def answer(command: str, tool: Tool, files: dict[str, str]) -> list[str]:
    with sandbox(tool) as box:
        for name, content in files.items():
            box.write(name, content)
        # Otherwise Ansible warns of a bad source, and goes on without it.
        done = box.run(command, ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED="1")
    if done.returncode:
        return ["refused"]
    text = done.stdout.replace(str(box.work), "<work>")
    try:
        return [json.dumps(json.loads(text), ensure_ascii=False)]
    except ValueError:
        return text.splitlines() or [""]


def answers(command: str, files: dict[str, str]) -> Iterator[str]:
    newer = None
    for dialect in DIALECTS:
        own = answer(command, ansible(dialect), files)
        bare = [part.replace(PROFILE, "") for part in own]
        if bare != newer:
            mark = "" if dialect == NEWEST else dialect.removeprefix("2.")
            yield from (f"{mark}> {part}".rstrip() for part in own)
        newer = bare


def fill(path: Path) -> None:
    lines = path.read_text().splitlines()
    written = []
    files: dict[str, str] = {}
    name = None
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        written.append(line)
        if line.startswith("=== "):
            files, name = {}, None
        elif line.startswith("--- "):
            name = line[4:]
            files[name] = ""
        elif line.startswith("$ "):
            name = None
            if not following.startswith(">"):
                written += answers(line[2:], files)
        elif name:
            files[name] += line + "\n"
    path.write_text("\n".join(written) + "\n")
