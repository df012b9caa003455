//go:build unix

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	osuser "os/user"
	"path/filepath"
	"sync"
	"testing"

	"github.com/skillpkg/skillpkg/internal/gittest"
	"github.com/skillpkg/skillpkg/internal/testenv"
)

// startSSHD serves the present user on loopback. It returns an ssh
// configuration in which the host "work" logs in, and "stranger" has no key.
func startSSHD(t *testing.T) string {
	t.Helper()
	const sshd = "/usr/sbin/sshd" // it insists on a full path
	if _, err := os.Stat(sshd); err != nil {
		testenv.Missing(t, sshd)
	}
	if _, err := os.Stat("/run/sshd"); err != nil && os.Geteuid() == 0 {
		testenv.Missing(t, "the folder /run/sshd, when run as root")
	}
	dir := t.TempDir()
	write := func(name, text string) string {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		return filepath.Join(dir, name)
	}
	for _, key := range []string{"host", "user"} {
		check(t, exec.Command(testenv.Tool(t, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(dir, key)).Run())
	}
	config := write("sshd_config", fmt.Sprintf(
		"HostKey %[1]s/host\nAuthorizedKeysFile %[1]s/user.pub\nStrictModes no\nAuthenticationMethods publickey\nDisableForwarding yes\n", dir))

	// As under inetd, each connection gets its own sshd, so no port has to be guessed.
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			serving.Go(func() {
				defer conn.Close()
				if socket, err := conn.File(); err == nil {
					defer socket.Close()
					cmd := exec.CommandContext(t.Context(), sshd, "-i", "-f", config, "-E", filepath.Join(dir, "log"))
					cmd.Stdin, cmd.Stdout = socket, socket
					_ = cmd.Run() // the client's result is what counts
				}
			})
		}
	})
	t.Cleanup(func() {
		check(t, listener.Close())
		serving.Wait()
		if log, _ := os.ReadFile(filepath.Join(dir, "log")); t.Failed() {
			t.Logf("sshd said:\n%s", log)
		}
	})

	me, err := osuser.Current()
	check(t, err)
	hostKey, err := os.ReadFile(filepath.Join(dir, "host.pub"))
	check(t, err)
	return write("ssh_config", fmt.Sprintf(`Host work
  IdentityFile %s/user
Host *
  HostName 127.0.0.1
  Port %d
  User %s
  IdentityFile none
  IdentityAgent none
  HostKeyAlias test
  UserKnownHostsFile %s
`, dir, listener.Addr().(*net.TCPAddr).Port, me.Username, write("known_hosts", "test "+string(hostKey))))
}

func TestInstallOverSSH(t *testing.T) {
	t.Parallel()
	// ssh finds ~/.ssh/config through the password file, whatever $HOME says.
	config := []string{"[core] sshCommand", testenv.Tool(t, "ssh") + " -F " + startSSHD(t)}

	t.Run("scp-style", func(t *testing.T) {
		dir, u := newKit(t).Dir, newGitUser(t, config...)
		u.fails(1, "stranger:.*Permission denied", "install", "stranger:"+dir, "--all", "--allow-unsigned")
		u.run(0, "install", "work:"+dir+"@^1", "--skill", "memo", "--allow-unsigned")
		u.forget()
		u.run(0, "install", "--frozen")
		u.hasMemo("work:"+dir, "first")
	})
	t.Run("a real repository", func(t *testing.T) {
		const name = "obra--superpowers"
		repo, checkout, u := gittest.Corpus(t, name), t.TempDir(), newGitUser(t, config...)
		repo.Git("--work-tree", checkout, "checkout", newest[name].ref, "--", "skills")
		u.run(0, "install", "ssh://work"+repo.Dir, "--all", "--allow-unsigned")
		want := treeOf(t, filepath.Join(checkout, "skills"))
		u.hasExactly(want)
	})
}
