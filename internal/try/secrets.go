package try

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubequirks/kubequirks/internal/manifest"
	"github.com/kubequirks/kubequirks/internal/object"
)

const (
	hidden = "(redacted)"
	// A shorter value is hidden only in what is said of Secrets. Elsewhere it is most likely just a word.
	minDistinctive = 6
)

// secrets takes the values of the releases' Secrets out of texts.
type secrets struct {
	distinctive *strings.Replacer
	short       map[string]bool
}

// publicKeys are the parts of a Secret that may be shown. Any other is hidden, as it may be a misspelt data.
var publicKeys = []string{"apiVersion", "kind", "metadata", "type", "immutable"}

func (it item) isSecret() bool { return it.Kind() == "Secret" }

// holdsSecretAt also knows of a Secret that is embedded in another object.
func (it item) holdsSecretAt(path object.Path) bool {
	for i, segment := range path {
		if object.At[string](it.Value, path[:i].Child("kind")...) == "Secret" && !slices.Contains(publicKeys, object.Text(segment)) {
			return true
		}
	}
	return false
}

func secretsOf(sets ...manifest.Set) *secrets {
	values := map[string]bool{}
	for _, set := range sets {
		for _, o := range set.Objects {
			collect(values, o.Value, false)
		}
	}
	s := &secrets{short: map[string]bool{}}
	spellings := map[string]bool{}
	for value := range values {
		for _, form := range encodings(value) {
			if len(form) < minDistinctive {
				s.short[form] = true
				continue
			}
			for _, spelling := range escapings(form, 3) { // quoted in a message, inside a patch, inside last-applied
				spellings[spelling] = true
			}
		}
	}
	var pairs []string
	for _, spelling := range slices.SortedFunc(maps.Keys(spellings), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, spelling, hidden)
	}
	s.distinctive = strings.NewReplacer(pairs...)
	return s
}

func collect(values map[string]bool, value any, secret bool) {
	switch value := value.(type) {
	case map[string]any:
		isSecret := value["kind"] == "Secret"
		if isSecret {
			applied, _ := object.Decode([]byte(object.At[string](value, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)))
			collect(values, applied, false)
		}
		// A reference to a Secret has its kind too, and no metadata.
		for key, field := range value {
			collect(values, field, secret || isSecret && value["metadata"] != nil && !slices.Contains(publicKeys, key))
		}
	case []any:
		for _, item := range value {
			collect(values, item, secret)
		}
	case string, json.Number:
		if secret {
			values[object.Text(value)] = true
		}
	}
}

func encodings(value string) []string {
	forms := []string{value, strings.TrimSpace(value), base64.StdEncoding.EncodeToString([]byte(value))}
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
		forms = append(forms, string(decoded), strings.TrimSpace(string(decoded)))
	}
	return forms
}

// escapings gives the text as it reads inside up to depth strings of Go or JSON.
func escapings(text string, depth int) []string {
	all := []string{text}
	if depth == 0 {
		return all
	}
	marshalled, _ := json.Marshal(text)
	for _, quoted := range slices.Compact([]string{strconv.Quote(text), object.JSON(text), string(marshalled)}) {
		if inner := quoted[1 : len(quoted)-1]; inner != text {
			all = append(all, escapings(inner, depth-1)...)
		}
	}
	return all
}

func (s *secrets) hide(text string) string { return s.distinctive.Replace(text) }

var (
	// Servers quote whole objects and patches, and their decoders quote any piece of the body, down to a character.
	quotation = regexp.MustCompile(`(?s)(map\[|\{).*[\]}]|, (but found|error found in) .*|invalid character '.+?'`)
	word      = regexp.MustCompile(`[^\s"\\]*[^\s"\\,:;]`)
)

// hideAll is for what a server says of a Secret itself.
func (s *secrets) hideAll(text string) string {
	text = s.hide(quotation.ReplaceAllLiteralString(text, " "+hidden))
	return word.ReplaceAllStringFunc(text, func(word string) string {
		if s.short[word] {
			return hidden
		}
		return word
	})
}
