package console

import "strings"

// CanAsk reports whether a person is there to answer.
func (c *Console) CanAsk() bool { return c.canAsk }

// Ask prints a prompt and returns the line typed. Without a terminal, or after
// an interrupt, the answer is "".
func (c *Console) Ask(prompt string) string {
	select {
	case <-c.Interrupted:
		return ""
	default:
		if !c.canAsk {
			return ""
		}
	}
	c.write(c.err, Clean(prompt)+" ")
	typed := make(chan string, 1)
	go func() {
		line, _ := c.in.ReadString('\n') // end of input is an empty answer
		typed <- line
	}()
	var line string
	select {
	case line = <-typed:
	case <-c.Interrupted:
	}
	if !strings.HasSuffix(line, "\n") {
		c.write(c.err, "\n")
	}
	return strings.TrimSpace(line)
}

// Confirm asks a question whose answer is no unless the person says yes,
// after showing them the evidence.
func (c *Console) Confirm(question string, evidence ...string) bool {
	for _, line := range evidence {
		c.Notef("%s", line)
	}
	answer := strings.ToLower(c.Ask(question + " [y/N]"))
	return answer == "y" || answer == "yes"
}
