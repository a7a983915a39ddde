# Runs the action from this checkout on the example, whose gate must fail.
name: Example
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  triage:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - id: salve
        uses: ./
        continue-on-error: true
        with:
          path: examples/shop
          baseline: false
          args: --advisories examples/advisories
      - name: The example is exploitable
        run: test "$PASSED" = false
        env:
          PASSED: ${{ steps.salve.outputs.passed }}
