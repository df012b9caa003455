package diff

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

func file(path, content string) artifact.File { return artifact.NewFile(path, false, []byte(content)) }

func TestUnified(t *testing.T) {
	changes, err := Compare(
		artifact.StreamOf([]artifact.File{file("same", "x"), file("说明 书.md", "a\nb"), file("run", "x"), file("gone", ""), file("logo", "\x00a")}),
		artifact.StreamOf([]artifact.File{file("same", "x"), file("说明 书.md", "a\nc\n"), artifact.NewFile("run", true, []byte("x")), file("new", "n\n"), file("logo", "\x00b")}))
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for _, f := range changes {
		fmt.Fprintf(&got, "# %s +%d -%d\n", f.Status, f.Additions, f.Deletions)
		for _, line := range f.Unified() {
			if !strings.HasPrefix(line.Text, "index ") {
				got.WriteString(line.Text)
			}
		}
	}
	const want = `# deleted +0 -0
diff --git a/gone b/gone
deleted file mode 100644
# edited +0 -0
diff --git a/logo b/logo
Binary files a/logo and b/logo differ
# added +1 -0
diff --git a/new b/new
new file mode 100644
--- /dev/null
+++ b/new
@@ -0,0 +1,1 @@
+n
# mode changed +0 -0
diff --git a/run b/run
old mode 100644
new mode 100755
# edited +1 -1
diff --git "a/说明 书.md" "b/说明 书.md"
--- "a/说明 书.md"
+++ "b/说明 书.md"
@@ -1,2 +1,2 @@
 a
-b
\ No newline at end of file
+c
`
	if got.String() != want {
		t.Errorf("got:\n%s", &got)
	}
}

// replay builds the new text from the old one and the hunks, checking each line's numbers.
func replay(t rapid.TB, before string, hunks []Hunk) string {
	old := slices.Collect(strings.Lines(before))
	var out []string
	x := 0
	for _, h := range hunks {
		start := h.OldStart - min(h.OldLines, 1)
		out, x = append(out, old[x:start]...), start
		for _, line := range h.Lines {
			if line.Kind != Insert {
				if x++; line.Old != x || line.Text != old[x-1] {
					t.Fatalf("%+v is not old line %d", line, x)
				}
			}
			if line.Kind != Delete {
				if out = append(out, line.Text); line.New != len(out) {
					t.Fatalf("%+v is not new line %d", line, len(out))
				}
			}
		}
	}
	return strings.Join(append(out, old[x:]...), "")
}

func TestHunksGiveTheNewText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		distinct := rapid.SampledFrom([]int{2, 5, 40, 400}).Draw(t, "distinct")
		before, after := noise(r, r.IntN(400), distinct), noise(r, r.IntN(400), distinct)
		if got := replay(t, before, Hunks(before, after, r.IntN(4))); got != after {
			t.Fatalf("got %q, want %q", got, after)
		}
	})
}

func noise(r *rand.Rand, lines, distinct int) string {
	var b strings.Builder
	for range lines {
		fmt.Fprintln(&b, r.IntN(distinct))
	}
	return b.String()
}

func scattered(lines int) (before, after string) {
	var a, b strings.Builder
	for i := range lines {
		fmt.Fprintln(&a, "line", i)
		if i%10 == 0 {
			b.WriteString("edited ")
		}
		fmt.Fprintln(&b, "line", i)
	}
	return a.String(), b.String()
}

func TestManyEditsStaySmall(t *testing.T) {
	before, after := scattered(5000)
	if hunks := Hunks(before, after, Context); len(hunks) != 500 {
		t.Errorf("%d hunks, want 500", len(hunks))
	}
}

func TestHugeTextIsComparedWhole(t *testing.T) {
	changes, err := Compare(artifact.StreamOf(nil), artifact.StreamOf([]artifact.File{file("a", strings.Repeat("\n", maxTextLines+1))}))
	if err != nil || !changes[0].Binary {
		t.Errorf("not binary: %v", err)
	}
}

func BenchmarkHunks(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	before, after := scattered(maxTextLines)
	same := strings.Repeat("x\n", maxTextLines/200)
	for name, texts := range map[string][2]string{
		"scattered": {before, after},
		"two lines": {noise(r, maxTextLines, 2), noise(r, maxTextLines, 2)},
		"shuffled":  {noise(r, maxTextLines, maxTextLines), noise(r, maxTextLines, maxTextLines)},
		"runs":      {strings.Repeat(same+"a\n", 199), strings.Repeat(same+"b\n", 199)},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Hunks(texts[0], texts[1], Context)
			}
		})
	}
}

// A file that the survey had no room for gives the same result as one that it kept.
func TestCompareBeyondWhatIsKept(t *testing.T) {
	huge := strings.Repeat("x", MaxTextBytes+1)
	before := []artifact.File{file("a", "one\n"), file("b", "\x00"), file("c", huge), file("d", "same"), file("e", huge)}
	after := []artifact.File{file("a", "two\n"), file("b", "text"), file("c", huge[1:]+"y"), file("d", "same"), file("e", huge)}
	compare := func(filler ...artifact.File) []File {
		changes, err := Compare(artifact.StreamOf(slices.Concat(filler, before)), artifact.StreamOf(slices.Concat(filler, after)))
		if err != nil {
			t.Fatal(err)
		}
		return changes
	}
	got := compare(file("filler", strings.Repeat("f", maxKeptBytes)))
	if !reflect.DeepEqual(got, compare()) || len(got) != 3 {
		t.Fatalf("got %+v", got)
	}
	if got[0].Additions != 1 || !got[1].Binary || !got[2].Binary || got[2].Old.ID != ID([]byte(huge)) || got[2].Old.Text != "" {
		t.Errorf("got %+v", got)
	}
}
