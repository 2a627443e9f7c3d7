- hosts: web
  gather_facts: false
  roles: [own]
  vars:
    through_python: "{{ 'a' | twice }}"
    setting_suffix: "?"
    data: !unsafe "{{ 1 }}"
  tasks:
    - assert:
        that:
          - 2 | twice == 4
          - "'a' | twice(gap='-') == 'a-a'"
          - "[{1: none, 'é': [1.5, true]}] | twice | last == {1: none, 'é': [1.5, true]}"
          - "['a'] | map('twice') | list == ['aa']"
          - data | twice | length == 14
          - "'/w==' | b64decode | chatty | b64encode == '/w=='"
          - "'a' | to_uuid == 'replaced'"
          - absent | twice | default(1) == 1
          - "'a' | acme.tools.shout == 'a!'"
          - "'abc' is short and 'abc' is not short(2)"
          - "['a', 'abcd'] | select('short') | list == ['a']"
          - lookup('setting', 'through_python') == 'aa/2?'
          - q('setting', 'rack', 'data', suffix='.') == [rack ~ '/2.', data ~ '/2.']
          - label | length == 18
          - "[only, both] == ['plugin', 'file']"
    - assert:
        that: item == 'plugin/2?'
      with_setting: only
    - block:
        - debug: msg={{ {} | twice }}
      rescue:
        - assert:
            that: "'TypeError' in ansible_failed_result.msg or 'unsupported operand' in ansible_failed_result.msg"
    - block:
        - debug: msg={{ lookup('setting', 'absent') }}
      rescue:
        - assert:
            that: "'absent' in ansible_failed_result.msg"
    - block:
        - debug: msg={{ 0 | crash }}
      rescue:
        - assert:
            that: "'Python ended' in ansible_failed_result.msg and 1 | twice == 2"
