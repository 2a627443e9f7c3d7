from ansible.plugins.inventory import BaseInventoryPlugin


class InventoryModule(BaseInventoryPlugin):
    NAME = "market"

    def parse(self, inventory, loader, path, cache=True):
        inventory.add_host("fruit")
        inventory.set_variable("fruit", "ansible_connection", "local")
