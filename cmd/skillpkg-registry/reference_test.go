package main

import (
	"testing"

	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/reference"
)

func TestReference(t *testing.T) {
	reference.Test(t, rootCommand(console.New(), new(bool)), "../../docs/commands.md")
}
