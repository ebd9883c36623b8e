package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubequirks/kubequirks/release"
)

// providers are in the order of their columns.
var providers = []string{"envtest", "kind", "kubeconfig"}

// columnChoice names a column by its release or its minor.
type columnChoice struct {
	provider string // empty for any
	versions release.Range
}

// parseChoices reads [PROVIDER:]VERSIONS, such as kind:1.34,1.35.8. A range stands for each of its minors.
// Words such as latest are refused, since results do not say what was available when they were made.
func parseChoices(text string) ([]columnChoice, error) {
	provider, list := "", text
	if before, after, ok := strings.Cut(text, ":"); ok {
		if provider, list = strings.TrimSpace(before), after; !slices.Contains(providers, provider) {
			return nil, fmt.Errorf("unknown provider %q in %q; choose from %s", provider, text, strings.Join(providers, ", "))
		}
	}
	var choices []columnChoice
	for term := range strings.SplitSeq(list, ",") {
		r, err := release.ParseRange(term)
		if err != nil || r.From == (release.Version{}) || r.To == (release.Version{}) {
			return nil, fmt.Errorf("%q does not name its versions; write 1.34, 1.34.3, 1.30,1.34, 1.30..1.34 or kind:1.34", text)
		}
		for minor := r.From.Minor; minor <= r.To.Minor; minor++ {
			part := release.Minor(minor)
			if minor == r.From.Minor {
				part.From = r.From
			}
			if minor == r.To.Minor {
				part.To = r.To
			}
			choices = append(choices, columnChoice{provider, part})
		}
	}
	return choices, nil
}

func (c columnChoice) matches(column Column) bool {
	return cmp.Or(c.provider, column.Provider) == column.Provider && c.versions.Contains(column.Version)
}

func (c columnChoice) String() string {
	return strings.TrimPrefix(c.provider+":"+c.versions.String(), ":")
}

// choices lists the columns as they can be asked for.
func (r *Results) choices() string {
	var names []string
	for _, column := range r.Columns {
		names = append(names, column.Provider+":"+column.Version.String())
	}
	return strings.Join(names, ", ")
}
