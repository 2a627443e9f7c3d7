import json
from pathlib import Path

from ansible.plugins.cache import BaseCacheModule

DOCUMENTATION = "{name: shelf, short_description: Keeps all hosts in one file, description: [It does.]}"
SHELF = Path("shelf.json")


class CacheModule(BaseCacheModule):
    def read(self):
        return json.loads(SHELF.read_text()) if SHELF.exists() else {}

    def get(self, key):
        return self.read()[key]

    def set(self, key, value):
        SHELF.write_text(json.dumps({**self.read(), key: value}))

    def keys(self):
        return list(self.read())

    def contains(self, key):
        return key in self.read()

    def delete(self, key):
        SHELF.write_text(json.dumps({k: v for k, v in self.read().items() if k != key}))

    def copy(self):
        return self.read()

    def flush(self):
        SHELF.unlink(missing_ok=True)
