// Package browsertest holds the tests that use the catalog as people do: in
// Chromium, against a real registry on loopback.
package browsertest
