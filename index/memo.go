package index

// A memo is a map that forgets what has not been used lately. It holds two
// generations of about memoBytes each.
type memo[K comparable, V any] struct {
	young, old map[K]weighed[V]
	bytes      int
}

type weighed[V any] struct {
	value V
	bytes int
}

const memoBytes = 16 << 20

func (m *memo[K, V]) get(key K) (V, bool) {
	w, ok := m.young[key]
	if !ok {
		if w, ok = m.old[key]; ok {
			m.put(key, w.value, w.bytes)
		}
	}
	return w.value, ok
}

// put remembers a value that keeps about this many bytes alive.
func (m *memo[K, V]) put(key K, value V, bytes int) {
	if m.young == nil || m.bytes > memoBytes {
		m.young, m.old, m.bytes = map[K]weighed[V]{}, m.young, 0
	}
	m.young[key] = weighed[V]{value, bytes}
	m.bytes += bytes + 128
}
