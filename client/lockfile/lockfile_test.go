package lockfile

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/resolver/version"
)

func entry(name, v, content string) *Entry {
	digest := artifact.DigestOf([]byte(content))
	return &Entry{Name: name, Version: version.MustParse(v), Registry: "default", Digest: digest, Content: digest, Signers: []string{"registry:SHA256:x"}}
}

func sample() *Lock {
	return New([]*Entry{entry("财务/汇总", "1.0.0", "a"), entry("finance/summary", "2.1.0", "b")})
}

func TestReadsAsSaved(t *testing.T) {
	clean := sample().Encode()
	for _, data := range [][]byte{clean, bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n")), append([]byte("\ufeff"), clean...)} {
		if got, err := Parse(data); err != nil || !got.Equal(sample()) {
			t.Errorf("%q: %v", data[:10], err)
		}
	}
}

func TestEveryCutIsAnError(t *testing.T) {
	whole := sample().Encode()
	for n := range len(whole) - 1 {
		if _, err := Parse(whole[:n]); err == nil {
			t.Fatalf("read a lockfile cut to %d of %d bytes", n, len(whole))
		}
	}
}

func TestNewerFormat(t *testing.T) {
	if _, err := Parse([]byte("version = 2\nnovelty = true\n")); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Errorf("got %v", err)
	}
}

func conflict(ours, theirs *Entry) []byte {
	return fmt.Appendf(nil, "version = 1\n%s<<<<<<< HEAD\n%s||||||| base\nanything\n=======\n%s>>>>>>> topic\n",
		entry("a/same", "1.0.0", "s").Append(nil), ours.Append(nil), theirs.Append(nil))
}

func TestMergeConflict(t *testing.T) {
	l, err := Parse(conflict(entry("a/b", "1.0.0", "x"), entry("a/b", "1.1.0", "y")))
	if err != nil || !l.Conflicted || fmt.Sprint(l.Entries) != "[a/b@1.1.0 a/b@1.0.0 a/same@1.0.0]" {
		t.Errorf("got %v, %v", l, err)
	}
	if _, err := Parse(conflict(entry("a/b", "1.0.0", "x"), entry("a/b", "1.0.0", "y"))); fault.KindOf(err) != fault.Refused {
		t.Errorf("two digests for one version gave %v", err)
	}
}

func TestNamesStayOutOfPaths(t *testing.T) {
	for _, change := range []func(*Entry){
		func(e *Entry) { e.Name = "a/../../b" },
		func(e *Entry) { e.As = "../b" },
		func(e *Entry) { e.Digest = "sha256:../../b" },
	} {
		e := entry("a/b", "1.0.0", "x")
		change(e)
		if _, err := Parse(New([]*Entry{e}).Encode()); err == nil {
			t.Errorf("read %+v", *e)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample().Encode())
	f.Add(conflict(entry("a/b", "1.0.0", "x"), entry("a/c", "1.1.0", "y")))
	f.Fuzz(func(t *testing.T, data []byte) {
		if l, err := Parse(data); err == nil && !l.Conflicted {
			if again, err := Parse(l.Encode()); err != nil || !again.Equal(l) {
				t.Errorf("the lock changed when written again: %v", err)
			}
		}
	})
}
