# app: eslint@8.57.0
mkdir src && printf 'var a = /(x+)+/u;\nif (a == 1) { console.log("b") }\nclass C { #d = <e f="g"/>; }\n' > src/a.js
printf 'root: true\nextends: eslint:all\nenv: {node: true, es2022: true}\nparserOptions: {ecmaFeatures: {jsx: true}}\nignorePatterns: ["**/old/*"]\n' > .eslintrc.yml
lint() { node "$APP/bin/eslint.js" "$@" > out.txt || test $? = 1; }
lint --cache 'src/**/*.js'
grep -q eqeqeq out.txt
lint --format tap --rule 'quotes: [2, single]' src
lint --fix src
lint --help
