# Keeps one team's space in step with its repository. Copy this to .github/workflows/apistash.yml,
# set SPACE, and add the variables and secrets that docs/git.md lists.
name: apistash

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 5 * * *"
  # For a merge that stopped: read what it said, and start this by hand.
  workflow_dispatch:
    inputs:
      take-roles:
        description: Apply even if somebody loses their role
        type: boolean
      overwrite:
        description: Replace edits that were made on the server
        type: boolean

permissions:
  contents: read

concurrency:
  # One apply at a time, however it was started.
  group: apistash-${{ github.ref }}-${{ github.event_name == 'schedule' }}

env:
  SPACE: team:web
  APISTASH_URL: ${{ vars.APISTASH_URL }}
  APISTASH_SOURCE: ${{ vars.APISTASH_SOURCE }}

defaults:
  run:
    shell: bash

jobs:
  plan:
    # A pull request from a fork gets no secrets.
    if: github.event_name == 'schedule' || github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: pipx install "$APISTASH_SOURCE"
      - name: Lint
        run: apistash lint apistash.yaml --space "$SPACE"
      - name: Show what a merge would change
        if: github.event_name == 'pull_request'
        env:
          APISTASH_KEY: ${{ secrets.APISTASH_PLAN_KEY }}
        # Indented, so that the summary shows it as plain text.
        run: |
          apistash apply apistash.yaml --space "$SPACE" --prune --dry-run --diff |
            sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"
      - name: Look for edits that were made on the server
        if: github.event_name == 'schedule'
        env:
          APISTASH_KEY: ${{ secrets.APISTASH_PLAN_KEY }}
        run: apistash apply apistash.yaml --space "$SPACE" --dry-run

  apply:
    if: github.event_name == 'push' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    # Limit this environment to the main branch, so that no pull request can use its key.
    environment: apistash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: pipx install "$APISTASH_SOURCE"
      - name: Apply
        env:
          APISTASH_KEY: ${{ secrets.APISTASH_APPLY_KEY }}
        run: >-
          apistash apply apistash.yaml --space "$SPACE" --prune
          ${{ inputs.take-roles && '--yes' || '' }} ${{ inputs.overwrite && '--overwrite' || '' }}
