package summary

import (
	"slices"
	"testing"
)

func TestMarkupHasTheVariablesThatItNames(t *testing.T) {
	const script = `<script>
		import UserCard from 'card'; import Modal from 'modal'; import Unused from 'unused'
		const title = Title, store = Store, vFocus = Focus, secret = Secret, a = A, b = B
		function f() { const title = Inner }
	</script>`
	const markup = `<user-card v-focus>{{ title }} {$store} {a-b} unused</user-card><modal/>`
	for _, file := range []string{"a.vue", "a.svelte", "a.astro", "a.html"} {
		expect(t, file, escapes(parsed(t, WithData, file, script+markup)), "? A B Focus Store Title card.default modal.default")
		if all := escapes(parsed(t, Of, file, script+markup)); !slices.Contains(all, "unused.default") || !slices.Contains(all, "f") {
			t.Errorf("%s: only %v escape", file, all)
		}
	}
}
