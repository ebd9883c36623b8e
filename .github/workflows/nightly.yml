name: Nightly

on:
  schedule:
    - cron: "41 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  newest:
    name: newest release on ${{ matrix.provider }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        provider: [envtest, kind]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./
        with:
          provider: ${{ matrix.provider }}
          k8s: latest
          args: --fuzz 20000 # a new seed each night, which the results give
          out: out
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: newest-${{ matrix.provider }}
          path: out
          overwrite: true

  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v3
      - run: make fuzz FUZZTIME=5m
      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: failing-inputs
          path: fuzz/testdata/fuzz
          overwrite: true
