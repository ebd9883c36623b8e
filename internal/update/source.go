package update

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// source is a file's text with what the parser does not tell: where things end, and where the comments are.
type source struct {
	text string
	// code is text with quoted scalars overwritten by x and comments by spaces, so that only structure is left.
	code     string
	starts   []int          // of each line, and the end of the text
	comments map[int]string // by line
	newline  string
}

var (
	lineBreak     = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")
	jsonLineBreak = regexp.MustCompile("\r?\n")
	quoted        = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'`)
	comment       = regexp.MustCompile(`(?:^|[ \t])(#[^\r\n]*)`)
)

func newSource(text string, root *yaml.Node) *source {
	s := &source{text: text, starts: []int{0}, comments: map[int]string{}, newline: "\n"}
	breaks := lineBreak
	if json.Valid([]byte(text)) {
		breaks = jsonLineBreak
	}
	for _, at := range breaks.FindAllStringIndex(text, -1) {
		if s.starts = append(s.starts, at[1]); len(s.starts) == 2 {
			s.newline = text[at[0]:at[1]]
		}
	}
	s.starts = append(s.starts, len(text))
	code := []byte(text)
	overwrite := func(from, to int, with string) { copy(code[from:to], strings.Repeat(with, to-from)) }
	walk(root, func(node *yaml.Node) {
		if node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
			from := s.offset(node)
			at := quoted.FindStringIndex(text[from:])
			overwrite(from+at[0], from+at[1], "x")
		}
		for line := node.Line + 1; node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 && line < len(s.starts); line++ {
			content := strings.TrimSpace(s.line(text, line))
			if !strings.Contains(node.Value, content) {
				break
			}
			from := s.starts[line-1] + strings.Index(s.line(text, line), content)
			overwrite(from, from+len(content), "x")
		}
	})
	masked := string(code)
	for line := 1; line < len(s.starts); line++ {
		if at := comment.FindStringSubmatchIndex(s.line(masked, line)); at != nil {
			from, to := s.starts[line-1]+at[2], s.starts[line-1]+at[3]
			s.comments[line] = text[from:to]
			overwrite(from, to, " ")
		}
	}
	s.code = string(code)
	return s
}

// walk visits each node where it is written, so it follows no alias.
func walk(node *yaml.Node, visit func(*yaml.Node)) {
	visit(node)
	for _, child := range node.Content {
		walk(child, visit)
	}
}

// line gives a line, counted from 1, of the text or of the code, without its line break.
func (s *source) line(of string, line int) string {
	return strings.TrimRight(of[s.starts[line-1]:s.starts[line]], "\r\n")
}

func (s *source) blank(line int) bool { return strings.TrimSpace(s.line(s.code, line)) == "" }

func (s *source) endOfLine(line int) int { return s.starts[line-1] + len(s.line(s.text, line)) }

// offset is where a node starts, with its anchor.
func (s *source) offset(node *yaml.Node) int {
	at := s.starts[node.Line-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(s.text[at:])
		at += size
	}
	return at
}

// lastLine finds the end of the entry that key starts in a block mapping. Comments after it are not part of it.
func (s *source) lastLine(key *yaml.Node) int {
	last := key.Line
	for line := last + 1; line < len(s.starts); line++ {
		if s.blank(line) {
			continue
		}
		code := s.line(s.code, line)
		content := strings.TrimLeft(code, " \t")
		column := len(code) - len(content) + 1
		inQuotes := s.code[s.starts[line-1]-1] == 'x'
		if column < key.Column && !inQuotes && !strings.ContainsAny(content[:1], "]}") ||
			column == key.Column && !inQuotes && !strings.ContainsAny(content[:1], "-]}") {
			break
		}
		last = line
	}
	return last
}

// flowEnd finds the end of the entry that key starts in a flow mapping.
func (s *source) flowEnd(key *yaml.Node) int {
	at := s.offset(key)
	for depth := 0; depth > 0 || !strings.ContainsRune(",}", rune(s.code[at])); at++ {
		switch s.code[at] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
	}
	return len(strings.TrimRight(s.code[:at], " \t\r\n"))
}
