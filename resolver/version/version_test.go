package version

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"1.2.3": "1.2.3", "1.2.3-rc.1+b.5": "1.2.3-rc.1+b.5", "2026.1.5": "2026.1.5",
		"v1.2.3": "1.2.3", "V1.2.3": "1.2.3", "1.2": "1.2.0", "v1.2-rc.1": "1.2.0-rc.1",
		"": "", "1": "", "v1": "", "20260102": "", "2026.01.02": "", "2026.10": "", "20260102.1": "", "2026-01-02": "",
		"1.2.3.4": "", "1.2.3-": "", "1.2.3+": "", "1.2.3-a..b": "", "1.2.3-01": "", "vv1.2.3": "", "1. 2.3": "", "1..3": "",
	} {
		if v, err := ParseLoose(text); v.String() != want || (err == nil) != (want != "") {
			t.Errorf("ParseLoose(%q) = %q, %v; want %q", text, v, err, want)
		}
		if _, err := Parse(text); (err == nil) != (text == want && want != "") {
			t.Errorf("Parse(%q): %v", text, err)
		}
	}
}

func parseAll(text string) (versions []Version) {
	for s := range strings.FieldsSeq(text) {
		versions = append(versions, MustParse(s))
	}
	return versions
}

func TestCompare(t *testing.T) {
	ascending := append([]Version{{}}, parseAll("0.0.0-0 0.0.0 1.0.0-2 1.0.0-10 1.0.0-a 1.0.0-a.1 1.0.0 1.9.0 1.10.0")...)
	for i, a := range ascending {
		for j, b := range ascending {
			if got := a.Compare(b); got != cmp.Compare(i, j) {
				t.Errorf("%q against %q: %d", a, b, got)
			}
		}
	}
}

func TestLatest(t *testing.T) {
	for list, want := range map[string]string{
		"": "", "1.0.0 2.0.0-rc.1 0.9.0": "1.0.0", "1.0.0-rc.2 1.0.0-rc.10": "1.0.0-rc.10",
		"1.0.0+a 1.0.0+b": "1.0.0+b", "1.0.0+b 1.0.0+a": "1.0.0+b",
	} {
		if got := Latest(parseAll(list)); got.String() != want {
			t.Errorf("%s: got %q, want %q", list, got, want)
		}
	}
}

func TestSnapshot(t *testing.T) {
	const commit = "0123456789abcdef0123456789abcdef01234567"
	v := Snapshot(time.Date(2026, 1, 2, 8, 4, 5, 0, time.FixedZone("", 5*3600)), commit)
	if v.String() != "0.0.0-20260102030405-0123456789ab" || !v.IsPrerelease() {
		t.Errorf("got %s", v)
	}
	for _, s := range []Version{v, Snapshot(time.Time{}, commit), Snapshot(time.Unix(1<<40, 0), commit)} {
		if !s.IsSnapshot() || Caret(s) != "" {
			t.Errorf("%s is not taken for a snapshot", s)
		}
	}
}

func TestCaret(t *testing.T) {
	for text, want := range map[string]string{
		"2.1.0": "^2.1.0", "0.0.3+b": "^0.0.3", "0.0.0-rc.1": "^0.0.0-rc.1",
		"1.0.0-20260102030405-0123456789ab": "^1.0.0-20260102030405-0123456789ab",
	} {
		if v := MustParse(text); Caret(v) != want || !MustParseRange(want).Allows(v) {
			t.Errorf("%s: got %q, want %q", text, Caret(v), want)
		}
	}
}

func TestText(t *testing.T) {
	const text = `{"V":"1.2.3-rc.1","None":"","R":"^ 1.2"}`
	var doc struct {
		V, None Version
		R       Range
	}
	if err := json.Unmarshal([]byte(text), &doc); err != nil {
		t.Fatal(err)
	}
	if got, err := json.Marshal(doc); err != nil || string(got) != text {
		t.Errorf("got %s, %v", got, err)
	}
	for _, bad := range []string{`{"V":"1.2"}`, `{"R":"!=1"}`} {
		if json.Unmarshal([]byte(bad), &doc) == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}
