"""Runs Ansible or kspray in a scratch folder, with nothing of the user's around it."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

TESTS = Path(__file__).resolve().parent.parent
# Each dialect's package, and a Python that it runs on. The newest is first.
RELEASES = {
    "2.22": ("ansible>=15,<16", "3.13"),
    "2.19": ("ansible>=12,<13", "3.11"),
    "2.18": ("ansible>=11,<12", "3.11"),
}
DIALECTS = tuple(RELEASES)
NEWEST = DIALECTS[0]
LIBRARIES = ("netaddr", "jmespath", "passlib", "bcrypt<5")
PROGRAMS = (
    "ansible",
    "ansible-config",
    "ansible-console",
    "ansible-doc",
    "ansible-galaxy",
    "ansible-inventory",
    "ansible-playbook",
    "ansible-pull",
    "ansible-vault",
)
TIMEOUT_SECONDS = 600

T = TypeVar("T")


@dataclass(frozen=True)
class Tool:
    """`path` is kspray, or the folder of Ansible's programs."""

    path: Path
    dialect: str


def ansible(dialect: str) -> Tool:
    """Installs it under target/ when it is first needed."""
    home = TESTS.parent / "target" / f"ansible-{dialect}"
    if not (home / "bin/ansible-playbook").exists():
        package, version = RELEASES[dialect]
        # Lets pyenv's stand-in find that Python.
        environment = os.environ | {"PYENV_VERSION": version}
        subprocess.run([f"python{version}", "-m", "venv", home], env=environment, check=True)
        install = [str(home / "bin/pip"), "install", "--quiet", "--no-compile"]
        subprocess.run([*install, package, *LIBRARIES], check=True)
    return Tool(home / "bin", dialect)


def own_ansible(case: Path) -> dict[str, str]:
    """Only in cases named `plug-…` does kspray find an Ansible."""
    python = os.environ.get("KSPRAY_PYTHON", str(TESTS.parent / "target/ansible-core/bin/python"))
    return {"KSPRAY_PYTHON": python} if case.name.startswith("plug-") else {}


def departures(answers: list[T]) -> Iterator[tuple[str, T]]:
    """Of one answer for each dialect, the newest and those that differ from the one before."""
    for index, (dialect, answer) in enumerate(zip(DIALECTS, answers, strict=True)):
        if index == 0 or answer != answers[index - 1]:
            yield dialect, answer


@dataclass(frozen=True)
class Sandbox:
    root: Path
    environment: dict[str, str]

    @property
    def work(self) -> Path:
        return self.root / "work"

    def run(self, command: str, **variables: str) -> subprocess.CompletedProcess[str]:
        with subprocess.Popen(
            ["sh", "-c", command],
            cwd=self.work,
            env=self.environment | variables,
            umask=0o022,
            start_new_session=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as process:
            try:
                stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                raise
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    def write(self, name: str, text: str) -> None:
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755 if text.startswith("#!") or path.suffix == ".sh" else 0o644)


@contextmanager
def sandbox(tool: Tool) -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory(prefix="kspray-case-") as temporary:
        root = Path(temporary).resolve()
        for name in ("work", "home", "tmp", "bin"):
            (root / name).mkdir()
        if not tool.path.is_dir():
            for name in PROGRAMS:
                (root / "bin" / name).symlink_to(tool.path)
        environment = {
            "PATH": f"{tool.path if tool.path.is_dir() else root / 'bin'}:/usr/bin:/bin",
            "HOME": str(root / "home"),
            "TMPDIR": str(root / "tmp"),
            "LC_ALL": "C.UTF-8",
            "TZ": "UTC",
            "ANSIBLE_NOCOLOR": "1",
            "ANSIBLE_PIPELINING": "1",
            "ANSIBLE_PYTHON_INTERPRETER": "/usr/bin/python3",
            "ANSIBLE_REMOTE_TMP": str(root / "tmp"),
            "KSPRAY_ANSIBLE_VERSION": tool.dialect,
        }
        yield Sandbox(root, environment)
