package skill

import "unicode/utf8"

// Tokens estimates how much of a model's context text takes. Every model has
// its own tokenizer, so this is a rule of thumb for comparing skills:
//
//	ASCII                                       4 characters a token
//	other alphabets (é, Greek, Cyrillic, Thai)  2 characters a token
//	Chinese, Japanese, Korean, symbols, emoji   1 character a token
//
// Dividing the number of characters by four would count a Chinese skill at a
// quarter of this.
func Tokens(text string) int {
	const firstSymbol = 0x2000 // the alphabets come before it
	quarters := 0
	for _, r := range text {
		switch {
		case r < utf8.RuneSelf:
			quarters++
		case r < firstSymbol:
			quarters += 2
		default:
			quarters += 4
		}
	}
	return (quarters + 3) / 4
}

// A Cost is what a skill takes of a model's context, as Tokens estimates it.
type Cost struct {
	Description int `json:"description"` // its name and description, which an agent always holds
	Body        int `json:"body"`        // the rest of SKILL.md, read when the skill is used
}

// CostOf returns the cost of a skill, whose name is without its namespace.
func CostOf(name, description, body string) Cost {
	return Cost{Description: Tokens(name + ": " + description), Body: Tokens(body)}
}
