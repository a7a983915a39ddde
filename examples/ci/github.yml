# Save as .github/workflows/salve.yml. Replace OWNER/salve@REF with the
# repository that holds your copy of salve, and a tag or commit of it.
name: Salve
on:
  pull_request:
  push:
    branches: [main]
  schedule:
    # New advisories appear for code that has not changed.
    - cron: "17 5 * * *"

permissions:
  contents: read
  security-events: write

jobs:
  triage:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - id: salve
        uses: OWNER/salve@REF
        with:
          upload-sarif: true
      - if: ${{ !cancelled() && steps.salve.outputs.reports }}
        uses: actions/upload-artifact@v4
        with:
          name: salve-reports
          path: ${{ steps.salve.outputs.reports }}
