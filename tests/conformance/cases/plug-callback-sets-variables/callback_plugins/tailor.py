from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_NAME = "tailor"

    def v2_playbook_on_play_start(self, play):
        manager = play.get_variable_manager()
        favoured = manager.get_vars(play=play)["favoured"]
        manager._inventory.groups[favoured].set_priority(20)
        for host in manager._inventory.list_hosts(play.hosts[0]):
            known = manager.get_vars(play=play, host=host)
            host.vars["fitted"] = f"{host.name} in {known['metal']}"
            host.vars["echo"] = known["greeting"]
        play.vars["size"] += 1
