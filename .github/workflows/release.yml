# The files are kept as artifacts of the run. Nothing is published.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A build needs the glibc that it was linked against, or a later one. These containers have 2.28.
          - runner: ubuntu-24.04
            container: quay.io/pypa/manylinux_2_28_x86_64
          - runner: ubuntu-24.04-arm
            container: quay.io/pypa/manylinux_2_28_aarch64
          - runner: macos-26
          - runner: windows-2025
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    env:
      # Rust's own default on Arm. Without it, C dependencies are compiled for the runner's macOS.
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - if: ${{ !matrix.container }}
        uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - if: ${{ matrix.container }}
        name: Install rustup, and choose the container's Python
        run: |
          curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          printf '%s\n' "$HOME/.cargo/bin" /opt/python/cp311-cp311/bin >>"$GITHUB_PATH"
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: .ci/release
      - uses: actions/upload-artifact@v7
        with:
          name: causalrep-${{ matrix.runner }}
          path: target/dist/*
          if-no-files-found: error
