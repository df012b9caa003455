package skill

import "testing"

func TestTokens(t *testing.T) {
	for text, want := range map[string]int{"": 0, "a": 1, "Write a memo": 3, "привет": 3, "整理会议纪要": 6, "导出 pdf": 3, "\xff": 1} {
		if got := Tokens(text); got != want {
			t.Errorf("Tokens(%q) = %d, want %d", text, got, want)
		}
	}
}
