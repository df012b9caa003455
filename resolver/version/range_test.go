package version

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
)

func npmAnswers(t testing.TB) (versions []Version, rows []string) {
	data, err := os.ReadFile("testdata/npm.txt")
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(string(data)), "\n")[2:]
	for s := range strings.FieldsSeq(lines[0]) {
		versions = append(versions, MustParse(s))
	}
	return versions, lines[1:]
}

func TestRangesMeanWhatNpmMeans(t *testing.T) {
	versions, rows := npmAnswers(t)
	for _, row := range rows {
		want, text, _ := strings.Cut(row, "\t")
		got := []byte("error")
		if r, err := ParseRange(text); err == nil {
			checkRange(t, r, text, versions)
			got = nil
			for _, v := range versions {
				got = append(got, map[bool]byte{true: '+', false: '.'}[r.Allows(v)])
			}
		}
		if string(got) != strings.TrimSpace(want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

// checkRange holds String, Spans and Exact to what Allows says.
func checkRange(t *testing.T, r Range, text string, versions []Version) {
	if r.String() != text {
		t.Errorf("%q prints as %q", text, r)
	}
	ranked := slices.SortedFunc(slices.Values(versions), Rank)
	spanned := make([]bool, len(ranked))
	for from, to := range r.Spans(ranked) {
		for i := from; i < to; i++ {
			spanned[i] = true
		}
	}
	exact, pinned := r.Exact()
	for i, v := range ranked {
		if spanned[i] != r.Allows(v) || pinned && r.Allows(v) != (v.Compare(exact) == 0) {
			t.Errorf("%q on %s: Allows %v, Spans %v, Exact %q", text, v, r.Allows(v), spanned[i], exact)
		}
	}
}

func FuzzParseRange(f *testing.F) {
	versions, rows := npmAnswers(f)
	for _, row := range rows {
		_, text, _ := strings.Cut(row, "\t")
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := ParseRange(text); err == nil {
			checkRange(t, r, text, versions)
			if IsChannel(text) {
				t.Errorf("%q is both a range and a channel", text)
			}
		} else if strings.Contains(err.Error(), "\n") {
			t.Errorf("error of several lines: %q", err)
		}
		if v, err := ParseLoose(text); err == nil && MustParse(v.String()) != v {
			t.Errorf("%q does not survive printing as %q", text, v)
		}
	})
}

func TestNoRangeAllowsEverything(t *testing.T) {
	versions, _ := npmAnswers(t)
	for _, r := range []Range{{}, MustParseRange(""), MustParseRange(" ")} {
		checkRange(t, r, r.String(), versions)
		if !r.IsZero() || r.Allows(Version{}) || slices.ContainsFunc(versions, func(v Version) bool { return !r.Allows(v) }) {
			t.Errorf("%q is not the empty range", r)
		}
	}
}

func TestExact(t *testing.T) {
	for text, want := range map[string]string{
		"1.2.3": "1.2.3", "= v1.2.3+b": "1.2.3", "0.0.0": "0.0.0", "1.0.0-rc.1": "1.0.0-rc.1",
		"": "", "*": "", "1.2": "", "^1.2.3": "", "1.2.3 || 1.2.4": "", ">1.2.3 <=1.2.3": "",
	} {
		if v, ok := MustParseRange(text).Exact(); v.String() != want || ok != (want != "") {
			t.Errorf("%q: got %q, %v; want %q", text, v, ok, want)
		}
	}
}

func TestIsChannel(t *testing.T) {
	for want, words := range map[bool][]string{
		true:  {"stable", "latest", "lts-2", "vnext", "xenial", "稳定"},
		false: {"", "x", "X", "x.x", "vx", "v2", "V2", "v1.2.3.4", "2", "^1", "*", "a b", "-a"},
	} {
		for _, word := range words {
			if IsChannel(word) != want {
				t.Errorf("%q: want %v", word, want)
			}
		}
	}
}

func TestMemoAndLengthAreBounded(t *testing.T) {
	var wg sync.WaitGroup
	for g := range 3 {
		wg.Go(func() {
			for i := range maxMemo / 2 {
				if text := fmt.Sprintf("^%d.%d", g, i); MustParseRange(text).String() != text {
					t.Errorf("%s came back as another range", text)
				}
			}
		})
	}
	wg.Wait()
	if len(memo.ranges) > maxMemo {
		t.Errorf("the memo holds %d ranges", len(memo.ranges))
	}
	if _, err := ParseRange(strings.Repeat("1 ", maxRangeLen)); err == nil {
		t.Error("a range past the limit was accepted")
	}
}

func BenchmarkParseRange(b *testing.B) {
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			_, _ = parseIntervals("^1.2.3")
		}
	})
	b.Run("repeated", func(b *testing.B) {
		for b.Loop() {
			MustParseRange("^1.2.3")
		}
	})
}
