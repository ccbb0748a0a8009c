name: test

on:
  push:
    branches: [main]
  pull_request:
  merge_group:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  suite:
    name: The suite on Dafny 4.11
    runs-on: ubuntu-22.04 # later images deny bubblewrap its namespaces
    timeout-minutes: 30
    env:
      DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1"
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements.lock
      - uses: actions/setup-dotnet@v4
        with:
          dotnet-version: "8.0"
      - name: Install Dafny and the Z3 that it is tuned for
        run: |
          dotnet tool install --tool-path "$RUNNER_TEMP/dafny" dafny --version 4.11.0
          python -m venv "$RUNNER_TEMP/z3"
          "$RUNNER_TEMP/z3/bin/pip" install --only-binary :all: z3-solver==4.12.1.0
          cp "$RUNNER_TEMP/z3/bin/z3" "$RUNNER_TEMP/dafny/z3"
          echo "$RUNNER_TEMP/dafny" >> "$GITHUB_PATH"
          echo "LEMMABOT_DAFNY=$RUNNER_TEMP/dafny/dafny" >> "$GITHUB_ENV"
      - run: make test

  image:
    name: The image builds, proves and plays the demo
    runs-on: ubuntu-22.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: docker build --tag lemmabot .
      - run: docker run --rm lemmabot doctor
      - run: docker run --rm lemmabot demo
