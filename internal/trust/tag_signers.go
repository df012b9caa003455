package trust

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

// ParseAllowedSigners reads the file that git's gpg.ssh.allowedSignersFile
// names. A TagKey carries no conditions, so a line that sets one is skipped,
// with the reason. A line that is not in the format is an error.
func ParseAllowedSigners(text string) (keys []*TagKey, skipped []error, err error) {
	seen := map[string]bool{}
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		// After the principals, a line has the form of one in authorized_keys.
		public, _, options, _, err := ssh.ParseAuthorizedKey([]byte(afterPrincipals(line)))
		if err != nil {
			return nil, nil, fmt.Errorf("line %d: want a principal, any options, and an SSH public key", i+1)
		}
		key, err := newSSHKey(public)
		for _, option := range options {
			if err == nil {
				err = checkSignerOption(option)
			}
		}
		if err != nil {
			skipped = append(skipped, fmt.Errorf("line %d: %w", i+1, err))
		} else if !seen[key.signer] {
			keys, seen[key.signer] = append(keys, key), true
		}
	}
	return keys, skipped, nil
}

func afterPrincipals(line string) string {
	quoted := false
	for i, c := range line {
		if c == '"' {
			quoted = !quoted
		} else if !quoted && (c == ' ' || c == '\t') {
			return line[i:]
		}
	}
	return ""
}

// checkSignerOption says why a key cannot be trusted without this option.
func checkSignerOption(option string) error {
	name, value, _ := strings.Cut(option, "=")
	value = strings.Trim(value, `"`)
	switch name = strings.ToLower(name); name {
	case "cert-authority":
		return errors.New("it is a certificate authority, and rules name single keys")
	case "namespaces":
		if !listAllowsGit(strings.Split(value, ",")) {
			return fmt.Errorf("its namespaces, %.100q, leave out git", value)
		}
		return nil
	case "valid-after", "valid-before":
		at, err := parseSignerTime(value)
		switch past := at.Before(time.Now()); {
		case err != nil:
			return fmt.Errorf("%s=%.40q is not a time", name, value)
		case name == "valid-after" && past:
			return nil
		case name == "valid-after":
			return fmt.Errorf("it is not valid until %s", at.Format(time.DateOnly))
		case past:
			return fmt.Errorf("its validity ended on %s", at.Format(time.DateOnly))
		}
		return fmt.Errorf("its validity ends on %s, and a rule would trust it for longer", at.Format(time.DateOnly))
	}
	return fmt.Errorf("it has the unknown option %.40q", name)
}

// listAllowsGit applies an OpenSSH pattern list, where only * and ? are special and a ! vetoes.
func listAllowsGit(patterns []string) bool {
	matches := func(pattern string) bool {
		ok, _ := path.Match(pattern, "git")
		return ok && !strings.ContainsAny(pattern, `[\`)
	}
	return slices.ContainsFunc(patterns, matches) &&
		!slices.ContainsFunc(patterns, func(p string) bool { return strings.HasPrefix(p, "!") && matches(p[1:]) })
}

// parseSignerTime reads YYYYMMDD[HHMM[SS]][Z].
func parseSignerTime(value string) (time.Time, error) {
	zone := time.Local
	if digits, ok := strings.CutSuffix(strings.ToUpper(value), "Z"); ok {
		value, zone = digits, time.UTC
	}
	layout := "20060102150405"
	if len(value) == 8 || len(value) == 12 {
		layout = layout[:len(value)]
	}
	return time.ParseInLocation(layout, value, zone)
}
