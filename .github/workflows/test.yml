name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  debian:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container:
      image: debian:12
      # The tests give gmond a network namespace, and fill a small file system.
      options: --privileged
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test
