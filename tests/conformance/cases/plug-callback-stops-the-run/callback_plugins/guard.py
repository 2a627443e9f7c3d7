import sys

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_NAME = "guard"

    def v2_playbook_on_task_start(self, task, is_conditional):
        if task.name == "Forbidden":
            sys.exit("not today")
