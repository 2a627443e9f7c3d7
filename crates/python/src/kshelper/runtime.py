"""The installation, and what differs between its versions."""

# mypy: disable-error-code="import-not-found"

import os
from functools import cache
from importlib import import_module
from typing import Any


class Ansible:
    def start(self, folders: list[str], collections: list[str], passwords: list[Any]) -> None:
        version = import_module("ansible.release").__version__
        self.has_trust = tuple(map(int, version.split(".")[:2])) >= (2, 19)
        if not self.has_trust:
            os.environ["ANSIBLE_JINJA2_NATIVE"] = "true"

        from ansible.parsing.dataloader import DataLoader
        from ansible.parsing.vault import VaultSecret
        from ansible.plugins import loader

        loader.init_plugin_loader(collections)
        for folder in folders:
            loader.add_all_plugin_dirs(folder)
        self.plugins = loader
        self.template = import_module("ansible.template")
        self.files = DataLoader()
        secrets = [(label, VaultSecret(bytes.fromhex(word))) for label, word in passwords]
        self.files.set_vault_secrets(secrets)
        if self.has_trust:
            from ansible.parsing.vault import VaultSecretsContext

            VaultSecretsContext.initialize(VaultSecretsContext(secrets))

    def as_data(self, text: str) -> Any:
        # Only a brace can start a template, and plugins cannot dump marked text as YAML.
        if self.has_trust or "{" not in text:
            return text
        return import_module("ansible.utils.unsafe_proxy").wrap_var(text)

    def as_template(self, text: str) -> Any:
        return self.template.trust_as_template(text) if self.has_trust else text

    def is_template(self, text: str) -> bool:
        if self.has_trust:
            return bool(self.template.is_trusted_as_template(text))
        return not hasattr(text, "__UNSAFE__")

    def as_loaded(self, value: Any) -> Any:
        """Before 2.19, plugins tell what came from a YAML file by its class."""
        if self.has_trust or hasattr(value, "__UNSAFE__"):
            return value
        classes = import_module("ansible.parsing.yaml.objects")
        if isinstance(value, dict):
            return classes.AnsibleMapping({key: self.as_loaded(it) for key, it in value.items()})
        if isinstance(value, list):
            return classes.AnsibleSequence(map(self.as_loaded, value))
        return classes.AnsibleUnicode(value) if isinstance(value, str) else value

    def was_loaded(self, text: str) -> bool:
        """Stricter than `is_template`, for a plugin that may have built text from a host's."""
        return self.is_template(text) and (
            self.has_trust or type(text).__name__ == "AnsibleUnicode"
        )

    def templar(self, variables: Any) -> Any:
        return self.template.Templar(loader=self.files, variables=variables)

    def warm_up(self) -> None:
        """Loads once what each copy's first template would."""
        self.templar({}).template(self.as_template("{{ query('list', 1) }}"))

    def loader(self, kind: str) -> Any:
        return getattr(self.plugins, f"{kind}_loader")


ansible = Ansible()


def start(folders: list[str], collections: list[str], passwords: list[Any], flags: Any) -> None:
    ansible.start(folders, collections, passwords)
    from ansible import context
    from ansible.utils.context_objects import CLIArgs
    from ansible.utils.display import Display

    context.CLIARGS = CLIArgs(flags)
    Display().verbosity = flags.get("verbosity", 0)


def find(kind: str, name: str) -> Any:
    """The plugin's full name, if it exists."""
    options = {} if kind in ("filter", "test", "inventory", "vars") else {"class_only": True}
    try:
        plugin = ansible.loader(kind).get(name, **options)
    except KeyError:
        return None
    return plugin and str(getattr(plugin, "ansible_name", name))


@cache
def module_options(name: str) -> list[str]:
    from ansible.utils.plugin_docs import get_docstring

    found = ansible.loader("module").find_plugin_with_context(name, mod_type=".py")
    fragments, collection = ansible.loader("fragment"), found.plugin_resolved_collection
    manual = get_docstring(found.plugin_resolved_path, fragments, collection_name=collection)[0]
    options = (manual.get("options") or {}).items()
    return [str(it) for option, about in options for it in [option, *about.get("aliases", [])]]
