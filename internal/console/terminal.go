package console

import (
	"bufio"
	"os"
	"runtime"
)

// AskOnTerminal has answers read from the terminal itself, for a command whose
// stdin holds data. It reports whether a person is there to answer.
func (c *Console) AskOnTerminal() bool {
	if !c.canAsk && c.err.width > 0 {
		name := "/dev/tty"
		if runtime.GOOS == "windows" {
			name = "CONIN$"
		}
		if tty, err := os.Open(name); err == nil {
			c.in, c.canAsk = bufio.NewReader(tty), true
		}
	}
	return c.canAsk
}
