// Package explain finds the scenario behind an error, and says what it records.
package explain

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/kubequirks/kubequirks/scenario"
)

// What a * may stand for. Without bounds it would join unrelated lines of a log.
const (
	maxName   = 300
	maxObject = 32 << 10
)

// Match gives the scenarios that have a symptom in the text, the longest literal match first.
// It gives nil if there is none, and needs no steps.
func Match(index []*scenario.Scenario, text string) []*scenario.Scenario {
	text = normalise(text)
	var matches []*scenario.Scenario
	longest := map[*scenario.Scenario]int{}
	for _, s := range index {
		for _, symptom := range s.Symptoms {
			if pieces := strings.FieldsFunc(normalise(symptom), func(r rune) bool { return r == '*' }); occurs(pieces, text) {
				longest[s] = max(longest[s], len(strings.Join(pieces, "")))
			}
		}
		if longest[s] > 0 {
			matches = append(matches, s)
		}
	}
	slices.SortStableFunc(matches, func(a, b *scenario.Scenario) int { return cmp.Compare(longest[b], longest[a]) })
	return matches
}

var (
	colour = regexp.MustCompile("\x1b\\[[0-9;]*m")
	// What JSON and Go's %q make of a message, however often they were applied. Lone backslashes go later.
	unescape = strings.NewReplacer(`\n`, "", `\r`, "", `\t`, "", `\u003c`, "<", `\u003e`, ">", `\u0026`, "&", `\u0027`, `"`, `\u0022`, `"`, "''", `"`)
)

// normalise drops what wrapping, quoting and Terraform's boxes add to a message. White space goes
// altogether, since a terminal breaks lines inside words.
func normalise(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r), r == '\\', r >= '─' && r <= '╿':
			return -1
		case strings.ContainsRune("'`‘’“”", r):
			return '"'
		}
		return unicode.ToLower(r)
	}, unescape.Replace(colour.ReplaceAllString(text, "")))
}

// occurs reports whether the pieces are in the text in order, with only a name or a value between them.
func occurs(pieces []string, text string) bool {
	var ends []int // where the pieces so far can end
	for i, piece := range pieces {
		var next []int
		for from := 0; ; from++ {
			found := strings.Index(text[from:], piece)
			if found < 0 {
				break
			}
			from += found
			// The nearest end leaves the least between them.
			if nearest, _ := slices.BinarySearch(ends, from+1); i == 0 || nearest > 0 && isValue(pieces[i-1], text[ends[nearest-1]:from]) {
				next = append(next, from+len(piece))
			}
		}
		if ends = next; ends == nil {
			break
		}
	}
	return ends != nil
}

// isValue reports whether a * that follows the piece can stand for the gap.
// Only a refused value, or what follows a piece of JSON, can be a whole object.
func isValue(piece, gap string) bool {
	const cause = "invalidvalue:"
	if strings.HasSuffix(piece, cause) {
		// After a second cause, the rest of the symptom would be about another field.
		return len(gap) <= maxObject && !strings.Contains(gap, cause)
	}
	return len(gap) <= maxName || len(gap) <= maxObject && strings.Contains(piece, `":`)
}
