# Add to .gitlab-ci.yml. Set the CI/CD variable SALVE_REPOSITORY to the git URL
# of your copy of salve, or use an image that has the release binary.
salve:
  stage: test
  image: golang:1.26
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  before_script:
    - |
      if ! command -v salve; then
        git clone --depth 1 "$SALVE_REPOSITORY" /tmp/salve
        go -C /tmp/salve install ./cmd/salve
      fi
    - |
      # Salve asks npm for the registry that holds your packages' source.
      if [ -z "${NPM_CONFIG_REGISTRY:-}" ] && ! command -v npm && [ -n "$(git ls-files '*package.json')" ]; then
        apt-get update -qq
        apt-get install -qq --no-install-recommends npm
      fi
  script:
    - |
      set --
      if [ -n "${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}" ]; then
        work=$(mktemp -d)
        git fetch --quiet origin "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
        git worktree add --quiet --detach "$work/base" "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
        # The base gives the policy, so that a merge request cannot excuse itself.
        touch "$work/base/salve.toml"
        set -- --policy "$work/base/salve.toml"
        # Where the base cannot be triaged, every finding counts as new.
        if salve triage "$work/base" "$@" --fail-on never --limit 0 --quiet --format json --output "$work/baseline.json"; then
          set -- "$@" --baseline "$work/baseline.json"
        fi
      fi
      salve triage "$@" --report html=salve.html --report cyclonedx=salve.cdx.json --report openvex=salve.openvex.json
  artifacts:
    when: always
    expose_as: Salve reports
    paths: [salve.html, salve.cdx.json, salve.openvex.json]
