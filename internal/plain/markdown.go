package plain

import "regexp"

// Markup anywhere in a line, what GitHub would turn into a link or a mention, and what starts a block.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#$!@]|://|::|^\\s*[-+=]|^\\s*[0-9]+[.)](?:\\s|$)|www\\.")

var punctuation = regexp.MustCompile(`[[:punct:]]`)

// Markdown makes text one line that renders as it reads, also in a table's cell.
func Markdown(text string) string {
	return markup.ReplaceAllStringFunc(Line(text), func(match string) string {
		return punctuation.ReplaceAllString(match, `\$0`)
	})
}
