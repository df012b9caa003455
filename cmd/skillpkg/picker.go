package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/internal/console"
)

// A picker puts the client's questions to the person at the terminal.
type picker struct{ *console.Console }

func (p picker) Pick(title string, choices []client.Choice) ([]string, error) {
	var names, descriptions []string
	for _, c := range choices {
		names, descriptions = append(names, c.Name), append(descriptions, c.Description)
	}
	p.Notef("%s:", title)
	p.Menu(names, descriptions)
	for {
		answer := p.Ask("Which? (numbers such as 1 3-5, names, or all)")
		if answer == "" {
			return nil, errors.New("no skill was picked")
		}
		picked, err := parsePicks(answer, names)
		if err == nil {
			return picked, nil
		}
		p.Notef("%s", err)
	}
}

func parsePicks(answer string, names []string) (picked []string, err error) {
	for word := range strings.FieldsSeq(strings.ToLower(strings.NewReplacer(",", " ", "，", " ").Replace(answer))) {
		first, last, isSpan := strings.Cut(word, "-")
		if !isSpan {
			last = first
		}
		from, _ := strconv.Atoi(first)
		to, _ := strconv.Atoi(last)
		switch {
		case word == "all":
			return names, nil
		case 1 <= from && from <= to && to <= len(names):
			picked = append(picked, names[from-1:to]...)
		case slices.Contains(names, word):
			picked = append(picked, word)
		default:
			return nil, fmt.Errorf("%q is not on the list", word)
		}
	}
	slices.Sort(picked)
	return slices.Compact(picked), nil
}
