// Command demo shows skillpkg's main job with the binaries in bin/, or serves
// the sample skills. It is behind `make demo` and `make serve`.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/skillpkg/skillpkg/internal/rig"
)

func main() {
	listen := flag.String("serve", "", "serve the samples on this `address` until interrupted")
	flag.Parse()
	if err := run(*listen); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(listen string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	root, err := rig.Checkout()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "skillpkg-demo-")
	if err != nil {
		return err
	}
	d := &demo{ctx: ctx, dir: dir, project: filepath.Join(dir, "project")}
	d.registry = &rig.Registry{Bin: filepath.Join(root, "bin"), Data: filepath.Join(dir, "registry"), Listen: cmp.Or(listen, "127.0.0.1:0")}
	defer func() { err = errors.Join(err, d.registry.Stop(), os.RemoveAll(dir)) }()

	d.check(os.Mkdir(d.project, 0o755))
	d.publish()
	if listen != "" {
		d.serve()
	} else {
		d.install()
		d.vendor()
		d.tamper()
	}
	return d.err
}
