#!/usr/bin/python
from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.scales import GRAMS

AnsibleModule({}).exit_json(grams=GRAMS)
