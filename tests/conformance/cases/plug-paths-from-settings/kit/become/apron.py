from ansible.plugins.become import BecomeBase

DOCUMENTATION = """
name: apron
short_description: Only sets a variable
description: [A stand-in.]
options:
  become_user: {description: Not needed.}
  become_pass: {description: Not needed.}
"""


class BecomeModule(BecomeBase):
    name = "apron"

    def build_become_command(self, cmd, shell):
        super().build_become_command(cmd, shell)
        return f"APRON=green {self._build_success_command(cmd, shell)}"
