package gitfetch

import (
	"io"
	"testing"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/gitremote"
	"github.com/skillpkg/skillpkg/internal/gittest"
)

// BenchmarkFetchAndRead fetches a real repository and reads every skill's files.
func BenchmarkFetchAndRead(b *testing.B) {
	src := gittest.Corpus(b, "wshobson--agents")
	src.Git("repack", "-adbq")
	for name, url := range map[string]string{"file": src.URL(), "http": src.Serve(b, "").Remote} {
		b.Run(name+"/git-clone", func(b *testing.B) {
			for b.Loop() {
				src.Git("clone", "-q", "--depth=1", "--bare", url, b.TempDir())
			}
		})
		b.Run(name+"/fetch", func(b *testing.B) {
			for b.Loop() {
				r := Open(must(gitremote.Parse(url))(b), Options{Scratch: b.TempDir()})
				head := must(r.Fetch(b.Context(), must(r.Refs(b.Context()))(b).Head))(b)[0]
				tree := r.Git().Tree(head.Root)
				for _, s := range must(tree.Discover())(b).Skills {
					for _, file := range must(tree.Pack(s))(b).Files {
						read(b, file)
					}
				}
				_ = r.Close()
			}
		})
	}
}

func read(b *testing.B, file artifact.File) {
	content := must(file.Open())(b)
	defer func() { _ = content.Close() }()
	must(io.Copy(io.Discard, content))(b)
}
