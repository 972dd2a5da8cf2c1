name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  debian:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      matrix:
        image: ["debian:12", "debian:13"]
    container:
      image: ${{ matrix.image }}
      # The tests give gmond a network namespace, and fill a small file system.
      options: --privileged
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test
