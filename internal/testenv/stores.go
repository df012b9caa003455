package testenv

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// S3Env gives a client the test server's keys, and keeps it from looking for any others.
var S3Env = []string{
	"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test-secret", "AWS_EC2_METADATA_DISABLED=true",
	"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull, "AWS_PROFILE=", "AWS_SESSION_TOKEN=",
}

var postgres, seaweed server

// SharedStores reports whether tests should put their registries on PostgreSQL and S3.
func SharedStores() bool { return os.Getenv("SKILLPKG_TEST_STORES") == "shared" }

// Postgres returns the URL of a new, empty database on a throwaway server.
func Postgres(t testing.TB) string {
	t.Helper()
	initdb := "initdb"
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); debian != nil {
		initdb = debian[len(debian)-1]
	}
	bin := filepath.Dir(Tool(t, initdb))
	client := func(program, port string, args ...string) error {
		out, err := exec.Command(filepath.Join(bin, program), append([]string{"-h", "127.0.0.1", "-p", port, "-U", "test"}, args...)...).CombinedOutput()
		if err != nil {
			return fmt.Errorf("%s: %w: %s", program, err, out)
		}
		return nil
	}
	postgres.once.Do(func() {
		port := freePorts(t, 1)[0]
		var user []string
		if os.Geteuid() == 0 { // which PostgreSQL refuses to be
			user = []string{Tool(t, "setpriv"), "--reuid=65534", "--regid=65534", "--clear-groups"}
		}
		postgres.start(port, user, "QUIT", `"$1/initdb" -D db -U test -A trust -E UTF8 --no-locale --no-sync &&
			exec "$1/postgres" -D db -h 127.0.0.1 -p "$2" -k "" -F -N 400`, []string{bin, port},
			func() error { return client("pg_isready", port) })
	})
	port, name := postgres.port(t), "t"+strings.ToLower(rand.Text())
	if err := client("createdb", port, name); err != nil {
		t.Fatal(err)
	}
	return "postgres://test@127.0.0.1:" + port + "/" + name + "?sslmode=disable"
}

// S3 returns the URL of a new, empty part of a bucket on a throwaway SeaweedFS.
// It sets S3Env in this process; give it to any other.
func S3(t testing.TB) string {
	t.Helper()
	weed := Tool(t, "weed")
	seaweed.once.Do(func() {
		for _, pair := range S3Env {
			name, value, _ := strings.Cut(pair, "=")
			_ = os.Setenv(name, value) // the names are valid
		}
		args := []string{weed, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
			"-master.volumeSizeLimitMB=256", "-volume.max=32", "-volume.minFreeSpace=0", "-master.electionTimeout=1s",
			"-s3", "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"}
		ports := freePorts(t, 8)
		for i, part := range []string{"s3", "filer", "master", "volume"} {
			args = append(args, "-"+part+".port="+ports[i], "-"+part+".port.grpc="+ports[4+i])
		}
		seaweed.start(ports[0], nil, "KILL", `exec "$@"`, args, func() error {
			// A file makes the bucket, and shows that a volume takes writes.
			status, err := put("http://127.0.0.1:" + ports[1] + "/buckets/skills/ready")
			if err != nil || status != http.StatusCreated {
				return fmt.Errorf("the filer: status %d: %w", status, err)
			}
			_, err = put("http://127.0.0.1:" + ports[0] + "/skills/ready") // any answer will do
			return err
		})
	})
	return "s3://skills?region=us-east-1&use_path_style=true&endpoint=http://127.0.0.1:" + seaweed.port(t) + "&prefix=" + rand.Text() + "/"
}

func put(url string) (status int, err error) {
	req, err := http.NewRequest(http.MethodPut, url, strings.NewReader("ready"))
	if err != nil {
		return 0, err
	}
	res, err := (&http.Client{Timeout: 20 * time.Second}).Do(req)
	if err != nil {
		return 0, err
	}
	return res.StatusCode, res.Body.Close()
}

// A server runs in a temporary folder until the test binary ends, however it does.
type server struct {
	once     sync.Once
	listens  string
	err      error
	lifeline io.WriteCloser // kept, so that only the end of this process closes it
}

func (s *server) start(port string, user []string, signal, script string, args []string, ready func() error) {
	log, err := os.CreateTemp("", "skillpkg-server-*.log")
	if s.err = err; err != nil {
		return
	}
	defer os.Remove(log.Name())
	defer log.Close()
	command := slices.Concat(user, []string{"sh", "-c", `trap : INT TERM HUP; dir=$(mktemp -d) && cd "$dir" || exit
		(` + script + `) </dev/null &
		read -r _; kill -` + signal + ` $!; wait; cd /; rm -rf "$dir"`, "sh"}, args)
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = "/", append([]string{"PATH=" + os.Getenv("PATH")}, S3Env...), log, log
	if s.lifeline, s.err = cmd.StdinPipe(); s.err != nil {
		return
	}
	if s.err = cmd.Start(); s.err != nil {
		return
	}
	for deadline := time.Now().Add(90 * time.Second); ; time.Sleep(200 * time.Millisecond) {
		if err := ready(); err == nil {
			s.listens = port
			return
		} else if time.Now().After(deadline) {
			said, _ := os.ReadFile(log.Name())
			s.err = fmt.Errorf("%w\n%s", err, said[max(0, len(said)-4000):])
			return
		}
	}
}

func (s *server) port(t testing.TB) string {
	t.Helper()
	if s.listens == "" {
		t.Fatalf("the server did not start: %v", s.err)
	}
	return s.listens
}

func freePorts(t testing.TB, n int) (ports []string) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		ports = append(ports, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}
