# Copy to .github/workflows/seamline.yml, and fill in the two values below.
# seamline.toml gives the paths, the budget and the baseline.
name: seamline

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  SEAMLINE_GIT: https://example.com/REPLACE-ME/seamline.git
  SEAMLINE_REVISION: REPLACE-ME-WITH-A-COMMIT
  SEAMLINE_CACHE: /tmp/seamline-cache

defaults:
  run:
    shell: bash

jobs:
  install:
    runs-on: ubuntu-24.04
    steps:
      - id: binary
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/seamline
          key: seamline-binary-${{ env.SEAMLINE_REVISION }}
      - if: steps.binary.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$SEAMLINE_GIT" --rev "$SEAMLINE_REVISION" seamline

  check:
    needs: install
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache/restore@v4
        with:
          path: ~/.cargo/bin/seamline
          key: seamline-binary-${{ env.SEAMLINE_REVISION }}
          fail-on-cache-miss: true
      - uses: actions/cache/restore@v4
        with:
          path: ${{ env.SEAMLINE_CACHE }}/entries
          key: seamline-results-${{ github.sha }}
          restore-keys: seamline-results-
      - run: sudo apt-get update && sudo apt-get install -y clang z3
      # Status 1 means findings, which the last job judges.
      - run: |
          seamline check --shard ${{ matrix.shard }}/${{ strategy.job-total }} --format json \
            > shard-${{ matrix.shard }}.json || [ $? -eq 1 ]
      - uses: actions/upload-artifact@v4
        with:
          name: report-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json
      - uses: actions/upload-artifact@v4
        with:
          name: cache-${{ matrix.shard }}
          path: ${{ env.SEAMLINE_CACHE }}/entries
          retention-days: 1

  merge:
    needs: check
    # A skipped job would count as passed. This one runs, and names the missing shard.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    permissions:
      actions: read
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache/restore@v4
        with:
          path: ~/.cargo/bin/seamline
          key: seamline-binary-${{ env.SEAMLINE_REVISION }}
          fail-on-cache-miss: true
      - uses: actions/download-artifact@v4
        with:
          pattern: report-*
          merge-multiple: true
      # One cache for all shards, since a new function moves others to another shard.
      - uses: actions/download-artifact@v4
        with:
          pattern: cache-*
          merge-multiple: true
          path: ${{ env.SEAMLINE_CACHE }}/entries
      - uses: actions/cache/save@v4
        with:
          path: ${{ env.SEAMLINE_CACHE }}/entries
          key: seamline-results-${{ github.sha }}
      - run: seamline merge shard-*.json --format sarif > seamline.sarif || [ $? -eq 1 ]
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: seamline.sarif
          category: seamline
      - name: Fail on new errors
        if: ${{ !cancelled() }}
        run: seamline merge shard-*.json
