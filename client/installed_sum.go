package client

// Sum returns the verified SHA-256 of a file, in hex. It is empty for a path
// that ReadFile does not serve, such as a link.
func (s *Installed) Sum(path string) string {
	for _, f := range s.files {
		if f.Path == path {
			return f.Sum
		}
	}
	return ""
}
