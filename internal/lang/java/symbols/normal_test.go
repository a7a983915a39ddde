package symbols

import (
	"slices"
	"strings"
	"testing"

	"salve/internal/lang/java/code"
)

// The bodies of: try (R r = open()) { use(); }
const (
	closedByJavac8 = `184 a.C.open()La/R; | 58 0 | 1 | 58 1 | 184 a.C.use()V
		| 25 0 | 198 +36 | 25 1 | 198 +9 | 25 0 | 182 a.R.close()V | 167 +31 | 58 2 | 25 1 | 25 2 | 182 java.lang.Throwable.addSuppressed(Ljava/lang/Throwable;)V | 167 +26
		| 25 0 | 182 a.R.close()V | 167 +23
		| 58 2 | 25 2 | 58 1 | 25 2 | 191
		| 58 3 | 25 0 | 198 +13 | 25 1 | 198 +9 | 25 0 | 182 a.R.close()V | 167 +8 | 58 4 | 25 1 | 25 4 | 182 java.lang.Throwable.addSuppressed(Ljava/lang/Throwable;)V | 167 +3
		| 25 0 | 182 a.R.close()V | 25 3 | 191 | 177
		| catch java.lang.Throwable 9 11 12 | catch java.lang.Throwable 4 5 20 | catch  4 5 25 | catch java.lang.Throwable 30 32 33 | catch  20 26 25`
	closedByJavac11 = `184 a.C.open()La/R; | 58 0 | 184 a.C.use()V | 25 0 | 198 +16 | 25 0 | 182 a.R.close()V | 167 +13
		| 58 1 | 25 0 | 198 +8 | 25 0 | 182 a.R.close()V | 167 +5 | 58 2 | 25 1 | 25 2 | 182 java.lang.Throwable.addSuppressed(Ljava/lang/Throwable;)V | 25 1 | 191 | 177
		| catch java.lang.Throwable 2 3 8 | catch java.lang.Throwable 11 13 14`
)

const (
	newBuilder  = "187 java.lang.StringBuilder | 89 | 183 java.lang.StringBuilder.<init>()V | "
	appendText  = " | 182 java.lang.StringBuilder.append(Ljava/lang/String;)Ljava/lang/StringBuilder; | "
	builderText = "182 java.lang.StringBuilder.toString()Ljava/lang/String; | 176"
	joinOne     = " | 186 " + concatFactory + "makeConcatWithConstants(Ljava/lang/String;)Ljava/lang/String; "
)

func TestNormalForm(t *testing.T) {
	for name, test := range map[string]struct {
		a, b string
		same bool
	}{
		"try-with-resources":     {closedByJavac8, closedByJavac11, true},
		"what it guards":         {closedByJavac8, strings.Replace(closedByJavac11, "use", "other", 1), false},
		"closing by hand":        {"25 0 | 182 a.R.close()V | 177", "25 0 | 198 +3 | 25 0 | 182 a.R.close()V | 177", false},
		"concatenation":          {newBuilder + `18 "a"` + appendText + "25 0 | 3 | 50" + appendText + builderText, "25 0 | 3 | 50" + joinOne + `"a\x01" | 176`, true},
		"its order":              {newBuilder + `18 "a"` + appendText + "25 0" + appendText + builderText, "25 0" + joinOne + `"\x01a" | 176`, false},
		"its conversion":         {"25 0 | 184 " + valueOf + joinOne + `"a\x01" | 176`, "25 0" + joinOne + `"a\x01" | 176`, true},
		"another conversion":     {"25 0 | 184 " + valueOf + " | 176", "25 0 | 176", false},
		"check for null":         {"25 0 | 182 " + getClass + " | 87 | 177", "25 0 | 184 " + requireNonNull + " | 87 | 177", true},
		"a new check for null":   {"177", "25 0 | 184 " + requireNonNull + " | 87 | 177", false},
		"layout":                 {"21 0 | 153 +3 | 4 | 172 | 5 | 172", "21 0 | 154 +3 | 5 | 172 | 4 | 172", true},
		"opposite test":          {"21 0 | 153 +3 | 4 | 172 | 5 | 172", "21 0 | 154 +3 | 4 | 172 | 5 | 172", false},
		"a bound":                {"21 0 | 157 +3 | 4 | 172 | 5 | 172", "21 0 | 156 +3 | 4 | 172 | 5 | 172", false},
		"a slot used again":      {"4 | 54 2 | 21 2 | 87 | 5 | 54 2 | 21 2 | 172", "4 | 54 2 | 21 2 | 87 | 5 | 54 3 | 21 3 | 172", true},
		"another variable":       {"4 | 54 2 | 5 | 54 3 | 21 2 | 172", "4 | 54 2 | 5 | 54 3 | 21 3 | 172", false},
		"another parameter":      {"21 0 | 172", "21 1 | 172", false},
		"kinds of switch":        {"21 0 | 170 +1 1: +3 2: +1 3: +3 | 4 | 172 | 5 | 172", "21 0 | 171 +1 1: +3 3: +3 | 4 | 172 | 5 | 172", true},
		"a wider try":            {"184 a.C.f()V | 184 a.C.g()V | 177 | 191 | catch a.E 0 1 3", "184 a.C.f()V | 184 a.C.g()V | 177 | 191 | catch a.E 0 2 3", false},
		"another exception":      {"184 a.C.f()V | 177 | 191 | catch a.E 0 1 2", "184 a.C.f()V | 177 | 191 | catch a.F 0 1 2", false},
		"a cast with no effect":  {"178 a.C.f[La/D; | 192 [La.D; | 176", "178 a.C.f[La/D; | 176", true},
		"a cast":                 {"178 a.C.fLa/B; | 192 a.D | 176", "178 a.C.fLa/B; | 176", false},
		"a call through super":   {"25 0 | 183 a.B.m()V | 177", "25 0 | 182 a.B.m()V | 177", false},
		"a buffer's result type": {"25 0 | 182 java.nio.ByteBuffer.flip()Ljava/nio/Buffer; | 176", "25 0 | 182 java.nio.ByteBuffer.flip()Ljava/nio/ByteBuffer; | 176", true},
	} {
		t.Run(name, func(t *testing.T) {
			var forms [2][]string
			for i, text := range []string{test.a, test.b} {
				m := &method{Method: &code.Method{}}
				for line := range strings.SplitSeq(text, "|") {
					m.listing = append(m.listing, strings.TrimSpace(line))
				}
				forms[i] = new(nest).normalForm(m)
			}
			if slices.Equal(forms[0], forms[1]) != test.same {
				t.Errorf("want same = %v, got\n%q\n%q", test.same, forms[0], forms[1])
			}
		})
	}
}
