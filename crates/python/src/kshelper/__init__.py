"""Runs Ansible plugins for kspray, with the user's own Ansible installation."""
