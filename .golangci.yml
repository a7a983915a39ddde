version: "2"

run:
  build-tags: [integration]
  timeout: 20m

linters:
  default: standard
  enable:
    - bidichk # invisible direction changes in source
    - bodyclose # HTTP bodies left open
    - durationcheck # a duration multiplied by a duration
    - errorlint # comparisons that miss wrapped errors
    - gocheckcompilerdirectives # a mistyped //go:build is only a comment
    - gochecknoinits # start-up work, and hidden registration
    - makezero # append to a slice made with a length
    - nilnesserr # the wrong error returned after a check
    - nolintlint # every exception names its linter and its reason
    - rowserrcheck # a query cut short without notice
    - unconvert
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling # Close, Flush, os.Remove and printing

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
