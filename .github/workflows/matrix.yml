name: Matrix

on:
  push:
    branches: [main]
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: matrix-${{ github.ref }}

defaults:
  run:
    shell: bash # with pipefail

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    outputs:
      envtest: ${{ steps.list.outputs.envtest }}
      kind: ${{ steps.list.outputs.kind }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3 # for the releases before 1.23
      - uses: ./
        with:
          command: none
      - id: list
        run: |
          kubequirks servers list --format json | jq -r '"envtest=\(tojson)"' >> "$GITHUB_OUTPUT"
          kubequirks servers list --provider kind --format json | jq -r '"kind=\(tojson)"' >> "$GITHUB_OUTPUT"

  envtest:
    name: envtest ${{ matrix.version }}
    needs: plan
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.envtest) }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
      - uses: ./
        with:
          k8s: ${{ matrix.version }}
          out: out
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: shard-envtest-${{ matrix.version }}
          path: out
          overwrite: true # a job that is run again replaces its shard

  kind:
    name: kind ${{ matrix.version }}
    needs: plan
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.kind) }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./
        with:
          provider: kind
          k8s: ${{ matrix.version }}
          out: out
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: shard-kind-${{ matrix.version }}
          path: out
          overwrite: true

  merge:
    needs: [plan, envtest, kind]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    outputs:
      page: ${{ steps.upload.outcome }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./
        with:
          command: none
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: out/shards
      - run: kubequirks report merge out/shards --expect "envtest:$ENVTEST" --expect "kind:$KIND" --out out/site
        env:
          ENVTEST: ${{ join(fromJSON(needs.plan.outputs.envtest).*.version, ',') }}
          KIND: ${{ join(fromJSON(needs.plan.outputs.kind).*.version, ',') }}
      # A deviation fails the job and is published all the same. A bad or missing shard leaves no results.
      - id: page
        if: ${{ !cancelled() && hashFiles('out/site/results.json') != '' }}
        run: |
          kubequirks report render out/site --format html > out/site/index.html
          kubequirks report render out/site --format github-summary >> "$GITHUB_STEP_SUMMARY"
      - id: upload
        if: ${{ !cancelled() && steps.page.outcome == 'success' }}
        uses: actions/upload-pages-artifact@v4
        with:
          path: out/site

  publish:
    needs: merge
    if: ${{ !cancelled() && needs.merge.outputs.page == 'success' && github.ref == 'refs/heads/main' }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
