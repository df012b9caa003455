package main

import (
	"errors"
	"math"

	"github.com/dustin/go-humanize"
)

// A byteSize is a flag's value such as 2GiB.
type byteSize int64

func (b *byteSize) String() string { return humanize.IBytes(uint64(*b)) }
func (b *byteSize) Type() string   { return "size" }

func (b *byteSize) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n == 0 || n > math.MaxInt64 {
		return errors.New("want a size above zero, such as 500MiB")
	}
	*b = byteSize(n)
	return nil
}
