"""Takes the package `kshelper` from the first line of stdin, so that nothing is installed."""

import sys

# Python would import from the working folder first, and a project may have its own `json.py`.
sys.path = [folder for folder in sys.path if folder]


def main() -> None:
    import json
    import os
    from importlib import abc, import_module, machinery
    from types import ModuleType

    requests = os.fdopen(os.dup(0), "rb")
    sources = json.loads(requests.readline())

    class Package(abc.MetaPathFinder, abc.Loader):
        def find_spec(self, name: str, *_: object, **__: object) -> machinery.ModuleSpec | None:
            spec = machinery.ModuleSpec(name, self, is_package="." not in name)
            return spec if name in sources else None

        def exec_module(self, module: ModuleType) -> None:
            exec(compile(sources[module.__name__], module.__name__, "exec"), vars(module))  # noqa: S102

    sys.meta_path.insert(0, Package())
    import_module("kshelper.line").begin(requests)


main()
