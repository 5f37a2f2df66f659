package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/alecthomas/kong"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// printable spells out whatever a terminal would obey, or would let reorder or break a line.
func printable(text string) string {
	var b strings.Builder
	for len(text) > 0 {
		r, n := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && n == 1 || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			b.WriteString(strings.Trim(strconv.QuoteToASCII(text[:n]), `"`))
		} else {
			b.WriteString(text[:n])
		}
		text = text[n:]
	}
	return b.String()
}

var (
	// An address that was taken for a file's name. It stops at a space, as the cause that follows may have an @ too.
	inAddress = regexp.MustCompile(`(:/*)\S+@`)
	// A mistyped command line is quoted in its error, and the shell may have cut a password at a space.
	inArguments = regexp.MustCompile(`(\S*://.*|\S*)@`)
)

// showable makes any error safe to print.
func showable(err error) error {
	if err == nil {
		return nil
	}
	text := inAddress.ReplaceAllString(err.Error(), "$1…@")
	if _, mistyped := errors.AsType[*kong.ParseError](err); mistyped {
		text = inArguments.ReplaceAllString(text, "…@")
	}
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = printable(lines[i])
	}
	return shown{err, strings.Join(lines, "\n")}
}

// shown keeps an error's exit status under another text.
type shown struct {
	cause error
	text  string
}

func (s shown) Error() string { return s.text }
func (s shown) Unwrap() error { return s.cause }

// remark tells the user something that is not a result.
func remark(format string, args ...any) {
	fmt.Fprintln(os.Stderr, printable(fmt.Sprintf(format, args...)))
}

// newProgress returns a bar that shows only on a terminal, and leaves no trace once it is finished. The total may be -1.
func newProgress(what string, total int64, options ...progressbar.Option) *progressbar.ProgressBar {
	out := io.Discard
	if isTerminal(os.Stderr) {
		out = os.Stderr
	}
	return progressbar.NewOptions64(cmp.Or(total, 1), append(options,
		progressbar.OptionSetWriter(out), progressbar.OptionSetDescription(what), progressbar.OptionShowCount(),
		progressbar.OptionSetWidth(20), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())...)
}

// counted returns a number with its noun.
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
