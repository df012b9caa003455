package lint

import (
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/finding"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/text"
)

// A reference is a path that the body of SKILL.md names.
type reference struct {
	target string
	line   int  // from 0
	link   bool // a Markdown link, rather than a path in a command or a sentence
	fenced bool
}

// references scans lines itself, as the Markdown library would slow the start of every command.
func references(lines []string) (all []reference) {
	fence, inComment := "", false
	for n, line := range lines {
		bare := strings.TrimLeft(line, " \t>")
		switch {
		case fence != "":
			if strings.HasPrefix(bare, fence) && strings.Trim(bare, fence[:1]+" \t") == "" {
				fence = ""
			}
		case inComment || strings.HasPrefix(bare, "<!--"):
			inComment = !strings.Contains(line, "-->")
			continue
		case strings.HasPrefix(bare, "~~~"), strings.HasPrefix(bare, "```") && !strings.Contains(strings.TrimLeft(bare, "`"), "`"):
			fence = bare[:len(bare)-len(strings.TrimLeft(bare, bare[:1]))]
		default:
			for _, target := range linksIn(bare) {
				all = append(all, reference{target: target, line: n, link: true})
			}
		}
		if strings.Contains(line, "e.g.") || strings.Contains(line, "`[") || !strings.Contains(line, "scripts/") && !strings.Contains(line, "references/") && !strings.Contains(line, "assets/") {
			continue
		}
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t`\"'(),;|，。、：；（）", r) }) {
			for _, own := range []string{"./", "{baseDir}/", "${CLAUDE_SKILL_DIR}/"} {
				word = strings.TrimPrefix(word, own)
			}
			word, _, _ = strings.Cut(strings.TrimRight(word, ".:*"), "#")
			if top, _, _ := strings.Cut(word, "/"); isOneOf(top, "scripts references assets") && path.Ext(word) != "" && !isPattern(word) {
				all = append(all, reference{target: word, line: n, fenced: fence != ""})
			}
		}
	}
	return all
}

func isPattern(s string) bool {
	return strings.ContainsAny(s, "*<>{}[]$…:") || strings.Contains(s, "...")
}

// linksIn returns the targets of a line's Markdown links, outside its code spans.
func linksIn(line string) (targets []string) {
	first := func(s string) string {
		if s = strings.TrimSpace(s); strings.HasPrefix(s, "<") && strings.Contains(s, ".") {
			s, _, _ = strings.Cut(s[1:], ">")
			return s
		}
		s, _, _ = strings.Cut(s, " ")
		return s
	}
	if label, rest, ok := strings.Cut(line, "]: "); ok && strings.HasPrefix(label, "[") && !strings.ContainsAny(label, "]^") && !strings.Contains(strings.TrimSpace(rest), " ") {
		return []string{first(rest)}
	}
	inCode, start, depth := false, -1, 0
	for i := range len(line) {
		switch c := line[i]; {
		case c == '`' && (i == 0 || line[i-1] != '`'):
			inCode = !inCode
		case inCode:
		case c == '(' && start >= 0:
			depth++
		case c == '(' && i > 0 && line[i-1] == ']':
			start = i + 1
		case c == ')' && depth > 0:
			depth--
		case c == ')' && start >= 0:
			targets, start = append(targets, first(line[start:i])), -1
		}
	}
	return targets
}

func (s *subject) checkLinks() {
	seen := map[string]bool{}
	lines := strings.Split(s.doc.Body, "\n")
	for _, r := range references(lines) {
		target, _, _ := strings.Cut(r.target, "#")
		target, _, _ = strings.Cut(target, "?")
		if plain, err := url.PathUnescape(target); err == nil {
			target = plain
		}
		// A word such as (url) is a placeholder, and /docs is a page of some site.
		isHome := strings.HasPrefix(target, "/home/") || strings.HasPrefix(target, "/Users/") || strings.HasPrefix(target, "~/")
		if isPattern(target) || !strings.ContainsAny(target, "./") || target[0] == '/' && !isHome || strings.HasPrefix(target, "www.") {
			continue
		}
		if target = path.Clean(target); seen[target] || s.holds(target) {
			continue
		}
		where := s.at(s.doc.BodyLine + r.line)
		top, _, _ := strings.Cut(target, "/")
		switch {
		case isHome || top == "..":
			where.checkOutside(target)
		case r.link && path.Ext(target) == "" && !s.holds(top):
			continue // a page of some wiki
		case r.link:
			where.missing(finding.Error, "broken-link", target)
		case s.isAboutAnother(lines[max(0, r.line-2):min(len(lines), r.line+2)], target):
			continue
		case s.holds(top) || !r.fenced && top != "assets":
			where.missing(finding.Warning, "missing-file", target)
		default:
			continue // most likely a file of the user's project
		}
		seen[target] = true
	}
}

// isAboutAnother reports whether the lines around a path name another skill that has that file.
func (s *subject) isAboutAnother(lines []string, target string) bool {
	const maxLine = 2000 // a line of many paths must not be read again for each
	for _, line := range lines {
		for word := range strings.FieldsFuncSeq(line[:min(len(line), maxLine)], func(r rune) bool { return strings.ContainsRune(" `'\"*()[],.:/", r) }) {
			if other := s.byName[word]; other != nil && other != s.Skill && s.exists(path.Join(other.Path, target)) {
				return true
			}
		}
	}
	return false
}

// holds reports whether the packed skill has this file or folder.
func (s *subject) holds(name string) bool {
	if _, ok := s.files[name]; ok || name == "." {
		return true
	}
	if !s.exists(path.Join(s.Path, name)) {
		return false
	}
	for file := range s.files {
		if strings.HasPrefix(file, name+"/") {
			return true
		}
	}
	return false
}

func (l *linter) exists(name string) bool {
	base := path.Base(name)
	return !strings.HasPrefix(name, "../") && slices.ContainsFunc(l.list(path.Dir(name)), func(e index.Entry) bool { return e.Name == base })
}

func (p place) missing(level finding.Level, rule, target string) {
	if p.exists(path.Join(p.Path, target)) {
		p.report(level, rule, "make it a plain file that exclude in skill.toml does not match", "%.200s is left out of the package", target)
		return
	}
	mend := "add the file, or correct the path"
	for file := range p.files {
		if guess := "did you mean " + file + "?"; strings.EqualFold(path.Base(file), path.Base(strings.ReplaceAll(target, `\`, "/"))) && (mend[0] == 'a' || guess < mend) {
			mend = guess
		}
	}
	p.report(level, rule, mend, "%.200s is not in the skill", target)
}

// checkOutside allows a link into a sibling that is installed with the skill.
func (p place) checkOutside(target string) {
	folder, _, _ := strings.Cut(strings.TrimPrefix(target, "../"), "/")
	beside := path.Join(path.Dir(p.Path), folder)
	isBeside := strings.HasPrefix(target, "../") && folder != ".." && p.Path != "."
	var sibling *index.Skill
	if isBeside {
		if sibling = p.byPath[beside]; sibling == nil {
			sibling = p.sibling(folder)
		}
	}
	switch rest := strings.TrimPrefix(target, "../"+folder); {
	case sibling == nil && isBeside && p.docIn(beside) != "": // a faulty skill, with findings of its own
	case sibling == nil:
		p.fail("outside-link", "copy the file into the skill, or link to a URL", "%.200s is outside the skill, and will not be installed with it", target)
	case rest != "" && !p.exists(path.Join(sibling.Path, rest)):
		p.fail("broken-link", "add the file, or correct the path", "%.200s is not in the skill %s", target, sibling.Name)
	case sibling.Name != p.Name && p.Config.Dependencies != nil && !slices.Contains(declared(p.Skill), sibling.Name):
		p.fail("outside-link", "add "+sibling.Name+" under [dependencies] in skill.toml", "%.200s is in %s, which is no dependency", target, sibling.Name)
	}
}

// declared returns the bare names of a skill's dependencies.
func declared(s *index.Skill) (names []string) {
	for key := range s.Config.Dependencies {
		_, name := skill.Split(key)
		names = append(names, name)
	}
	return names
}

func (s *subject) checkRun() {
	if s.Config.Run == nil {
		return
	}
	where := s.setting("command")
	for i, arg := range s.Config.Run.Command {
		isProgram := i == 0 && strings.Contains(arg, "/") && !path.IsAbs(arg)
		if !isProgram && (i == 0 || !text.IsScript(arg) || strings.ContainsAny(arg, " =") || isPattern(arg)) {
			continue
		}
		name := path.Clean(arg)
		switch f, ok := s.files[name]; {
		case path.IsAbs(name) || strings.HasPrefix(name, "../"):
			where.fail("run", "move the script into the skill", "%.200s is outside the skill", arg)
		case !ok:
			where.missing(finding.Error, "run", name)
		case isProgram && !f.Executable:
			place{s, name, 1}.fail("run", "chmod +x it, or put its interpreter first in the command", "[run] starts this file, which is not executable")
			s.fixable(fix{apply: makeExecutable})
		}
	}
}

func makeExecutable(file string) error {
	info, err := os.Stat(file)
	if err != nil {
		return err
	}
	return os.Chmod(file, info.Mode()|info.Mode()&0o444>>2)
}
