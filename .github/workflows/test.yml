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
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 0 # the upgrade tests run the last release
      - name: Let bubblewrap make its namespaces, which this image denies by default
        run: |
          printf '%s\n' 'abi <abi/4.0>,' 'profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' |
            sudo tee /etc/apparmor.d/bwrap
          sudo apparmor_parser --replace /etc/apparmor.d/bwrap
      - run: make .venv/.installed
      - run: .venv/bin/lemmabot install-dafny 4.11.0
      - run: LEMMABOT_DAFNY="$HOME/.local/share/lemmabot/dafny/4.11.0/dafny/dafny" make test

  image:
    name: The image builds, proves and plays the demo
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: docker build --tag lemmabot .
      - run: docker run --rm lemmabot doctor
      - run: docker run --rm lemmabot demo
