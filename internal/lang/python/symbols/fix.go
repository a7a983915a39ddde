// Package symbols derives a Python package's vulnerable symbols from its fix, by
// comparing the last vulnerable release with the first fixed one.
package symbols

import "salve/internal/reach/fixdiff"

// A Fix is what changed when a flaw was fixed.
type Fix = fixdiff.Fix

// NativeUnknown stands in Fix.Native for sources that could not be compared.
const NativeUnknown = "native code that may have changed"

// A Symbol is named from its module down, as in
// "yaml.constructor.FullConstructor.find_python_name".
type Symbol = fixdiff.Symbol
