name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        python: ["3.10", "3.11", "3.12"]
    container:
      image: python:${{ matrix.python }}-bookworm
      options: --shm-size=2g --init
    steps:
      - uses: actions/checkout@v4
      # .ci/run takes Compose, kubectl, veraPDF and geckodriver from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: git config --global --add safe.directory "$PWD"
      - run: bash .ci/run
