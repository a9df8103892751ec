# Keeps one team's space in step with its repository. Copy this to .github/workflows/apistash.yml,
# set SPACE, and make the two Connections and the variable that docs/git.md lists. It needs no secret.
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
  id-token: write

concurrency:
  # One apply at a time, however it was started.
  group: apistash-${{ github.ref }}-${{ github.event_name == 'schedule' }}

env:
  SPACE: team:web
  APISTASH_URL: ${{ vars.APISTASH_URL }}

defaults:
  run:
    shell: bash

jobs:
  plan:
    # A pull request from a fork gets no OpenID token.
    if: github.event_name == 'schedule' || github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 10
    env:
      APISTASH_CONNECTION: web-plan
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: |
          curl -fsSL "$APISTASH_URL/install.sh" | sh
          echo "$HOME/.local/bin" >> "$GITHUB_PATH"
      - name: Lint
        run: apistash lint apistash.yaml --space "$SPACE"
      - name: Show what a merge would change
        if: github.event_name == 'pull_request'
        # Indented, so that the summary shows it as plain text.
        run: |
          apistash apply apistash.yaml --space "$SPACE" --prune --dry-run --diff |
            sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"
      - name: Look for edits that were made on the server
        if: github.event_name == 'schedule'
        run: apistash apply apistash.yaml --space "$SPACE" --dry-run

  apply:
    if: github.event_name == 'push' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    # Limit this environment to the main branch, so that no pull request can get its token.
    environment: apistash
    env:
      APISTASH_CONNECTION: web-apply
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: |
          curl -fsSL "$APISTASH_URL/install.sh" | sh
          echo "$HOME/.local/bin" >> "$GITHUB_PATH"
      - name: Apply
        run: >-
          apistash apply apistash.yaml --space "$SPACE" --prune
          ${{ inputs.take-roles && '--yes' || '' }} ${{ inputs.overwrite && '--overwrite' || '' }}
