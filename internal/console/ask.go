package console

import "strings"

// CanAsk reports whether a person is there to answer.
func (c *Console) CanAsk() bool { return c.canAsk }

// Ask prints a prompt and returns the line typed. Without a terminal it
// prints nothing and returns "".
func (c *Console) Ask(prompt string) string {
	if !c.canAsk {
		return ""
	}
	c.write(c.err, Clean(prompt)+" ")
	line, _ := c.in.ReadString('\n') // end of input is an empty answer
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
