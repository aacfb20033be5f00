name: tensorlife
description: Finds tensor-lifetime bugs in C++ and Python code that uses torch or CUDA.

inputs:
  package:
    description: >-
      The wheel to install, as a path or a URL. Without it, the tensorlife on
      PATH runs, or else one is built from this action's source.
    default: ""
  paths:
    description: >-
      The files and folders to check, quoted as in a shell. The default is the
      whole checkout, or with build-dir the whole database.
    default: ""
  build-dir:
    description: >-
      A folder that holds compile_commands.json, to keep to that database.
      Python files are then checked only if they are named.
    default: ""
  args:
    description: Further flags for 'tensorlife check', quoted as in a shell.
    default: ""

runs:
  using: composite
  steps:
    - name: Install tensorlife
      shell: bash
      env:
        PACKAGE: ${{ inputs.package }}
      run: |
        if [[ -z $PACKAGE ]] && command -v tensorlife; then
          exit 0
        fi
        python3 -m venv "$RUNNER_TEMP/tensorlife"
        "$RUNNER_TEMP/tensorlife/bin/pip" install --quiet "${PACKAGE:-$GITHUB_ACTION_PATH}"
        # Later steps get our programs, but not this environment's Python.
        mkdir -p "$RUNNER_TEMP/tensorlife/programs"
        ln -sf "$RUNNER_TEMP"/tensorlife/bin/tensorlife* "$RUNNER_TEMP/tensorlife/programs"
        echo "$RUNNER_TEMP/tensorlife/programs" >>"$GITHUB_PATH"

    - name: Restore the cache
      id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/tensorlife-cache
        key: tensorlife-${{ github.job }}-${{ github.sha }}
        restore-keys: tensorlife-${{ github.job }}-

    - name: Check
      shell: bash
      env:
        BUILD_DIR: ${{ inputs.build-dir }}
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
        TENSORLIFE_CACHE_DIR: ${{ runner.temp }}/tensorlife-cache
      run: |
        [[ -n $BUILD_DIR$PATHS ]] || PATHS=.
        # xargs follows quotes, and expands nothing.
        words=$(xargs --no-run-if-empty printf '%s\n' <<<"$PATHS $ARGS")
        readarray -t flags < <(printf %s "$words")
        tensorlife check ${BUILD_DIR:+-p "$BUILD_DIR"} --format github "${flags[@]}"

    # actions/cache alone saves nothing after a failure, and a finding is one.
    - name: Save the cache
      if: ${{ !cancelled() && steps.cache.outcome == 'success' && steps.cache.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/tensorlife-cache
        key: ${{ steps.cache.outputs.cache-primary-key }}
