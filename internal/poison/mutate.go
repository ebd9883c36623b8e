package poison

import (
	"math/rand/v2"
	"slices"
	"unicode"
)

// MaxLength is the most characters that a generated value has.
const MaxLength = 64

// Generate makes n values by small edits to the seeds. The same seeds and seed give the same values.
// It knows nothing of any type's grammar.
func Generate(seeds []Value, n int, seed uint64) []Value {
	random := rand.New(rand.NewPCG(seed, seed))
	values := make([]Value, n)
	for i := range values {
		parent := seeds[random.IntN(len(seeds))]
		text := []rune(parent.Text())
		for range 1 + random.IntN(3) {
			text = edit(random, text, []rune(seeds[random.IntN(len(seeds))].Text()))
		}
		values[i] = respell(parent, text[:min(len(text), MaxLength)])
	}
	return values
}

// respell keeps a number a number for as long as it is one.
func respell(parent Value, text []rune) Value {
	spellings := Spellings(string(text))
	if parent.IsString() {
		return spellings[0]
	}
	return spellings[len(spellings)-1]
}

func edit(random *rand.Rand, text, other []rune) []rune {
	at := random.IntN(len(text) + 1)
	end := min(at+1, len(text))
	switch random.IntN(7) {
	case 0:
		return slices.Insert(text, at, character(random))
	case 1, 2:
		return slices.Replace(text, at, end, character(random))
	case 3:
		return slices.Delete(text, at, end)
	case 4:
		return slices.Insert(text, at, slices.Repeat(text[at:end], 1+random.IntN(12))...)
	case 5:
		return append(text[:at], other[random.IntN(len(other)+1):]...)
	}
	if at < end {
		text[at] = unicode.SimpleFold(text[at])
	}
	return text
}

func character(random *rand.Rand) rune {
	switch random.IntN(3) {
	case 0:
		return '0' + random.Int32N(10)
	case 1:
		return 'a' + random.Int32N(26)
	}
	return ' ' + random.Int32N('~'-' '+1)
}

// Shrink takes characters out of v for as long as one of the shorter values is still interesting.
// first is given many values at once, shortest first, and answers with an index or -1.
func Shrink(v Value, first func([]Value) (int, error)) (Value, error) {
	for {
		var shorter []Value
		text := []rune(v.Text())
		for cut := len(text); cut > 0; cut /= 2 {
			for at := 0; at+cut <= len(text); at++ {
				if candidate := respell(v, slices.Concat(text[:at], text[at+cut:])); len(candidate) < len(v) {
					shorter = append(shorter, candidate)
				}
			}
		}
		i, err := first(shorter)
		if err != nil || i < 0 {
			return v, err
		}
		v = shorter[i]
	}
}
