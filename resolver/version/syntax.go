package version

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Masterminds parses and orders the versions, but its constraints differ from
// npm's on prereleases, wildcards and "~0.0.0", and do not show their bounds.
// So this file reduces npm's grammar to intervals.

func parseIntervals(s string) ([]interval, error) {
	if strings.TrimSpace(s) == "" {
		return nil, nil
	}
	if strings.Contains(s, ",") {
		return nil, errors.New("join comparisons with a space, not a comma")
	}
	var intervals []interval
	star := false
	for alternative := range strings.SplitSeq(s, "||") {
		in, err := parseInterval(strings.Fields(alternative))
		if err != nil {
			return nil, err
		}
		star = star || in.low.IsZero() && in.high.IsZero()
		intervals = append(intervals, in)
	}
	if star { // npm lets "*" swallow the other alternatives, with their prereleases
		return []interval{{}}, nil
	}
	return intervals, nil
}

func parseInterval(words []string) (interval, error) {
	hyphen := len(words) == 3 && words[1] == "-"
	if hyphen {
		words = []string{">=", words[0], "<=", words[2]}
	}
	var in interval
	for i := 0; i < len(words); i++ {
		op := operator(words[i])
		operand := words[i][len(op):]
		if operand == "" && i+1 < len(words) {
			i++
			operand = words[i]
		}
		shorthand := op == "^" || op == "~" || op == "~>"
		if shorthand {
			operand = strings.TrimPrefix(operand, "=")
		}
		p, ok := parsePartial(operand)
		if !ok || p.gap && !shorthand && !hyphen {
			return in, fmt.Errorf("cannot read %q; write a form such as ^1.2, 1.2.3 or >=1 <3", op+operand)
		}
		in.narrow(op, p)
	}
	return in, nil
}

func operator(word string) string {
	for _, op := range [...]string{">=", "<=", "~>", ">", "<", "=", "~", "^"} {
		if strings.HasPrefix(word, op) {
			return op
		}
	}
	return ""
}

// A partial is a version whose last numbers may be absent or wildcards.
type partial struct {
	numbers [3]uint64
	given   int
	gap     bool    // a number follows a wildcard, as in 1.x.3, and is ignored
	first   Version // with zeros for the absent numbers
}

func parsePartial(s string) (p partial, ok bool) {
	core, suffix := splitCore(strings.TrimPrefix(s, "v"))
	parts := strings.Split(core, ".")
	if len(parts) > 3 || len(parts) < 3 && strings.HasPrefix(suffix, "-") {
		return p, false
	}
	for i, part := range parts {
		if part == "x" || part == "X" || part == "*" {
			continue
		}
		n, err := strconv.ParseUint(part, 10, 53) // npm's limit; adding one cannot overflow
		if err != nil || len(part) > 1 && part[0] == '0' {
			return p, false
		}
		if p.gap = p.given != i; p.gap {
			continue
		}
		p.numbers[i] = n
		p.given++
	}
	if _, err := Parse("0.0.0" + suffix); err != nil {
		return p, false
	}
	pre, _, _ := strings.Cut(suffix, "+")
	if p.given < 3 {
		pre = ""
	}
	var err error
	p.first, err = Parse(join(p.numbers) + pre)
	return p, err == nil
}

func join(n [3]uint64) string { return fmt.Sprintf("%d.%d.%d", n[0], n[1], n[2]) }

// next is the first release that does not share p's first keep numbers.
func (p partial) next(keep int) string {
	var n [3]uint64
	copy(n[:], p.numbers[:keep])
	n[keep-1]++
	return join(n)
}

// narrow applies one comparator.
func (in *interval) narrow(op string, p partial) {
	if p.first.IsPrerelease() {
		in.named = append(in.named, p.first)
	}
	whole := p.given == 3
	switch {
	case op == "<" && whole:
		in.below(p.first, true)
	case op == "<", op == ">" && p.given == 0:
		in.before(p.first.String())
	case p.given == 0:
	case op == ">" && whole:
		in.above(p.first, true)
	case op == ">":
		in.above(MustParse(p.next(p.given)), false)
	case op == ">=":
		in.above(p.first, false)
	case op == "^":
		keep := 1
		for keep < p.given && p.numbers[keep-1] == 0 {
			keep++
		}
		in.above(p.first, false)
		in.before(p.next(keep))
	case op == "~", op == "~>":
		in.above(p.first, false)
		in.before(p.next(min(p.given, 2)))
	case op == "<=" && whole:
		in.below(p.first, false)
	case op == "<=":
		in.before(p.next(p.given))
	case whole:
		in.low, in.lowOpen = tighter(in.low, in.lowOpen, p.first, false, 1)
		in.below(p.first, false)
	default:
		in.above(p.first, false)
		in.before(p.next(p.given))
	}
}

func (in *interval) above(v Version, open bool) {
	if open || v.String() != "0.0.0" { // npm reads ">=0.0.0" as "*"
		in.low, in.lowOpen = tighter(in.low, in.lowOpen, v, open, 1)
	}
}

func (in *interval) below(v Version, open bool) {
	in.high, in.highOpen = tighter(in.high, in.highOpen, v, open, -1)
}

// before ends the interval ahead of a release and all its prereleases.
func (in *interval) before(release string) { in.below(MustParse(release+"-0"), true) }

// tighter picks the stricter of two bounds; inward is 1 for lower bounds and
// -1 for upper ones.
func tighter(old Version, oldOpen bool, v Version, open bool, inward int) (Version, bool) {
	if c := v.Compare(old); old.IsZero() || c == inward || c == 0 && open {
		return v, open
	}
	return old, oldOpen
}
