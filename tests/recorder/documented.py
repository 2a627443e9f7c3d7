"""The names that ansible-core documents, as its own commands list them."""

import json
from functools import cache
from typing import Any

from recorder.sandbox import NEWEST, ansible, sandbox

BUILTIN = "ansible.builtin"
# No command lists these.
SPECIAL_VARIABLES = """
ansible_check_mode ansible_collection_name ansible_config_file ansible_dependent_role_names
ansible_diff_mode ansible_facts ansible_failed_result ansible_failed_task ansible_forks
ansible_index_var ansible_inventory_sources ansible_limit ansible_local ansible_loop
ansible_loop_var ansible_parent_role_names ansible_parent_role_paths ansible_play_batch
ansible_play_hosts ansible_play_hosts_all ansible_play_name ansible_play_role_names
ansible_playbook_python ansible_role_name ansible_role_names ansible_run_tags ansible_search_path
ansible_skip_tags ansible_verbosity ansible_version group_names groups hostvars inventory_dir
inventory_file inventory_hostname inventory_hostname_short omit play_hosts playbook_dir role_name
role_names role_path
"""


def ask(command: str) -> Any:
    with sandbox(ansible(NEWEST)) as box:
        return json.loads(box.run(command).stdout)


@cache
def plugins(kind: str) -> dict[str, Any]:
    """The manual of each, by its short name."""
    names = " ".join(ask(f"ansible-doc --type {kind} --list --json {BUILTIN}"))
    manuals = ask(f"ansible-doc --type {kind} --json {names}")
    return {name.removeprefix(f"{BUILTIN}."): manual for name, manual in manuals.items()}


def options(manual: Any) -> dict[str, list[str]]:
    """The spellings of each."""
    declared = manual["doc"].get("options") or {}
    return {name: [name, *option.get("aliases", [])] for name, option in declared.items()}


def keywords() -> list[str]:
    return [name for name in ask("ansible-doc --type keyword --list --json") if name != "with_"]


def settings() -> dict[str, tuple[list[str], list[str]]]:
    """The variables and keys that set each."""
    listed = ask("ansible-config list --format json")
    return {
        name: (
            [it["name"] for it in setting.get("env") or []],
            [it["key"] for it in setting.get("ini") or []],
        )
        for name, setting in listed.items()
        if "description" in setting and not name.startswith("_")
    }
