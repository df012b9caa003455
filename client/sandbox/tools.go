package sandbox

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// scratchBytes limits each folder that a command may fill unasked. They lie in
// memory, of which the kernel would otherwise give each a half.
const scratchBytes = 1 << 30

// canSize reports whether bwrap has --size. The 0.6 of long-term distributions lacks it.
var canSize = sync.OnceValue(func() bool {
	help, _ := exec.Command("bwrap", "--help").Output()
	return bytes.Contains(help, []byte("--size"))
})

// bubblewrap returns bwrap's arguments. It builds an empty root, so what is not
// mounted, the host's sockets included, does not exist. The PID namespace ends
// every process with the first.
func (v *view) bubblewrap(sized bool) []string {
	args := []string{"--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"}
	for _, path := range []string{"/tmp", "/dev/shm"} {
		if sized {
			args = append(args, "--size", strconv.Itoa(scratchBytes))
		}
		args = append(args, "--tmpfs", path)
	}
	if v.network {
		args = append(args, "--share-net")
	}
	bind := func(flag string, paths ...string) {
		for _, path := range paths {
			args = append(args, flag, path, path)
		}
	}
	var emptied []string
	empty := func(path string) { args, emptied = append(args, "--tmpfs", path), append(emptied, path) }
	bind("--ro-bind", v.system...)
	if home, err := os.UserHomeDir(); err == nil && exists(home) && withinAny(home, v.system) {
		empty(resolve(home))
	}
	if v.project != "/" && v.project != "/tmp" {
		empty(v.project) // it may lie in /usr, where it would show, or in /tmp, where writes would seem to work
	}
	bind("--ro-bind", slices.DeleteFunc(slices.Clone(v.system), func(path string) bool { return !withinAny(path, emptied) })...)
	var linked []string
	for _, link := range slices.Sorted(maps.Keys(v.links)) {
		if !withinAny(link, linked) {
			args, linked = append(args, "--symlink", v.links[link], link), append(linked, link)
		}
	}
	bind("--ro-bind", v.read...)
	bind("--bind", v.write...)
	bind("--ro-bind", v.frozen...)
	bind("--ro-bind", v.dir)
	for _, path := range v.hide {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			empty(path)
		} else {
			args = append(args, "--ro-bind", os.DevNull, path)
		}
	}
	for _, path := range append(emptied, "/proc", "/dev", "/") {
		args = append(args, "--remount-ro", path)
	}
	return append(args, "--chdir", v.dir)
}

// seatbelt returns sandbox-exec's arguments. In a profile the last matching
// rule wins. Paths go in as parameters, so that none can be read as a rule.
func (v *view) seatbelt(tmp string) (args []string) {
	var profile strings.Builder
	profile.WriteString(`(version 1)(deny default)
(allow process-fork process-exec sysctl-read file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom" "/dev/zero"))
(allow file-read* file-write-data (literal "/dev/null") (subpath "/dev/fd"))
`)
	if v.network {
		profile.WriteString(`(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent" "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration"))
`)
	}
	rule := func(action string, paths ...string) {
		for _, path := range paths {
			fmt.Fprintf(&profile, "(%s (subpath (param \"P%d\")))\n", action, len(args))
			args = append(args, "-D", fmt.Sprintf("P%d=%s", len(args), path))
		}
	}
	rule("allow file-read* file-map-executable", slices.Concat(resolveAll(v.system), v.read, []string{v.dir})...)
	rule("allow file-read* file-write*", append([]string{tmp}, v.write...)...)
	rule("deny file-write*", v.frozen...)
	rule("deny file-read*", v.hide...)
	return append(args, "-p", profile.String())
}
