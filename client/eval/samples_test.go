package eval

import (
	"path/filepath"
	"testing"

	"github.com/skillpkg/skillpkg/internal/testenv"
)

func TestRunnableSamplesPass(t *testing.T) {
	testenv.Tool(t, "python3")
	testenv.Tool(t, "bwrap")
	for _, dir := range []string{"text/2/reading-time", "finance/4/skills/loan-payment"} {
		skills, err := Load(t.Context(), filepath.Join("../../testdata/samples", dir))
		if err != nil {
			t.Fatal(err)
		}
		r, err := skills[0].Run(t.Context(), Options{Results: t.TempDir()})
		if err != nil || r.Err() != nil || len(r.Examples) < 2 {
			t.Errorf("%s: got %s, %v", dir, show(r), err)
		}
	}
}
