package cli

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime/pprof"

	"salve/internal/reach"
)

// startProfile records the process's CPU use in a folder. The function that it returns ends
// that, and adds where memory was allocated and what the solvers counted.
func startProfile(dir string) (stop func(reach.Counters) error, _ error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	cpu, errCPU := os.Create(filepath.Join(dir, "cpu.pprof"))
	memory, errMemory := os.Create(filepath.Join(dir, "memory.pprof"))
	if err := errors.Join(errCPU, errMemory); err != nil {
		return nil, err
	}
	return func(counters reach.Counters) error {
		pprof.StopCPUProfile()
		text, err := json.MarshalIndent(counters, "", "  ")
		return errors.Join(err, cpu.Close(), pprof.Lookup("allocs").WriteTo(memory, 0), memory.Close(),
			os.WriteFile(filepath.Join(dir, "counters.json"), append(text, '\n'), 0o666))
	}, pprof.StartCPUProfile(cpu)
}
