"""Prints each event in place of the usual output."""
import os

from ansible.plugins.callback import CallbackBase


def about_result(event):
    def note(self, result, **named):
        fields = {key: result._result[key] for key in ("item", "attempts", "rc") if key in result._result}
        label = self.host_label(result)
        self._display.display(f"  {event} {label} {result._task.get_name()} {fields} changed={result.is_changed()}")
    return note


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "minutes"

    def v2_playbook_on_start(self, playbook):
        self._display.display(f"book of {[play.get_name() for play in playbook.get_plays()]}")

    def v2_playbook_on_play_start(self, play):
        self._display.display(f"play {play.get_name()} on {play.hosts} by {play.strategy}")

    def v2_playbook_on_no_hosts_matched(self):
        self._display.display("no hosts")

    def v2_playbook_on_task_start(self, task, is_conditional):
        role = task._role and task._role.get_name()
        self._display.display(f"task {task.get_name()} as {task.action} in {role} tagged {list(task.tags)} with {sorted(task.args)}")

    def v2_playbook_on_handler_task_start(self, task):
        self._display.display(f"handler {task.get_name()}")

    def v2_playbook_on_notify(self, handler, host):
        self._display.display(f"  {host.get_name()} notifies {handler.get_name()}")

    def v2_runner_on_start(self, host, task):
        self._display.display(f"  start {host.get_name()} of {sorted(group.name for group in host.get_groups())}")

    def v2_playbook_on_include(self, included):
        self._display.display(f"  include {os.path.basename(included._filename)} for {[host.name for host in included._hosts]}")

    def v2_on_file_diff(self, result):
        if result._result.get("diff") and result.is_changed():
            self._display.display("  diff " + self._get_diff(result._result["diff"]).strip().splitlines()[-1])

    def v2_playbook_on_stats(self, stats):
        self._display.display(f"end {stats.summarize('east')} {stats.custom}")


for event in ("on_ok", "on_failed", "on_skipped", "item_on_ok", "item_on_failed", "item_on_skipped", "retry"):
    setattr(CallbackModule, f"v2_runner_{event}", about_result(event))
