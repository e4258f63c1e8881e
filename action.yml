name: Heddle
description: Run, check or profile CUDA programs on a runner with no GPU
branding:
  icon: cpu
  color: green

inputs:
  run:
    description: Commands for bash, to run under Heddle. With none, the action only puts `heddle` in PATH.
  mode:
    description: run, check or profile
    default: run
  options:
    description: Options for that mode, one a line, such as --device=t4 or --sarif=bugs.sarif
  working-directory:
    description: Where the commands run
    default: .
  extras:
    description: What to install from NVIDIA's packages, which is nvcc, libraries or none
    default: nvcc
  wheel:
    description: A wheel of Heddle to install, in place of building one from the action's sources

outputs:
  prefix:
    description: The folder that Heddle is installed under
    value: ${{ steps.install.outputs.prefix }}

# Inputs reach the script as variables, so that none is ever read as shell code.
runs:
  using: composite
  steps:
    - id: identify
      if: inputs.wheel == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" identify'
    - if: inputs.wheel == ''
      id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/heddle-wheel
        key: ${{ steps.identify.outputs.key }}
    - id: install
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" install'
      env:
        INPUT_EXTRAS: ${{ inputs.extras }}
        INPUT_WHEEL: ${{ inputs.wheel }}
    # Saved now, so that failing tests do not cost the next run a build.
    - if: inputs.wheel == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/heddle-wheel
        key: ${{ steps.identify.outputs.key }}
    - if: inputs.run != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" run'
      env:
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_RUN: ${{ inputs.run }}
