# The tests, and the demo with the official downloads for each Kubernetes version and network.
name: Test

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  KSPRAY_LAB_SOURCE: official
  CARGO_INCREMENTAL: "0"

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: make test

  # Labs need Linux, so these are the tests that use the local connection.
  macos:
    runs-on: macos-15
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal
      - run: cargo +stable test --locked --test it -- engine::check engine::explain engine::settings inventory::recorded templates::tables templates::vault files::local

  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: lab/setup && make release-build
      - uses: actions/upload-artifact@v4
        with:
          name: kspray
          path: target/release/kspray

  demo:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        # `default` is the release in crates/cluster/src/parts.json. The others take their newest patch.
        kubernetes: [default, "1.35", "1.36", "1.37", "1.38"]
        network: [flannel, kubenet, calico, cilium]
        include:
          - hosts: node
          # Both need more of the kernel than a user namespace gives.
          - { network: calico, hosts: machine }
          - { network: cilium, hosts: machine }
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    env:
      SERIES: ${{ matrix.kubernetes }}
      KSPRAY_DEMO_NETWORK: ${{ matrix.network }}
      KSPRAY_DEMO_HOSTS: ${{ matrix.hosts }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: kspray
      - run: chmod +x kspray && lab/setup machines
      - if: matrix.kubernetes != 'default'
        name: Find the newest patch
        run: |
          version=$(curl --fail --silent --show-error --location "https://dl.k8s.io/release/stable-$SERIES.txt")
          echo "KSPRAY_DEMO_KUBERNETES=${version#v}" >>"$GITHUB_ENV"
      - run: lab/demo/run ./kspray

  machines:
    needs: build
    if: github.event_name != 'pull_request'
    strategy:
      fail-fast: false
      matrix:
        firewall: [ufw, firewalld]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      FIREWALL: ${{ matrix.firewall }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: kspray
      - run: chmod +x kspray && lab/setup machines
      - run: lab/machines/run ./kspray "$FIREWALL"
