# The demo's Skills and its Plugin. They are listed apart, so that demo.yaml can be copied by itself.
account: tidewater
skills:
  - {folder: delay-refunds}
  - {folder: postmortem, space: "team:engineering"}
  - {folder: stripe-webhooks, space: "team:payments", optional: true, library: true}
  - {folder: flaky-tests, space: "team:platform", optional: true, library: true}
  - {folder: slow-queries, space: "team:platform", optional: true, library: true}
  - {folder: plain-words, space: "team:support", library: true}
plugins:
  - {folder: careful-infra, space: "team:platform", library: true}
