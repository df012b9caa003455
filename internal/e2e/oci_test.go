package e2e

import (
	"io/fs"
	"os"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/ocitest"
)

func (s *script) oci(args []string) {
	switch verb := args[0]; {
	case verb == "start":
		s.docker = ocitest.Start(s.t, len(args) > 1 && args[1] == "private")
		s.Setenv("OCI", s.docker.Host)
		s.Setenv("OCI_DATA", s.docker.Data)
	case (verb == "push" || verb == "push-toolhive") && len(args) >= 5:
		config := artifact.Config{Name: args[4]}
		if len(args) > 5 {
			config.Version = args[5]
		}
		files := map[string]string{}
		s.Check(fs.WalkDir(os.DirFS(s.MkAbs(args[1])), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files[path] = s.ReadFile(args[1] + "/" + path)
			}
			return err
		}))
		push := s.docker.Push
		if verb == "push-toolhive" {
			push = s.docker.PushToolHive
		}
		s.Setenv("DIGEST", string(artifact.DigestOf(push(args[2], args[3], config, files))))
	default:
		s.Fatalf("usage: oci start [private] | oci push[-toolhive] DIR REPOSITORY TAG NAME [VERSION]")
	}
}
