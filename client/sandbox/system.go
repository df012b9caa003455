package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// systemPaths hold programs and what they need to start. /etc, /opt and the
// home folder also hold secrets, so only known parts of them are named.
const systemPaths = `/usr /bin /sbin /lib /lib32 /lib64 /nix/store
	/etc/alternatives /etc/ld.so.cache /etc/localtime /etc/passwd /etc/group /etc/fonts /etc/ssl/openssl.cnf
	/opt/conda /opt/hostedtoolcache /home/linuxbrew/.linuxbrew
	~/.pyenv ~/.rbenv ~/.nvm/versions ~/.bun/bin ~/.deno/bin
	~/.local/share/uv/python ~/.local/share/mise/installs ~/.local/share/fnm/node-versions`

const darwinPaths = ` /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes /Library/Apple /Library/Frameworks
	/Library/Developer/CommandLineTools /Applications/Xcode.app /private/var/db/timezone /private/var/db/dyld /private/var/select
	/opt/homebrew/bin /opt/homebrew/lib /opt/homebrew/opt /opt/homebrew/Cellar`

const networkPaths = ` /etc/resolv.conf /etc/hosts /etc/nsswitch.conf /etc/services /etc/ssl/certs /etc/ssl/cert.pem
	/etc/ca-certificates /etc/pki/ca-trust /etc/pki/tls/certs /etc/pki/tls/cert.pem`

// system returns the paths outside the project that every command may read.
func system(network bool) (paths []string) {
	names := systemPaths
	if runtime.GOOS == "darwin" {
		names += darwinPaths
	}
	if network {
		names += networkPaths
	}
	home, _ := os.UserHomeDir()
	for path := range strings.FieldsSeq(names) {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			path = filepath.Join(home, rest)
		}
		if filepath.IsAbs(path) && exists(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// searchPath is the part of the user's PATH that the sandbox shows.
func (v *view) searchPath() (dirs []string) {
	for _, dir := range append(filepath.SplitList(os.Getenv("PATH")), "/usr/bin", "/bin") {
		if !withinAny(dir, v.system) {
			dir = resolve(dir)
		}
		if withinAny(dir, v.system) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (v *view) lookPath(name string, search []string) (string, error) {
	if filepath.IsAbs(name) {
		return exec.LookPath(name)
	} else if strings.Contains(name, "/") {
		return exec.LookPath(filepath.Join(v.dir, name))
	}
	for _, dir := range search {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	outside, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%s is not installed", name)
	} else if target := resolve(outside); withinAny(target, v.system) {
		return target, nil
	}
	return "", fmt.Errorf("%s is in a folder that the sandbox does not show", outside)
}
