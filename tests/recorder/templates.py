"""tests/templates: fills in the answers of tables of cases.

A line is CASE ==> ANSWER, then ==2.18=> ANSWER where that differs. Lines that lack an answer are
run. A case is a list of expressions, or starts with `text:`, `when:`, `file:` or `with_NAME:`.
In a case, ⏎ is a line break. An answer is JSON, or `error`.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

from recorder.sandbox import DIALECTS, TESTS, Tool, ansible, sandbox

ARROW = " ==> "
OLDER = " ==2.18=> "


def task(case: str, project: Path, number: int) -> dict[str, Any]:
    case = case.replace("⏎", "\n")
    kind, _, rest = case.partition(": ")
    if kind == "when":
        return {"debug": {"msg": True}, "when": rest}
    if kind == "text":
        return {"debug": {"msg": rest}}
    if kind == "file":
        (project / f"{number}.j2").write_text(rest)
        return {"template": {"src": f"{number}.j2", "dest": f"{project}/{number}.out"}}
    if kind.startswith("with_"):
        return {"debug": {"msg": "{{ [item] }}"}, kind: json.loads(rest)}
    return {"debug": {"msg": "{{ [" + case + "] }}"}}


def answer(case: str, result: dict[str, Any], output: Path) -> str:
    kind = case.partition(": ")[0]
    if result.get("failed") or result.get("msg") == "Hello world!":
        return "error"

    value: Any
    if kind == "when":
        value = not result.get("skipped")
    elif kind == "file":
        value = output.read_text()
    elif kind.startswith("with_"):
        value = [each["item"] for each in result.get("results", [])]
    elif kind != "text" and isinstance(result["msg"], list):
        items = result["msg"]
        value = items[0] if len(items) == 1 else items
    else:
        value = result["msg"]
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def run(tool: Tool, cases: list[str]) -> list[str]:
    with sandbox(tool) as box:
        project = box.work
        shutil.copytree(TESTS / "templates/project", project, dirs_exist_ok=True)
        play = {
            "hosts": "a",
            "gather_facts": False,
            "connection": "local",
            "vars": {"ansible_python_interpreter": f"{tool.path}/python"},
            "ignore_errors": True,
            "tasks": [task(case, project, n) for n, case in enumerate(cases)],
        }
        (project / "play.yml").write_text(json.dumps([play], ensure_ascii=False))
        done = box.run(
            "ansible-playbook -i a,b, play.yml --vault-password-file password",
            ANSIBLE_STDOUT_CALLBACK="ansible.posix.json",
        )
        if not done.stdout:
            sys.exit(done.stderr)
        tasks = json.loads(done.stdout)["plays"][0]["tasks"]
        return [
            answer(case, ran["hosts"]["a"], project / f"{n}.out")
            for n, (case, ran) in enumerate(zip(cases, tasks, strict=True))
        ]


def fill(table: Path) -> None:
    lines = table.read_text().split("\n")
    cases = [line for line in lines if line and line[0] != "#" and ARROW not in line]
    if not cases:
        return
    newer, older = (run(ansible(dialect), cases) for dialect in DIALECTS)
    filled = {
        case: case + ARROW + new + (OLDER + old if old != new else "")
        for case, new, old in zip(cases, newer, older, strict=True)
    }
    table.write_text("\n".join(filled.get(line, line) for line in lines))
