"""Test hosts, and a mirror of upstream releases, in namespaces of one machine."""
