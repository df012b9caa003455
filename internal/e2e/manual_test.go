package e2e

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/internal/rig"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// A helpPage is the subcommands and flags that a command's --help lists.
type helpPage struct{ commands, flags []string }

// helpReader asks the real programs what they take, once for each command.
type helpReader struct {
	t     *testing.T
	pages map[string]helpPage
}

var (
	flagLine    = regexp.MustCompile(`^ +(?:(-\w), )?(--[\w-]+)`)
	commandLine = regexp.MustCompile(`^  ([a-z][a-z-]*) `)
	// A call starts a line, a prompt, a substitution or a part of a list, and ends where the shell takes over.
	programCall = regexp.MustCompile(`(?m)(?:^\s*|^\$ |\$\(|[;&|] |^(?:\w+=\S+ )+)(skillpkg(?:-registry)? [^\n;&|<>)]*)`)
	notSyntax   = regexp.MustCompile(`'[^'\n]*'|"[^"$\n]*"|(?m: #.*$)`)
	flagWord    = regexp.MustCompile(`^--?[a-z][a-z-]*`)
)

func (h helpReader) help(command []string) helpPage {
	key := strings.Join(command, " ")
	if p, ok := h.pages[key]; ok {
		return p
	}
	cmd := exec.Command(filepath.Join(binaries(h.t), command[0]), slices.Concat(command[1:], []string{"--help"})...)
	cmd.Env = rig.Env(h.t.TempDir())
	out, err := cmd.Output()
	check(h.t, err)
	_, lists, _ := strings.Cut(string(out), "Usage:\n")
	var p helpPage
	for section := range strings.SplitSeq(lists, "\n\n") {
		title, body, _ := strings.Cut(section, "\n")
		if !strings.HasSuffix(title, ":") || title == "Examples:" || title == "Aliases:" {
			continue
		}
		for line := range strings.Lines(body) {
			if m := flagLine.FindStringSubmatch(line); m != nil {
				p.flags = append(p.flags, m[1:]...)
			} else if m := commandLine.FindStringSubmatch(line); m != nil {
				p.commands = append(p.commands, m[1])
			}
		}
	}
	h.pages[key] = p
	return p
}

// check returns what is wrong with the calls of either program in some code, and how many there are.
func (h helpReader) check(code string) (calls int, err error) {
	code = notSyntax.ReplaceAllString(strings.ReplaceAll(code, "\\\n", " "), " TEXT")
	for _, m := range programCall.FindAllStringSubmatch(code, -1) {
		calls++
		words := strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(m[1]))
		n := 1
		for n < len(words) && slices.Contains(h.help(words[:n]).commands, words[n]) {
			n++
		}
		p := h.help(words[:n])
		for i, word := range words[n:] {
			flag := flagWord.FindString(word)
			placeholder := word == strings.ToUpper(word) || word == "command" || word == "flags"
			if flag != "" && !slices.Contains(p.flags, flag) || flag == "" && i == 0 && len(p.commands) > 0 && !placeholder {
				err = errors.Join(err, fmt.Errorf("`%s` takes no %s", strings.Join(words[:n], " "), word))
			}
		}
	}
	return calls, err
}

func TestManualNamesRealCommandsAndFlags(t *testing.T) {
	t.Parallel()
	h := helpReader{t, map[string]helpPage{}}
	for _, wrong := range []string{
		"skillpkg instal", "$ skillpkg repo ad URL", "id=$(skillpkg run x --detached)", "skillpkg list [-x]",
		"A=b skillpkg-registry serve \\\n  --port=1", "cd x && skillpkg search 'a|b' --frozen",
	} {
		if _, err := h.check(wrong); err == nil {
			t.Errorf("%q passed", wrong)
		}
	}
	total := 0
	for _, p := range manual(t) {
		code := p.spans
		for _, b := range p.blocks {
			if b.language == "sh" || b.language == "console" {
				code = append(code, b.text)
			}
		}
		for _, text := range code {
			calls, err := h.check(text)
			if total += calls; err != nil {
				t.Errorf("%s: %v", p.path, err)
			}
		}
	}
	if total < 100 {
		t.Errorf("found only %d commands in the manual", total)
	}
}

// unabridged puts whole values where the manual cuts them short.
var unabridged = strings.NewReplacer(
	"MFkwEwYHKoZIzj0CAQ…", "MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEph1b1fd7x8T0vQf3nDJ5TnhNHvYNZqso5TYnmkPWKwt6vWOAo3dxokSTfKZ4oiO5mjX2FBaSXiUyEHBAMmuWrg==",
	"ssh-ed25519 AAAA…", "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIP59IwBZaiTNouBWBH3nWFDbsLEw9HHWqT3O2gmIdB3m",
	"mDMEZ…", "mDMEazj/YRYJKwYBBAHaRw8BAQdAI5eV+Yv2UK3yo+LYTlFYVPubgF75Ynwa8NGGrkfDCRy0DWFAZXhhbXBsZS5jb22IkAQTFggAOBYhBBHMVoJOqWdlGJQnOgPRYuPR7fe6BQJrOP9hAhsDBQsJCAcCBhUKCQgLAgQWAgMBAh4BAheAAAoJEAPRYuPR7fe6AZ0A/2aDmrIv9YrDDKZXH6867xhAyPoVRbq83m7ohGIbirP3AQCPfI7xzKBUIAciTmX0NOXHTpOc5mbxl7nrUqwXFZu5Dw==",
	"sha256:…", "sha256:"+strings.Repeat("0", 64),
	"9d2f1ae…", strings.Repeat("9", 40),
)

func TestManualsTOMLParses(t *testing.T) {
	t.Parallel()
	total := 0
	for _, p := range manual(t) {
		for _, b := range p.blocks {
			if b.language != "toml" {
				continue
			}
			total++
			data := []byte(unabridged.Replace(b.text))
			var err error
			switch {
			case strings.Contains(b.text, "[[skill]]"):
				_, err = lockfile.Parse(data)
			case strings.HasPrefix(b.text, "# skill.toml"):
				_, err = skill.ParseConfig(data)
			default:
				_, err = manifest.Parse(data)
			}
			if err != nil {
				t.Errorf("%s: %v\n%s", p.path, err, b.text)
			}
		}
	}
	if total < 3 {
		t.Errorf("found only %d TOML examples in the manual", total)
	}
}

func TestFormatsPageHasEveryKey(t *testing.T) {
	t.Parallel()
	p := readPage(t, "../../docs/formats.md")
	var examples string
	for _, b := range p.blocks {
		examples += b.text
	}
	for _, table := range []reflect.Type{
		reflect.TypeFor[manifest.Manifest](), reflect.TypeFor[manifest.Registry](), reflect.TypeFor[manifest.Dependency](),
		reflect.TypeFor[manifest.Rule](), reflect.TypeFor[manifest.Profile](), reflect.TypeFor[lockfile.Entry](),
		reflect.TypeFor[skill.Config](), reflect.TypeFor[skill.Run](), reflect.TypeFor[skill.Permissions](),
	} {
		for field := range table.Fields() {
			key := field.Tag.Get("toml")
			if key != "" && !slices.Contains(p.spans, key) && !regexp.MustCompile(`(?m)^(`+key+` =|\[`+key+`[].])`).MatchString(examples) {
				t.Errorf("%s lacks the key %q of %s", p.path, key, table)
			}
		}
	}
}
