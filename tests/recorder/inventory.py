"""tests/inventory: writes real Ansible's answers under commands that have none.

In a case file, `=== NAME` starts a case in an empty folder, `--- PATH` starts one of its files, and
`$ ` a command. `> ` is what 2.19 printed, and `18> ` what 2.18 printed where that differs. JSON is
put on one line, and a failure is `refused`.
"""

import json
from pathlib import Path

from recorder.sandbox import DIALECTS, Tool, ansible, sandbox

# In every listing of 2.19, and in none of 2.18.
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
                new, old = (answer(line[2:], ansible(dialect), files) for dialect in DIALECTS)
                written += [f"> {part}".rstrip() for part in new]
                if old != [part.replace(PROFILE, "") for part in new]:
                    written += [f"18> {part}".rstrip() for part in old]
        elif name:
            files[name] += line + "\n"
    path.write_text("\n".join(written) + "\n")
