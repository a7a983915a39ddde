- id: salve
  name: salve triage
  description: Fail when a known vulnerability is exploitable, or a fault leaves the triage incomplete. Builds salve from this repository.
  entry: salve triage
  language: golang
  pass_filenames: false
  # A new call can make an old package exploitable, so code counts too.
  files: &files '(?i)(\.(py|go|[cm]?[jt]sx?|vue|svelte|txt|in|toml|lock|lockfile|json|ya?ml|xml|mod|sum)|(^|/)(Pipfile|Gemfile))$'
  minimum_pre_commit_version: 3.0.0

- id: salve-system
  name: salve triage
  description: The same, with the salve that is on PATH.
  entry: salve triage
  language: system
  pass_filenames: false
  files: *files
