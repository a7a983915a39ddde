package prose

// maxComparedBytes keeps the comparison with a hostile name cheap.
const maxComparedBytes = 100

// Nearest returns the first of the names that takes the fewest edits to become name,
// or "" if there are none.
func Nearest(name string, names []string) string {
	name = Clip(name, maxComparedBytes, "")
	nearest, least := "", 0
	for i, other := range names {
		if edits := levenshtein(name, other); i == 0 || edits < least {
			nearest, least = other, edits
		}
	}
	return nearest
}

// levenshtein counts the bytes to insert, delete or replace in a to make b.
func levenshtein(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
