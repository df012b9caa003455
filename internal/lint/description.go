package lint

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// The specification advises the first two.
const (
	maxBodyTokens        = 5000
	maxBodyLines         = 500
	maxDescriptionTokens = 300
)

func (s *subject) checkCost() {
	const mend = "move what is seldom needed into references/, and link to it"
	cost := skill.CostOf(s.Name, s.Description, s.doc.Body)
	if lines := strings.Count(s.doc.Body, "\n"); cost.Body > maxBodyTokens || lines > maxBodyLines {
		s.at(s.doc.BodyLine).warn("token-cost", mend, "the body costs about %d tokens in %d lines; the advised limits are %d and %d", cost.Body, lines, maxBodyTokens, maxBodyLines)
	}
	if cost.Description > maxDescriptionTokens {
		s.field("description").warn("token-cost", "keep to what it does and when to use it", "the description costs about %d tokens in every conversation", cost.Description)
	}
}

func (s *subject) checkDescription() {
	if s.doc.Field("when_to_use") == nil && !s.doc.Manual && !hasTrigger(s.Description) {
		s.field("description").warn("no-trigger", `add a sentence such as "Use when the user asks to …"`, "the description does not say when to use the skill")
	}
}

// hasTrigger knows English and Chinese, and gives other languages the benefit of the doubt.
func hasTrigger(description string) bool {
	description = strings.ToLower(description)
	if strings.ContainsFunc(description, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) && !unicode.Is(unicode.Han, r) }) {
		return true
	}
	for cue := range strings.FieldsSeq("时 時 当 當 用于 用於 用来 适用 適用 适合 触发 觸發 场景 需要") {
		if strings.Contains(description, cue) {
			return true
		}
	}
	words := strings.FieldsFunc(positive(description), func(r rune) bool { return !unicode.IsLetter(r) })
	for i, word := range words {
		switch word {
		case "when", "whenever", "if", "before", "after", "trigger", "triggers", "triggered", "wenn", "cuando", "quand", "quando", "wanneer":
			return true
		case "use", "used", "useful", "invoke", "activate", "activates", "apply", "applies", "load", "ideal", "best":
			if i+1 < len(words) && isOneOf(words[i+1], "for to this it on in at as during while with only proactively whether") {
				return true
			}
		}
	}
	return false
}

// positive drops the sentences of a lower-case description that say when not to use the skill.
func positive(description string) string {
	sentences := strings.Split(description, ". ")
	return strings.Join(slices.DeleteFunc(sentences, func(s string) bool {
		return strings.HasPrefix(s, "do not ") || strings.HasPrefix(s, "don't ") || strings.HasPrefix(s, "not for ")
	}), ". ")
}

const (
	// minLikeness is the share of two descriptions' words that they must have in common.
	minLikeness = 0.7
	// maxRivals bounds the comparisons for one word of a description.
	maxRivals = 32

	stopWords = "a an and any are as ask asks at be by do for from help helps if in into is it its not of on or other should skill " +
		"task that the their this to use used user users want wants when whenever with you your"
)

// wordsOf returns the telling words of a description. Chinese has no spaces, so each pair of characters is one.
func wordsOf(description string, stop map[string]bool) []string {
	var words []string
	isHan := func(r rune) bool {
		return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
	}
	for word := range strings.FieldsFuncSeq(positive(strings.ToLower(description)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if strings.ContainsFunc(word, isHan) {
			for runes := []rune(word); len(runes) > 1; runes = runes[1:] {
				words = append(words, string(runes[:2]))
			}
		} else if !stop[word] {
			words = append(words, strings.TrimSuffix(word, "s"))
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// checkSimilar compares only descriptions that share one of their rarest
// words, as any two that are alike must.
func (l *linter) checkSimilar(subjects []*subject) {
	stop, count := map[string]bool{}, map[string]int{}
	for word := range strings.FieldsSeq(stopWords) {
		stop[word] = true
	}
	all := append([]*index.Skill{}, l.Neighbours...)
	for _, s := range subjects {
		all = append(all, s.Skill)
	}
	words := make([][]string, len(all))
	for i, s := range all {
		words[i] = wordsOf(s.Description, stop)
		for _, word := range words[i] {
			count[word]++
		}
	}
	having := map[string][]int{}
	for i, own := range words {
		rare := slices.Clone(own)
		slices.SortStableFunc(rare, func(a, b string) int { return cmp.Compare(count[a], count[b]) })
		rival, best := -1, 0.0
		for _, word := range rare[:min(len(rare), 1+len(rare)-int(minLikeness*float64(len(rare))))] {
			for _, j := range having[word][max(0, len(having[word])-maxRivals):] {
				if like := likeness(own, words[j]); like > best {
					rival, best = j, like
				}
			}
			having[word] = append(having[word], i)
		}
		if best >= minLikeness && i >= len(l.Neighbours) {
			subjects[i-len(l.Neighbours)].field("description").warn("similar-description", "say in each what sets it apart, and when to use the other",
				"the description shares %.0f%% of its words with that of %s, so an agent may confuse them", 100*best, all[rival].Name)
		}
	}
}

// likeness is the Jaccard index of two sorted sets.
func likeness(a, b []string) float64 {
	total, shared := len(a)+len(b), 0
	for len(a) > 0 && len(b) > 0 {
		switch order := strings.Compare(a[0], b[0]); {
		case order < 0:
			a = a[1:]
		case order > 0:
			b = b[1:]
		default:
			a, b, shared = a[1:], b[1:], shared+1
		}
	}
	return float64(shared) / float64(total-shared)
}
