"""Tries the examples of Ansible's manuals, which are read from the installed release."""

import re
import textwrap
from collections.abc import Callable

from expressions import answers
from recorder import documented
from recorder.sandbox import Tool, ansible, sandbox

TEMPLATE = re.compile(r"\{\{ *(.+?) *\}\}(?!\})")
# These dial an address, run a command, write a file, or have another answer each time.
UNFIT = re.compile(
    r"""\(['"](ansible.builtin.)?(url|pipe|lines|password|env|config)\b"""
    r"|random|shuffle|strftime|now\(|password_hash|\bvault\b|expand|realpath|relpath"
)
# Their examples name a made-up module, or are no valid tasks.
UNSOUND = ("meta", "validate_argument_spec")


def expressions(kspray: Tool, say: Callable[[str], None]) -> tuple[int, int]:
    manuals = [
        it for kind in ("filter", "test", "lookup") for it in documented.plugins(kind).values()
    ]
    found = {case for it in manuals for case in TEMPLATE.findall(it.get("examples") or "")}
    cases = sorted(case for case in found if not UNFIT.search(case))
    theirs, ours = answers(ansible(kspray.dialect), cases), answers(kspray, cases)
    differing = [case for case in cases if theirs[case] != ours[case]]
    for case in differing:
        say(f"{case} ==> {theirs[case]:.150}    # kspray: {ours[case]:.150}")
    return len(differing), len(cases)


def tasks(kspray: Tool, say: Callable[[str], None]) -> tuple[int, int]:
    """They are only checked, since they name real servers. Those that are whole plays are left out."""
    differing = count = 0
    for name, manual in documented.plugins("module").items():
        text = manual.get("examples") or ""
        if re.search(
            r"^(- |  )hosts:|^-? *(\S+\.)?(import|include)_|^ +(\S+\.)?(import|include)_",
            text,
            re.MULTILINE,
        ):
            continue
        if name in UNSOUND:
            continue
        with sandbox(kspray) as box:
            box.write(
                "play.yml",
                "- hosts: all\n  tasks:\n" + textwrap.indent(text.replace("---\n", ""), "    "),
            )
            python = str(ansible(kspray.dialect).path / "python")
            done = box.run(f"{kspray.path} check play.yml", KSPRAY_PYTHON=python)
        count += 1
        if done.returncode:
            differing += 1
            say(f"# {name}\n{done.stderr}")
    return differing, count


def run(kspray: Tool, say: Callable[[str], None]) -> tuple[int, int]:
    """Returns how many differ, and of how many. All the tasks of one module count as one."""
    (a, of_a), (b, of_b) = expressions(kspray, say), tasks(kspray, say)
    return a + b, of_a + of_b
