// Package late calls gc.Postpone when imported, which is before the larger libraries start.
package late

import "github.com/skillpkg/skillpkg/internal/gc"

func init() { gc.Postpone() }
