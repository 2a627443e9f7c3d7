"""tests/language: a case is one file that holds a project. Its recording has what was printed."""

import re
from collections.abc import Iterator
from pathlib import Path
from subprocess import CompletedProcess

from recorder.sandbox import Sandbox, Tool, own_ansible, sandbox

DEFAULTS = {
    "cmd": "ansible-playbook -i hosts play.yml\n",
    "hosts": "[web]\na\nb\n[db]\nc\n[all:vars]\nansible_connection=local\n",
}
FILE = re.compile(r"^-- (\S+) --\n", re.MULTILINE)
HEADER = re.compile(r"((?:PLAY|TASK|RUNNING HANDLER) \[.*\].*?|PLAY RECAP) \*+")
RESULT = re.compile(r"(ok|changed|skipping|included|fatal|failed): |FAILED - RETRYING")
FAILURE = re.compile(r"^((?:fatal|failed): .*?) => \{.*")
# Ansible lists these as they finish.
INCLUDERS = re.compile(r"(?<= for )\w+(, \w+)+")
RECAP = re.compile(r"\S+\s+: ok=")


def transcript(stdout: str) -> Iterator[str]:
    """Headers in order, each with its results sorted by host. The wording of failures is left out."""
    results: list[str] = []
    in_play = in_details = False
    for line in stdout.splitlines():
        header = HEADER.fullmatch(line)
        if in_details:
            in_details = line != "}"
            if not results[-1].startswith(("fatal", "failed")):
                results[-1] += " " + line.strip()
        elif header or line.startswith("== "):
            yield from sorted(results, key=lambda result: re.findall(r"\[(\w+)", result)[:1])
            yield header[1] if header else line
            results = []
            in_play = bool(header) and not line.startswith("PLAY RECAP")
        elif in_play and RESULT.match(line):
            in_details = line.endswith("{")
            if line.startswith("included"):
                line = INCLUDERS.sub(lambda found: ", ".join(sorted(found[0].split(", "))), line)
            results.append(FAILURE.sub(r"\1", line).strip())
        elif RECAP.match(line):
            yield " ".join(word for word in line.split() if not word.endswith("=0"))
        elif not in_play and line.strip():
            yield line.rstrip()
    yield from sorted(results)


def observe(case: Path, tool: Tool) -> tuple[str, str]:
    return observe_text(case.read_text(), tool, **own_ansible(case))


def observe_text(case: str, tool: Tool, **variables: str) -> tuple[str, str]:
    """Returns the case's transcript, and its stderr."""
    with sandbox(tool) as box:
        runs = [box.run(command, **variables) for command in lay_out(case, box)]
        return printed(runs, box), "".join(run.stderr for run in runs)


def lay_out(case: str, box: Sandbox) -> list[str]:
    """Writes the case's files, and returns its commands."""
    parts = FILE.split(case)[1:]
    files = DEFAULTS | dict(zip(parts[::2], parts[1::2], strict=True))
    for name, text in files.items():
        box.write(name, text)
    return files["cmd"].splitlines()


def printed(runs: list[CompletedProcess[str]], box: Sandbox) -> str:
    text = "".join(f"== {run.args}\n{run.stdout}\n== exit {run.returncode}\n" for run in runs)
    return "\n".join(transcript(text)).replace(str(box.work), ".") + "\n"


def recording(case: Path, dialect: str) -> Path:
    return case.with_suffix(f".{dialect}")
