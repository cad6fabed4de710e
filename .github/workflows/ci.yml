name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2 # for the tests' PostgreSQL
      - run: sudo apt-get update -qq && sudo apt-get install -qq -y pgbouncer
      - run: .ci/run

  wheels:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install ".[bundle]"
      - run: python .ci/check_wheels.py --python 3.11 --python 3.12 --python 3.13 --extra cluster --extra encrypt --extra postgres --extra private --extra serve

  tests:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: windows-2025, wheels: win_amd64, python: "3.11" }
          - { os: windows-2025, wheels: win_amd64, python: "3.13" }
          - { os: macos-15, wheels: macosx_arm64, python: "3.13" }
          - { os: ubuntu-24.04, wheels: linux_x86_64, python: "3.13" }
          - { os: ubuntu-24.04-arm, wheels: linux_aarch64, python: "3.13" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      RAGCTL_TEST_MODELS: ${{ github.workspace }}/../test-models
    steps:
      - run: git config --global core.autocrlf false # tests compare files byte for byte
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - run: python -m pip install --only-binary ":all:" ".[test]"
      - run: python -m pytest
      - name: Install from a bundle alone, and search its index
        shell: bash
        run: |
          cd "$RUNNER_TEMP"
          export RAGCTL_HOME=near
          ragctl index "$GITHUB_WORKSPACE/docs"
          ragctl bundle create ragctl.zip --wheels ${{ matrix.wheels }}
          export RAGCTL_HOME=far RAGCTL_OFFLINE=1
          python ragctl.zip --venv far-env
          PATH="$PWD/far-env/bin:$PWD/far-env/Scripts:$PATH" ragctl query --no-rerank "air gap"
