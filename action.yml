name: kubequirks
description: Replay scenarios or try manifests on real Kubernetes API servers of many versions
branding: {icon: grid, color: blue}

inputs:
  command:
    description: run or try; or none, to only put kubequirks on PATH
    default: run
  paths:
    description: Scenario names, files or folders, separated by spaces or lines. For run, the default is the whole catalogue.
  k8s:
    description: Versions, such as "1.34", "1.30..1.34", latest or all. Quote them. The default is the newest three.
  provider:
    description: envtest, the default, or kind
  kubeconfig:
    description: The path of a kubeconfig, to use an existing cluster instead
  tag:
    description: Only scenarios with one of these tags, separated by commas
  strict:
    description: true to fail for skipped and unrecorded cells too
    default: "false"
  args:
    description: Further flags. Quotes group words; nothing is expanded.
  out:
    description: The folder for results.json, matrix.html, matrix.md and junit.xml
    default: kubequirks-results

outputs:
  result:
    description: passed, partial (something was skipped or unrecorded), deviates or error
    value: ${{ steps.report.outputs.result }}
  summary:
    description: The results in one line
    value: ${{ steps.report.outputs.summary }}
  as-expected:
    description: The number of cells that were as expected
    value: ${{ steps.report.outputs.as-expected }}
  deviations:
    description: The number of cells that deviate, less the known ones
    value: ${{ steps.report.outputs.deviations }}
  errors:
    description: The number of cells that could not be found out
    value: ${{ steps.report.outputs.errors }}
  skipped:
    description: The number of cells that were skipped
    value: ${{ steps.report.outputs.skipped }}
  unrecorded:
    description: The number of cells that no expectation covers
    value: ${{ steps.report.outputs.unrecorded }}
  out:
    description: The folder that holds the results
    value: ${{ inputs.out }}

# Caches are restored and saved in steps of their own: actions/cache saves nothing after a
# deviation has failed the job, and loses its inputs inside another composite action.
runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action.sh" source

    - id: program-cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.source.outputs.bin }}
        key: kubequirks-program-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}

    # A Go that is there is left alone, since the job may need that very version.
    - if: steps.source.outputs.go == 'missing' && steps.program-cache.outputs.cache-hit != 'true'
      uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - shell: bash
      env:
        BIN: ${{ steps.source.outputs.bin }}
        DIGEST: ${{ steps.source.outputs.digest }}
      run: bash "$GITHUB_ACTION_PATH/.github/action.sh" build

    - if: steps.program-cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.source.outputs.bin }}
        key: ${{ steps.program-cache.outputs.cache-primary-key }}

    - id: servers
      if: inputs.command != 'none' && inputs.provider != 'kind' && inputs.kubeconfig == ''
      shell: bash
      env:
        INPUT_K8S: ${{ inputs.k8s }}
      run: bash "$GITHUB_ACTION_PATH/.github/action.sh" servers

    - id: servers-cache
      if: steps.servers.outcome == 'success'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.servers.outputs.path }}
        key: kubequirks-servers-${{ runner.os }}-${{ runner.arch }}-${{ steps.servers.outputs.digest }}

    - id: run
      if: inputs.command != 'none'
      shell: bash
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_K8S: ${{ inputs.k8s }}
        INPUT_PROVIDER: ${{ inputs.provider }}
        INPUT_KUBECONFIG: ${{ inputs.kubeconfig }}
        INPUT_TAG: ${{ inputs.tag }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_OUT: ${{ inputs.out }}
      # With exec, the signal of a cancelled job reaches kubequirks, which then cleans up.
      run: exec bash "$GITHUB_ACTION_PATH/.github/action.sh" run

    - id: report
      if: ${{ !cancelled() && steps.run.outcome != 'skipped' }}
      shell: bash
      env:
        INPUT_OUT: ${{ inputs.out }}
      run: bash "$GITHUB_ACTION_PATH/.github/action.sh" report

    # After an error a server may be missing, and a saved cache can never be added to.
    - if: ${{ !cancelled() && steps.servers.outcome == 'success' && steps.servers-cache.outputs.cache-hit != 'true' && steps.report.outputs.result != 'error' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.servers.outputs.path }}
        key: ${{ steps.servers-cache.outputs.cache-primary-key }}
