name: tensorlife
description: Finds tensor-lifetime bugs in C++ code that uses libtorch or CUDA.

inputs:
  package:
    description: >-
      The wheel to install, as a path or a URL. Without it, the tensorlife on
      PATH runs, or else one is built from this action's source.
    default: ""
  build-dir:
    description: The folder that holds compile_commands.json.
    default: build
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
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/tensorlife-cache
        key: tensorlife-${{ github.job }}-${{ github.sha }}
        restore-keys: tensorlife-${{ github.job }}-

    - name: Check
      shell: bash
      env:
        BUILD_DIR: ${{ inputs.build-dir }}
        ARGS: ${{ inputs.args }}
        TENSORLIFE_CACHE_DIR: ${{ runner.temp }}/tensorlife-cache
      run: |
        # xargs follows quotes, and expands nothing.
        words=$(xargs --no-run-if-empty printf '%s\n' <<<"$ARGS")
        readarray -t flags < <(printf %s "$words")
        tensorlife check -p "$BUILD_DIR" --format github "${flags[@]}"
