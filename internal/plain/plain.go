// Package plain keeps text from users and servers inert on a terminal and in a CI log.
package plain

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line makes text one line that holds no control character and is no workflow command.
func Line(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return utf8.RuneError
		}
		return r
	}, text)
	// A GitHub runner obeys "::" at the start of a line, and "##[" anywhere.
	if strings.HasPrefix(strings.TrimSpace(text), "::") {
		text = strings.Replace(text, "::", `\::`, 1)
	}
	return strings.ReplaceAll(text, "##[", `##\[`)
}

// Lines applies Line to each line of text.
func Lines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}

// Clip is Line, cut to at most width characters.
func Clip(text string, width int) string {
	runes := []rune(Line(text))
	if len(runes) <= width {
		return string(runes)
	}
	return string(runes[:width-1]) + "…"
}

// Wrap fills text into inert lines of at most width characters, each ending in a newline.
// The first starts with prefix and the others line up with it. A longer word stays whole.
func Wrap(prefix, text string, width int) string {
	indent := utf8.RuneCountInString(prefix)
	var out strings.Builder
	line := ""
	for _, word := range strings.Fields(text) {
		if line != "" && indent+utf8.RuneCountInString(line+" "+word) > width {
			out.WriteString(prefix + Line(line) + "\n")
			prefix, line = strings.Repeat(" ", indent), ""
		}
		line = strings.TrimPrefix(line+" "+word, " ")
	}
	return out.String() + prefix + Line(line) + "\n"
}

// Count gives "1 step" or "2 steps".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// JSON writes value as indented JSON in which no line is a workflow command.
func JSON(w io.Writer, value any) error {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := w.Write(bytes.ReplaceAll(buffer.Bytes(), []byte("##["), []byte(`##\u005b`)))
	return err
}
