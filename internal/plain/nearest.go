package plain

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest gives the known word that word was most likely meant to be. known must not be empty.
func Nearest(word string, known []string) string {
	word = strings.ToLower(Clip(word, 100))
	distance := func(candidate string) int { return levenshtein.ComputeDistance(word, strings.ToLower(candidate)) }
	return slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
}
