name: lemmabot
description: >-
  Verifies a change to Dafny code, shows what happened to its guarantees, and writes missing proofs.
branding:
  icon: check-circle
  color: green

inputs:
  anthropic-api-key:
    description: Lets a model write bodies and read requirements. Without it, tactics and probes run.
    default: ""
  install-dafny:
    description: Install the Dafny that the settings pin, if the runner lacks it.
    default: "true"
  accepted:
    description: Honour the acceptances that the change adds to this folder. By default, the base's setting.
    default: ""
  settings:
    description: A settings file to use in place of the base's .github/lemmabot.toml.
    default: ""
  sarif:
    description: Also write the findings to this file, as SARIF.
    default: ""

outputs:
  conclusion:
    description: success, failure or could-not-run.
    value: ${{ steps.review.outputs.conclusion }}
  patch:
    description: The path of a patch with the verified bodies and repairs, if there are any.
    value: ${{ steps.review.outputs.patch }}

runs:
  using: composite
  steps:
    - name: Install lemmabot
      shell: bash
      # From outside the checkout, so that Python imports nothing of the pull request's.
      working-directory: ${{ runner.temp }}
      env:
        EXTRA: ${{ env.LEMMABOT_MODEL_PROVIDER }}
      run: |
        python3 -m venv "$RUNNER_TEMP/lemmabot"
        case "$EXTRA" in bedrock | vertex) extra="[$EXTRA]" ;; *) extra="" ;; esac
        "$RUNNER_TEMP/lemmabot/bin/pip" install --quiet --disable-pip-version-check \
          --constraint "$GITHUB_ACTION_PATH/requirements.lock" "$GITHUB_ACTION_PATH$extra"
    - name: Review
      id: review
      shell: bash
      env:
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        INPUT_INSTALL_DAFNY: ${{ inputs.install-dafny }}
        INPUT_ACCEPTED: ${{ inputs.accepted }}
        INPUT_SETTINGS: ${{ inputs.settings }}
        INPUT_SARIF: ${{ inputs.sarif }}
      run: |
        "$RUNNER_TEMP/lemmabot/bin/lemmabot" action
