version: 1
name: simulated
labels: {item: update, target: machine}
constraints:
  - {item: "*", predicate: deferrable_reboot}
  - {item: seal, predicate: category_nearly_complete}
reboot_groups: [system, kernel]
actions:
  - {name: refresh, description: Fetch the index again.}
  - {name: restart, description: Restart the service.}
  - {name: repair, description: Finish an interrupted transaction.}
  - name: with
    description: Update another package too.
    params: [{name: package, pattern: "[a-z0-9]+"}]
  - {name: nobest, description: Accept an older version., needs_cause: true}
forbidden:
  remove_package: it may take a service away
  mask_unit: it hides a failure
  skip_signatures: anyone could then supply the package
invariants:
  - {name: login, description: We can still log in.}
  - name: serving
    description: A service still runs.
    params: [{name: service, pattern: "[a-z]+"}]
strategies:
  - {name: refresh, when: [unclear, unmoved], actions: [{name: refresh}], mechanism: The index was old.}
  - {name: restart, when: [unclear, unmoved], actions: [{name: restart}], mechanism: The old code was still loaded.}
  - {name: repair, when: [unclear, interrupted], actions: [{name: repair}], mechanism: An earlier transaction was cut short.}
  - {name: with the blocker, when: [blocked], actions: [{name: with, args: {package: $blocker}}], mechanism: Both must move at once.}
causes:
  blocked: {explanation: Another package holds it back., advice: Ask its maker for a new release.}
prompts:
  worker: Get the update installed.
