// Package late calls startup.Postpone when imported. Go initialises packages
// in the order of their paths, each as soon as its imports allow, which puts
// this one ahead of the libraries in question.
package late

import "github.com/skillpkg/skillpkg/internal/startup"

func init() { startup.Postpone() }
