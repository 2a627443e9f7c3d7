"""A project's own module: keeps a text in a file."""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule  # type: ignore[import-not-found]


def main() -> None:
    module = AnsibleModule({"path": {"type": "path"}, "text": {"type": "str"}})
    path, text = Path(module.params["path"]), module.params["text"]
    changed = not path.exists() or path.read_text() != text
    if changed:
        path.write_text(text)
    module.exit_json(changed=changed)


if __name__ == "__main__":
    main()
