package source

import (
	"bytes"
	"sync"
)

// maxRemembered bounds the bytes of content that a tree keeps.
const maxRemembered = 48 << 20

// A memory holds the content of the files that were read. The nil memory holds nothing.
type memory struct {
	mu    sync.Mutex
	files map[string][]byte
	size  int
}

// Forget ends the effect of [Options.Remember], so that later edits are seen.
func (t *Tree) Forget() { t.memory.Store(nil) }

func (m *memory) get(name string) (data []byte, ok bool) {
	if m == nil {
		return nil, false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	data, ok = m.files[name]
	return bytes.Clone(data), ok
}

func (m *memory) put(name string, data []byte) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	// Opening a file is what costs, so room is not spent on large ones.
	if len(data) <= 256<<10 && m.size+len(data) <= maxRemembered {
		m.files[name], m.size = bytes.Clone(data), m.size+len(data)
	}
}
