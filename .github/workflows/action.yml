# Uses the action as a project would.
name: Action

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  examples:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - id: heddle
        uses: ./
        with:
          mode: check
          options: |
            --device t4
            --sarif bugs.sarif
          working-directory: examples
          run: |
            nvcc -arch=native vector_add.cu -o vector_add
            ./vector_add
      - name: A race is found
        run: |
          status=0
          "$PREFIX/bin/heddle" check -DBUG examples/transpose.cu 64 || status=$?
          test "$status" = 66
        env:
          PREFIX: ${{ steps.heddle.outputs.prefix }}
