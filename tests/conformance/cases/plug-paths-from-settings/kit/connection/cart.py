from ansible.plugins.connection import local

DOCUMENTATION = """
name: cart
short_description: The local connection under another name
description: [A stand-in.]
extends_documentation_fragment: [connection_pipelining]
options:
  become_success_timeout: {description: As for local., type: int, default: 10}
  become_strip_preamble: {description: As for local., type: bool, default: true}
"""


class Connection(local.Connection):
    transport = "cart"
