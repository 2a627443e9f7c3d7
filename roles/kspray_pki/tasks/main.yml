- name: Create the user that checks the API's health
  user:
    name: kspray-health
    system: true
    home: /
    create_home: false
    shell: /usr/sbin/nologin
  when: not cluster_survey.hasHealthUser

- name: Send the host its certificates and keys
  cluster_certificates:
