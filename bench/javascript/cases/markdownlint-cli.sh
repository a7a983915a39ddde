# app: markdownlint-cli@0.39.0
mkdir -p docs/old
printf '# Title\n\n### Skipped \n* a\n- b\n\n```\ncode\n```\n[x](#nowhere) <b>y</b> http://localhost\n\n| a |\n|---|\n| &amp; |\n' | tee docs/a.md > docs/old/b.md
printf 'default: true\nMD013: {line_length: 20}\n' > .markdownlint.yaml
printf '{\n  // a comment\n  "MD001": false\n}\n' > other.jsonc
echo 'docs/old' > .markdownlintignore
lint() { node "$APP/markdownlint.js" "$@" > /dev/null 2>&1 || test $? = 1; }
lint '**/*.{md,markdown}'
lint --json --config other.jsonc --ignore 'docs/x*' docs
lint --stdin --disable MD009 < docs/a.md
lint --fix docs/a.md
lint --help
! cmp -s docs/a.md docs/old/b.md
