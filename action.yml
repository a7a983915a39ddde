name: Salve triage
description: Say which known vulnerabilities are exploitable in a project, and fail a pull request only for what it adds.
branding:
  icon: shield
  color: green

inputs:
  path:
    description: The project's folder, relative to the workspace.
    default: .
  fail-on:
    description: The gate (urgent, high, exploitable, reachable, undecided, any or never). By default, the policy's.
    default: ""
  min-severity:
    description: The least severity that can fail the gate. By default, the policy's.
    default: ""
  allow-incomplete:
    description: Whether a triage that a fault has left incomplete can pass, true or false. By default, the policy's.
    default: ""
  baseline:
    description: Whether a pull request fails only for what it makes newly exploitable.
    default: "true"
  base:
    description: The commit that gives the policy and the baseline. When empty, the checkout's own salve.toml applies.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  args:
    description: More flags for salve triage, split at white space.
    default: ""
  upload-sarif:
    description: Whether to upload the findings to code scanning, which needs the permission security-events write.
    default: "false"
  token:
    description: The token with which fix commits are read from github.com. On another GitHub server it is not used.
    default: ${{ github.token }}
  salve:
    description: A salve binary to run. By default, the action builds its own source once and caches it.
    default: ""

outputs:
  reports:
    description: The folder with salve.json, salve.sarif, salve.openvex.json, salve.cdx.json, salve.md and salve.html.
    value: ${{ steps.triage.outputs.reports }}
  passed:
    description: Whether the gate passed, true or false.
    value: ${{ steps.triage.outputs.passed }}
  incomplete:
    description: Whether a fault left a check undone, true or false.
    value: ${{ steps.triage.outputs.incomplete }}

runs:
  using: composite
  steps:
    - id: source
      if: inputs.salve == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        echo "digest=$(find go.mod go.sum cmd internal -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)" >>"$GITHUB_OUTPUT"

    - id: cache
      if: inputs.salve == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/salve-bin
        key: salve-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}

    # The runner's Go fetches the toolchain that go.mod names. setup-go would
    # change the Go of the job's later steps.
    - if: inputs.salve == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: GOTOOLCHAIN=auto GOWORK=off CGO_ENABLED=0 go -C "$GITHUB_ACTION_PATH" build -trimpath -o "$RUNNER_TEMP/salve-bin/salve" ./cmd/salve

    - if: inputs.salve == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/salve-bin
        key: ${{ steps.cache.outputs.cache-primary-key }}

    # Inputs travel as variables, so that none can become part of a script.
    - id: index
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/index"
      env:
        INPUT_SALVE: ${{ inputs.salve || format('{0}/salve-bin/salve', runner.temp) }}
        INPUT_PATH: ${{ inputs.path }}

    # An index from an earlier day needs only the records that have changed since.
    - id: index-cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.index.outputs.path }}
        key: ${{ steps.index.outputs.prefix }}${{ steps.index.outputs.day }}
        restore-keys: ${{ steps.index.outputs.prefix }}

    - id: triage
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/triage"
      env:
        INPUT_SALVE: ${{ inputs.salve || format('{0}/salve-bin/salve', runner.temp) }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_MIN_SEVERITY: ${{ inputs.min-severity }}
        INPUT_ALLOW_INCOMPLETE: ${{ inputs.allow-incomplete }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_ARGS: ${{ inputs.args }}
        GITHUB_TOKEN: ${{ inputs.token }}

    # An incomplete triage may lack an index, and a key can be saved only once.
    - if: steps.index-cache.outputs.cache-hit != 'true' && steps.triage.outputs.incomplete == 'false'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.index.outputs.path }}
        key: ${{ steps.index-cache.outputs.cache-primary-key }}

    # Code scanning would close the alerts that an incomplete triage lacks.
    - if: inputs.upload-sarif == 'true' && steps.triage.outputs.incomplete != 'true'
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.triage.outputs.reports }}/salve.sarif
        category: salve/${{ inputs.path }}

    - if: steps.triage.outputs.passed != 'true'
      shell: bash
      run: |
        echo "::error::Salve's gate failed. The job's summary has the findings."
        exit 1
