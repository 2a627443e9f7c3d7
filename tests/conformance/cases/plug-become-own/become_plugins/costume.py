import shlex

from ansible.plugins.become import BecomeBase

DOCUMENTATION = """
name: costume
short_description: Only says in the environment whom it would become
description: [A stand-in for a site's own tool.]
options:
  become_user:
    description: Whom.
    vars: [{name: ansible_become_user}]
  become_pass:
    description: Not needed.
  hat:
    description: What they wear.
    default: no hat
    vars: [{name: costume_hat}]
"""


class BecomeModule(BecomeBase):
    name = "costume"

    def build_become_command(self, cmd, shell):
        super().build_become_command(cmd, shell)
        costume = f"{self.get_option('become_user')} in {self.get_option('hat')}"
        return f"COSTUME={shlex.quote(costume)} {self._build_success_command(cmd, shell)}"
