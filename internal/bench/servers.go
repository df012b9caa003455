package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/rig"
)

// compareServers has wrk read one skill from the registry, and from a docker-registry that it was pushed to.
func (b *bench) compareServers(ctx context.Context, dir string) (err error) {
	if _, missing := exec.LookPath("wrk"); missing != nil {
		fmt.Println("missing: wrk")
		return nil //nolint:nilerr // as for the peers, a missing tool is shown and is no failure
	}
	w := &workload{dir: dir, registry: newRegistry(b.bin, dir)}
	defer func() { err = errors.Join(err, w.registry.Stop()) }()
	if err := w.prepare(ctx); err != nil {
		return err
	}
	data, err := os.ReadFile(filepath.Join(w.template, lockfile.FileName))
	if err != nil {
		return err
	}
	lock, err := lockfile.Parse(data)
	if err != nil {
		return err
	}
	e, urls := lock.Entries[0], []string{w.registry.URL}
	if _, missing := exec.LookPath("docker-registry"); missing != nil {
		fmt.Println("missing: docker-registry")
	} else {
		docker := &rig.DockerRegistry{Data: filepath.Join(dir, "docker"), Cached: true}
		if err := docker.Start(); err != nil {
			return err
		}
		defer docker.Kill()
		push := exec.CommandContext(ctx, w.skillpkg, "push", "oci://"+docker.Host, e.Name)
		push.Dir, push.Env = w.template, rig.Env(dir)
		if out, err := push.CombinedOutput(); err != nil {
			return fmt.Errorf("skillpkg push: %w\n%s", err, out)
		}
		urls = append(urls, "http://"+docker.Host)
	}
	seconds := fmt.Sprintf("-d%.0fs", max(b.servers, time.Second).Seconds())
	fmt.Printf("%s, with wrk -t1 -c32 %s on the same cores\n\n", e.String(), seconds)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tskillpkg a second\tp99\tdocker-registry a second\tp99\tratio")
	for _, read := range [][2]string{{"manifest", "/manifests/" + e.Version.String()}, {"blob", "/blobs/" + string(e.Content)}} {
		fmt.Fprint(table, read[0])
		var rates []float64
		for _, url := range urls {
			rate, p99, err := wrk(ctx, seconds, url+"/v2/"+e.Name+read[1])
			if err != nil {
				return err
			}
			rates = append(rates, rate)
			fmt.Fprintf(table, "\t%.0f\t%s", rate, p99)
		}
		if len(rates) == 1 {
			fmt.Fprintln(table, "\tmissing\t\t")
		} else {
			fmt.Fprintf(table, "\t%.1f×\n", rates[0]/rates[1])
		}
	}
	return table.Flush()
}

func wrk(ctx context.Context, duration, url string) (rate float64, p99 string, err error) {
	out, err := exec.CommandContext(ctx, "wrk", "-t1", "-c32", duration, "--timeout", "30s", "--latency", "-H", "Accept: "+string(types.OCIManifestSchema1), url).CombinedOutput()
	figures := regexp.MustCompile(`(?s) 99% +(\S+).*Requests/sec: +(\S+)`).FindSubmatch(out)
	if err != nil || figures == nil || regexp.MustCompile(`Non-2xx|Socket errors`).Match(out) {
		return 0, "", errors.Join(fmt.Errorf("wrk %s did not end with only good answers:\n%s", url, out), err)
	}
	rate, err = strconv.ParseFloat(string(figures[2]), 64)
	return rate, string(figures[1]), err
}
