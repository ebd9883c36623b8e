package audit

import (
	"cmp"
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// matching gives up to n strings that the pattern admits, shortest first, and the same ones each time.
// An open repetition runs at most stretch times beyond its minimum.
func matching(pattern string, n, stretch int) []string {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil
	}
	tree, _ := syntax.Parse(pattern, syntax.Perl)
	random := rand.New(rand.NewPCG(1, 2))
	var found []string
	for i := range n {
		s := speller{random: random, stretch: stretch * i / max(n-1, 1), tame: i < n/2}
		s.spell(tree)
		if text := s.text.String(); compiled.MatchString(text) && !slices.Contains(found, text) {
			found = append(found, text)
		}
	}
	slices.SortStableFunc(found, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	return found
}

// speller takes one random walk through a pattern.
type speller struct {
	random  *rand.Rand
	stretch int
	tame    bool // prefer a and 1
	text    strings.Builder
}

func (s *speller) spell(re *syntax.Regexp) {
	const longEnough = 4096 // nested repetitions multiply
	if s.text.Len() > longEnough {
		return
	}
	switch re.Op {
	case syntax.OpLiteral:
		s.text.WriteString(string(re.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		s.text.WriteByte('a')
	case syntax.OpCharClass:
		s.text.WriteRune(s.pick(re.Rune))
	case syntax.OpAlternate:
		s.spell(re.Sub[s.random.IntN(len(re.Sub))])
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			s.spell(sub)
		}
	case syntax.OpStar:
		s.repeat(re, 0, -1)
	case syntax.OpPlus:
		s.repeat(re, 1, -1)
	case syntax.OpQuest:
		s.repeat(re, 0, 1)
	case syntax.OpRepeat:
		s.repeat(re, re.Min, re.Max)
	}
}

func (s *speller) repeat(re *syntax.Regexp, least, most int) {
	extra := s.stretch
	if re.Sub[0].Op != syntax.OpCharClass && re.Sub[0].Op != syntax.OpAnyCharNotNL {
		extra = min(extra, 2) // long runs of characters are interesting, and long runs of groups are not
	}
	if most >= 0 {
		extra = min(extra, most-least)
	}
	for range least + s.random.IntN(extra+1) {
		s.spell(re.Sub[0])
	}
}

// pick chooses from a class, given as pairs of bounds, and keeps to printable ASCII where it can.
func (s *speller) pick(class []rune) rune {
	var printable []rune
	for bounds := range slices.Chunk(class, 2) {
		for r := max(bounds[0], '!'); r <= min(bounds[1], unicode.MaxASCII-1); r++ {
			printable = append(printable, r)
		}
	}
	for _, tame := range "a1" {
		if s.tame && slices.Contains(printable, tame) {
			return tame
		}
	}
	switch {
	case len(printable) > 0:
		return printable[s.random.IntN(len(printable))]
	case len(class) > 0:
		return class[0]
	}
	return unicode.ReplacementChar
}
