package skill

import "go.yaml.in/yaml/v3"

// Child follows keys down through YAML mappings, and returns nil where one is missing.
func Child(n *yaml.Node, keys ...string) *yaml.Node { return child(n, keys...) }

// Entries lists a YAML mapping's entries, merged ones included.
func Entries(n *yaml.Node) []Field { return fieldsOf(n) }
