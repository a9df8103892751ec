# Keeps one team's space in step with its repository. Copy this to .github/workflows/apistash.yml,
# set SPACE, and make the two Connections and the variable that docs/git.md lists. It needs no secret.
name: apistash

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 * * * *"
    - cron: "47 5 * * 1"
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

# Each checkout has the whole history, which shows whether a file is behind the server.
jobs:
  plan:
    # A pull request from a fork gets no OpenID token.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 10
    env:
      APISTASH_CONNECTION: web-plan
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          fetch-depth: 0
      - run: |
          curl -fsSL "$APISTASH_URL/install.sh" | sh
          echo "$HOME/.local/bin" >> "$GITHUB_PATH"
      - name: Lint
        run: apistash lint apistash.yaml --space "$SPACE"
      - name: Show what a merge would change
        # Indented, so that the summary shows it as plain text.
        run: |
          apistash apply apistash.yaml --space "$SPACE" --prune --dry-run --diff |
            sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"

  pull:
    # Brings published proposals, and other edits on the server, into one pull request.
    if: github.event.schedule == '17 * * * *'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
      pull-requests: write
      id-token: write
    env:
      APISTASH_CONNECTION: web-plan
      BRANCH: apistash/pull
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: |
          curl -fsSL "$APISTASH_URL/install.sh" | sh
          echo "$HOME/.local/bin" >> "$GITHUB_PATH"
      - name: Pull
        run: apistash pull apistash.yaml --space "$SPACE"
      - name: Open a pull request
        # Also for the rest, if one item could not be pulled.
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git add --all
          if git diff --cached --quiet; then exit 0; fi
          title="Take in what was published in $SPACE"
          git -c user.name=apistash -c user.email=apistash@users.noreply.github.com commit -qm "$title"
          if ! { git fetch -q origin "$BRANCH" && git diff --quiet FETCH_HEAD HEAD; }; then
            git push --force origin "HEAD:refs/heads/$BRANCH"
          fi
          if [ -z "$(gh pr list --head "$BRANCH" --json number --jq '.[].number')" ]; then
            gh pr create --head "$BRANCH" --title "$title" --body "These changes are live already."
          fi
      - name: Look for edits that no file can take, such as a rename
        run: apistash apply apistash.yaml --space "$SPACE" --dry-run

  upstream:
    # On Mondays. It fails if a repository that an item came from has changed that item.
    if: github.event.schedule == '47 5 * * 1'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      APISTASH_CONNECTION: web-plan
    steps:
      - run: |
          curl -fsSL "$APISTASH_URL/install.sh" | sh
          echo "$HOME/.local/bin" >> "$GITHUB_PATH"
      - name: Look for new commits upstream
        # Indented, since the text is a stranger's.
        run: apistash upstream check --space "$SPACE" | sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"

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
          fetch-depth: 0
      - run: |
          curl -fsSL "$APISTASH_URL/install.sh" | sh
          echo "$HOME/.local/bin" >> "$GITHUB_PATH"
      - name: Apply
        run: >-
          apistash apply apistash.yaml --space "$SPACE" --prune
          ${{ inputs.take-roles && '--yes' || '' }} ${{ inputs.overwrite && '--overwrite' || '' }}
