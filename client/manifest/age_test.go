package manifest

import (
	"testing"
	"time"
)

func TestMinAge(t *testing.T) {
	for text, want := range map[string]time.Duration{"72h": 72 * time.Hour, "3d": 72 * time.Hour, "1D12h": 36 * time.Hour, "90m": 90 * time.Minute, "0": 0, "": 0} {
		if m, err := Parse([]byte(`min-age = "` + text + `"`)); err != nil || m.MinimumAge() != want {
			t.Errorf("%q: got %v, %v, want %v", text, m, err, want)
		}
	}
	for _, value := range []string{`"3"`, `3`, `"-1h"`, `"-1d"`, `"3d5"`, `"d"`, `"3 days"`, `"9999999d"`} {
		if _, err := Parse([]byte("min-age = " + value)); err == nil {
			t.Errorf("%s was accepted", value)
		}
	}
}
