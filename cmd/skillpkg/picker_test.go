package main

import (
	"strings"
	"testing"
)

func TestParsePicks(t *testing.T) {
	names := []string{"chart", "memo", "note-taker", "汇总"}
	for answer, want := range map[string]string{
		"2":             "memo",
		"1-2, 2":        "chart memo",
		"Note-Taker，汇总": "note-taker 汇总",
		"ALL":           "chart memo note-taker 汇总",
		"1 5":           "",
		"3-2":           "",
		"0":             "",
	} {
		if got, err := parsePicks(answer, names); strings.Join(got, " ") != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %v, %v; want %q", answer, got, err, want)
		}
	}
}
