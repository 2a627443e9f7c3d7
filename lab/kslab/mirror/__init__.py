"""Upstream's downloads and images, rebuilt from Debian's and conda-forge's packages."""
