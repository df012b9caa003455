package skill

import (
	"maps"
	"strings"
	"testing"
)

func TestParseConfig(t *testing.T) {
	c, err := ParseConfig([]byte("\ufeffcategory = 'Analysis'\r\n[dependencies]\r\n'Text/Cleanup' = '^1'\r\nledger = ''\r\n[run]\r\ncommand = ['sh']\r\ntimeout = '1m'"))
	if err != nil || c.Category != "analysis" || c.Run.Timeout != "1m" || !maps.Equal(c.Dependencies, map[string]string{"text/cleanup": "^1", "ledger": ""}) {
		t.Errorf("got %+v, %v", c, err)
	}
	for input, want := range map[string]string{
		"category = 'fun'":                      "not one of",
		"exclude = ['[a']":                      "not a valid pattern",
		`exclude = ['drafts\old']`:              "not a valid pattern",
		"[dependencies]\na = 'soon'":            "dependency a",
		"[dependencies]\na = '1'\nA = '2'":      "twice",
		"[run]\nretries = 1":                    "no command",
		"[run]\ncommand = ['a']\ntimeout = '5'": "run.timeout",
		"[permissions]\nread = ['a/../..']":     "inside the project",
		"[permissions]\nenv = ['A=B']":          "environment variable",
	} {
		if _, err := ParseConfig([]byte(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error = %v, want %q", input, err, want)
		}
	}
}
