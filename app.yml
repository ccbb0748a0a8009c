# The GitHub App's manifest. `lemmabot setup` registers an App from it; GitHub itself never reads
# this file, so editing it changes no App that is already registered.
name: lemmabot
description: >-
  Verifies Dafny pull requests, writes missing bodies, and checks lemmas against their requirements.
public: false

default_permissions:
  checks: write # the two checks, their annotations and the Apply button
  contents: write # fetching, the side branch, Apply, and resolving review threads
  issues: read # GitHub sends comments on pull requests only to Apps that may read issues
  merge_queues: read # checks on merge-queue commits
  metadata: read # who may give commands; every App has it
  pull_requests: write # the report, the review and reactions

# `installation` events are always sent, and cannot be listed here.
default_events:
  - check_run
  - check_suite
  - issue_comment
  - merge_group
  - pull_request
  - pull_request_review_comment
  - push
