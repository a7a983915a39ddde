version: 1
name: deps
scratch: true
labels:
  item: upgrade
  target: project
  outcomes:
    APPLIED: kept
    HEALTH_FAILURE: broke the tests
    PACKAGE_CONFLICT: blocked
    POLICY_VIOLATION: not allowed

actions:
  - name: use_version
    description: Upgrade to another of the versions that clear the findings, in place of the lowest.
    params:
      - {name: version, pattern: '[0-9][0-9A-Za-z.+!_-]*'}

forbidden:
  edit_code: salve changes dependency files, and nothing else
  skip_test: the tests are the only proof that an upgrade is safe
  downgrade: an older release brings older flaws back
  force_resolution: a package outside its parent's range was never tested with it

strategies:
  - name: the newest release of that major version
    when: [tests_fail, install_fails]
    actions: [{name: use_version, args: {version: $newest}}]
    mechanism: A security release is often made in haste, and later ones mend its regressions and add builds for newer runtimes.

causes:
  tests_fail:
    explanation: The tests pass without this upgrade, and fail with it.
    advice: Adapt the code to the new version, then run `salve fix` again.
  tests_hang:
    explanation: The tests end in time without this upgrade, and not with it.
    advice: If they only became slower, raise --test-timeout.
  install_fails:
    explanation: The project installs or builds without this upgrade, and not with it.
    advice: Adapt the code or the build to the new version, then run `salve fix` again.
  needs_major:
    explanation: No release of the major version in use has the fix.
    advice: Pass --major to try it.
  parent_cap:
    explanation: Another package requires a range that excludes the fix, in all its releases.
    advice: Ask the parent's maintainers to widen the range, or replace the parent.
  bundled:
    explanation: Another package ships its own copy of the vulnerable version, which no lockfile can replace.
    advice: Ask that package's maintainers for a release with the fix, or replace the package.
  own_cap:
    explanation: The project's own range excludes the fix.
    advice: Change the range. --major lifts an upper bound for you.
  needs_runtime:
    explanation: The fixed releases need a newer Python, Node.js or Go.
    advice: Move the project to a newer one first.
  conflict:
    explanation: The package manager finds no set of versions with the fix.
    advice: Relax the requirement that it names.
  no_fix:
    explanation: No release that can be had is free of the flaw.
    advice: Avoid the vulnerable code, or replace the package.
  new_finding:
    explanation: Every way to the fix brings a flaw that the project does not have now.
    advice: Weigh the flaws against each other, and upgrade by hand if the new one is the lesser.
  downgrade:
    explanation: The upgrade would move another package down.
    advice: Upgrade the package that asks for the older version first.
  unmoved:
    explanation: The package manager kept the vulnerable version.
    advice: Ask the package manager why the package is there, and upgrade what holds it.
  local_patch:
    explanation: The project has its own changes to the release in use, and the upgrade would lose them.
    advice: Upgrade it by hand, and port the changes or drop them.
  not_pinned:
    explanation: No file that salve changes decides this version.
    advice: Pin the package, or install the project afresh.

prompts:
  architect: >-
    You plan the upgrade of one dependency that has failed. The project's tests must pass, and no finding may be added.
    Only the version can change. If no other version is likely to help, escalate and say what the code must change.
  worker: >-
    You choose another version for a dependency whose lowest fixed version failed. Read the failure. A release that cannot
    be built may have a successor that can. A function that was removed on purpose will not come back.
  reflector: >-
    You explain in one or two sentences why a dependency upgrade failed, from the output of the installer or the tests.
    Name the function or the requirement at fault if the output does.
  auditor: >-
    You sum up a run of dependency upgrades for the reviewer of its pull request: what was kept, what was undone and why,
    and what is left to a person.
