package console

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
)

const hostile = "a\x1b[31mb\x1b]0;title\x07c\u009bd\u202ee\rf\ng"

func TestTextStaysText(t *testing.T) {
	var out strings.Builder
	c := &Console{out: stream{w: &out}, err: stream{w: &out}}
	c.Printf("%s", hostile)
	c.Error(errors.New(hostile))
	c.Table(nil, [][]Styled{{Bold(hostile)}})
	if want := "ab]0;titlecdef g\n"; out.String() != want+"error: "+want+want {
		t.Errorf("got %q", out.String())
	}
	out.Reset()
	var back string
	if err := errors.Join(c.JSON(hostile), json.Unmarshal([]byte(out.String()), &back)); err != nil || back != hostile {
		t.Errorf("JSON gave %q, %v", back, err)
	}
	if strings.ContainsFunc(strings.TrimSpace(out.String()), isControl) {
		t.Errorf("JSON has a control character: %q", out.String())
	}
}

func TestColumnsLineUpWithChinese(t *testing.T) {
	var out strings.Builder
	c := &Console{out: stream{w: &out, width: 31}}
	c.Table([]string{"NAME", "ABOUT"}, [][]Styled{{Bold("财务/汇总"), Plain(strings.Repeat("汇", 30))}, {Bold("a/b"), Plain("short")}})
	if want := "NAME       ABOUT\n财务/汇总  汇汇汇汇汇汇汇汇汇…\na/b        short\n"; out.String() != want {
		t.Errorf("got:\n%swant:\n%s", out.String(), want)
	}
}

func TestParagraphWrapsAndKeepsItsMarks(t *testing.T) {
	var out strings.Builder
	c := &Console{out: stream{w: &out, width: 22, color: true}}
	c.Paragraph(Plain("Reconcile \x1b[31mthe "), Yellow("general ledger"), Plain("s 整理会议纪要和报表"))
	if want := "  Reconcile the\n  \x1b[33mgeneral ledger\x1b[0ms 整理\n  会议纪要和报表\n"; out.String() != want {
		t.Errorf("got %q", out.String())
	}
}

func TestAnInterruptEndsAQuestion(t *testing.T) {
	silent, keyboard := io.Pipe()
	defer keyboard.Close()
	var out strings.Builder
	interrupted := make(chan struct{})
	c := &Console{Interrupted: interrupted, err: stream{w: &out}, in: bufio.NewReader(silent), canAsk: true}
	go func() {
		_, _ = io.WriteString(keyboard, "y") // returns once the question reads it
		close(interrupted)
	}()
	if c.Confirm("First?") || c.Confirm("Second?") || out.String() != "First? [y/N] \n" {
		t.Errorf("got a yes, or the output %q", out.String())
	}
}
