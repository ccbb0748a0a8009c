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
    description: Also write the findings to this file, as SARIF. Every file is then verified.
    default: ""

outputs:
  conclusion:
    description: success, failure or could-not-run.
    value: ${{ steps.review.outputs.conclusion || 'could-not-run' }}
  patch:
    description: The path of a patch with the verified bodies and repairs, if there are any.
    value: ${{ steps.review.outputs.patch }}

runs:
  using: composite
  steps:
    - name: Check the runner
      shell: bash
      env:
        INPUT_INSTALL_DAFNY: ${{ inputs.install-dafny }}
      run: |
        if [ "$RUNNER_OS" = Windows ]; then
          echo "::error title=lemmabot could not run::It needs Linux or macOS. Use runs-on: ubuntu-latest."
          exit 2
        elif [ "$RUNNER_OS" = Linux ] && [ "$RUNNER_ARCH" != X64 ] && [ "$INPUT_INSTALL_DAFNY" = true ] &&
          ! command -v "${LEMMABOT_DAFNY:-dafny}" >/dev/null; then
          echo "::error title=lemmabot could not run::Dafny has no release for Linux on $RUNNER_ARCH." \
            "Use runs-on: ubuntu-latest, or install Dafny in an earlier step."
          exit 2
        fi
    - name: Get Python
      id: python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.12"
        update-environment: false # the job's later steps keep their own
    - name: Install lemmabot
      shell: bash
      # From outside the checkout, so that Python imports nothing of the pull request's.
      working-directory: ${{ runner.temp }}
      env:
        EXTRA: ${{ env.LEMMABOT_MODEL_PROVIDER }}
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/lemmabot"
        case "$EXTRA" in bedrock | vertex) extra="[$EXTRA]" ;; *) extra="" ;; esac
        "$RUNNER_TEMP/lemmabot/bin/pip" install --quiet --disable-pip-version-check \
          --constraint "$GITHUB_ACTION_PATH/requirements.lock" "$GITHUB_ACTION_PATH$extra"
    - name: Find the default branch's cache
      id: cache
      shell: bash
      env:
        JOB_TOKEN: ${{ github.token }}
      run: |
        "$RUNNER_TEMP/lemmabot/bin/lemmabot" action --find-cache
    - name: Restore it
      if: steps.cache.outputs.key != ''
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        key: ${{ steps.cache.outputs.key }}
        path: ${{ runner.temp }}/lemmabot-cache.tar
    - name: Review
      id: review
      shell: bash
      env:
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key || env.ANTHROPIC_API_KEY }}
        CACHE_ARCHIVE: ${{ runner.temp }}/lemmabot-cache.tar
        CACHE_KEY: ${{ steps.cache.outputs.key }}
        JOB_TOKEN: ${{ github.token }}
        INPUT_INSTALL_DAFNY: ${{ inputs.install-dafny }}
        INPUT_ACCEPTED: ${{ inputs.accepted }}
        INPUT_SETTINGS: ${{ inputs.settings }}
        INPUT_SARIF: ${{ inputs.sarif }}
      run: |
        "$RUNNER_TEMP/lemmabot/bin/lemmabot" action
    - name: Save the cache, after a push to the default branch
      if: ${{ !cancelled() && steps.review.outputs.cache-key != '' }}
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        key: ${{ steps.review.outputs.cache-key }}
        path: ${{ runner.temp }}/lemmabot-cache.tar
