file: [template.yaml]
framework: [cloudformation]
skip-download: true
quiet: true
skip-check:
  # Reserved concurrency fails to deploy under a new AWS account's quota. The API throttles instead.
  - CKV_AWS_115
  # A dead-letter queue serves asynchronous calls. Sweeps and webhooks run again by themselves, and usage is only counted.
  - CKV_AWS_116
  # The functions reach nothing in a VPC, and Custom Tools must not be able to.
  - CKV_AWS_117
  # Tables and logs are encrypted with AWS's keys. The tables outlive the stack, and a key of the
  # stack's own would have to as well.
  - CKV_AWS_119
  - CKV_AWS_158
  # The environment holds names of tables and functions, and no secret.
  - CKV_AWS_173
