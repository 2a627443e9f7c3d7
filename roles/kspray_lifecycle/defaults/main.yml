# The seconds that a node's pods get to leave it.
node_drain_timeout: 600
# Whether a drain destroys pods that have no controller without asking.
node_drain_force: false
# Whether `reboot` first updates the host's packages.
reboot_patch: false
