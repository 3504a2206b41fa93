# Copy this to .github/workflows/eval.yml in the repository of the system under test.
# It expects eval/config.yaml, eval/dev.jsonl and eval/holdout.jsonl, and a requirements.txt that pins ragbench.
#
#   tier          cases                 the base run is made from
#   pull request  the same 150 of dev   the commit that the pull request merges into
#   nightly       all of dev            nothing: it is the artefact of the last nightly run that passed
#   release       the holdout           the previous release's tag
name: eval

on:
  pull_request:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      new_baseline:
        description: Accept tonight's run as the base without gating it, as after a change of labels or judge
        type: boolean
  push:
    tags: ["v*"]

permissions:
  contents: read
  actions: read

defaults:
  run:
    shell: bash

jobs:
  eval:
    name: ${{ github.event_name == 'pull_request' && 'pull request' || github.event_name == 'push' && 'release' || 'nightly' }}
    runs-on: ubuntu-latest
    env:
      TIER: ${{ github.event_name == 'pull_request' && 'pull-request' || github.event_name == 'push' && 'release' || 'nightly' }}
      OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.14"
      - run: pip install -r requirements.txt
      - name: Keep embeddings and model calls between runs
        uses: actions/cache@v4
        with:
          path: .ragbench
          key: ragbench-${{ github.run_id }}
          restore-keys: ragbench-

      # Both checkouts stay in place, so the gate can call both systems for reruns and swapped runs.
      # The base runs on this branch's labels; the gate's conditions are the base's, which a branch cannot loosen.
      - name: Pull request, 150 paired cases
        if: env.TIER == 'pull-request'
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          git worktree add "$RUNNER_TEMP/base" "$BASE"
          config="$RUNNER_TEMP/base/eval/config.yaml"
          ragbench run "$config" --set "cases=$PWD/eval/dev.jsonl" --subset 150 --out runs/base
          ragbench run eval/config.yaml --set cases=dev.jsonl --subset 150 --out runs/candidate
          echo "GATE_CONFIG=$config" >> "$GITHUB_ENV"

      - name: Nightly, all cases
        if: env.TIER == 'nightly'
        env:
          GH_TOKEN: ${{ github.token }}
          NEW_BASELINE: ${{ inputs.new_baseline }}
        run: |
          ragbench run eval/config.yaml --set cases=dev.jsonl --out runs/candidate
          last=$(gh run list --workflow eval.yml --branch "$GITHUB_REF_NAME" --status success --limit 100 \
            --json databaseId,event \
            --jq 'map(select(.event == "schedule" or .event == "workflow_dispatch"))[0].databaseId // empty')
          if [[ -n "$last" && "$NEW_BASELINE" != true ]]; then
            gh run download "$last" --name runs-nightly --dir "$RUNNER_TEMP/last"
            mv "$RUNNER_TEMP/last/candidate" runs/base
          else
            cp -r runs/candidate runs/base
          fi

      - name: Release, the holdout
        if: env.TIER == 'release'
        run: |
          previous=$(git describe --tags --match 'v*' --abbrev=0 HEAD^ || git rev-parse HEAD)
          git worktree add "$RUNNER_TEMP/base" "$previous"
          ragbench run "$RUNNER_TEMP/base/eval/config.yaml" --set "cases=$PWD/eval/holdout.jsonl" --release --out runs/base
          ragbench run eval/config.yaml --set cases=holdout.jsonl --release --out runs/candidate

      # Exit 1 (fail), 2 (not comparable) and 3 (inconclusive) all block.
      - name: Gate
        run: >-
          ragbench gate runs/base runs/candidate --config "${GATE_CONFIG:-eval/config.yaml}"
          --junit runs/gate.xml --html runs/comparison.html --markdown runs/gate.md

      - name: Citations and figures
        if: ${{ !cancelled() && hashFiles('runs/candidate/run.json') != '' }}
        run: ragbench check runs/candidate

      - name: Job summary
        if: ${{ !cancelled() && hashFiles('runs/gate.md') != '' }}
        run: cat runs/gate.md >> "$GITHUB_STEP_SUMMARY"

      - name: Keep the run folders
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: runs-${{ env.TIER }}
          path: runs
          retention-days: 90
