ACORN_VERSION := 8.15.0
JS_ORACLE := $(TOOLS)/javascript-oracle

.PHONY: bench-javascript

bench: bench-javascript

# Checks reachability against what real applications execute. See docs/figures.md.
bench-javascript: build gnu-time $(JS_ORACLE)/node_modules/acorn
	node bench/javascript/oracle.mjs bin/salve '$(JS_ORACLE)' 25 $(or $(CASES),$(wildcard bench/javascript/cases/*.sh))

$(JS_ORACLE)/node_modules/acorn:
	npm install --silent --ignore-scripts --prefix '$(JS_ORACLE)' acorn@$(ACORN_VERSION)
