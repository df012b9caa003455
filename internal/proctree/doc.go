// Package proctree starts a process apart from its parent's terminal and
// signals, and ends it together with its children.
package proctree
