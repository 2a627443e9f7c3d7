"""Renders a file, sends it there and back, and has Ansible's copy action put it in place."""
import os
import tempfile

from ansible import template
from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    TRANSFERS_FILES = True

    def run(self, tmp=None, task_vars=None):
        result = super().run(tmp, task_vars)
        if "dest" not in self._task.args:
            raise AnsibleActionFail("dest is needed")
        with open(self._find_needle("templates", self._task.args["src"])) as file:
            source = getattr(template, "trust_as_template", str)(file.read())
        text = self._templar.template(source)
        far = os.path.join(self._connection._shell.tmpdir, "sign")
        self._transfer_data(far, text)
        shouted = self._low_level_execute_command(f"tr a-z A-Z <{far}")
        with tempfile.NamedTemporaryFile("r") as near:
            self._connection.fetch_file(far, near.name)
            task = self._task.copy()
            task.args = {"src": near.name, "dest": self._task.args["dest"], "mode": "0600"}
            copy = self._shared_loader_obj.action_loader.get(
                "ansible.legacy.copy", task=task, connection=self._connection,
                play_context=self._play_context, loader=self._loader, templar=self._templar,
                shared_loader_obj=self._shared_loader_obj)
            result.update(copy.run(task_vars=task_vars), echo=near.read(), shouted=shouted["stdout_lines"])
        return result
