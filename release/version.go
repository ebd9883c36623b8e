// Package release names Kubernetes releases, ranges of them, and the specs that select them.
package release

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// Version is the release 1.Minor.Patch.
type Version struct {
	Minor, Patch int
}

// Parse reads a full version as a server or a download site gives it.
// Suffixes are dropped, so a vendor's v1.30.4-eks-a737599 is 1.30.4.
func Parse(text string) (Version, error) {
	v, err := version.ParseGeneric(strings.TrimSpace(text))
	if err != nil || v.Major() != 1 || len(v.Components()) != 3 || max(v.Minor(), v.Patch()) >= AnyPatch {
		return Version{}, fmt.Errorf("%q is not a Kubernetes release such as 1.34.3", text)
	}
	return Version{int(v.Minor()), int(v.Patch())}, nil
}

var typedVersion = regexp.MustCompile(`^[vV]?1\.(0|[1-9][0-9]{0,3})(?:\.(0|[1-9][0-9]{0,3}|x))?$`)

// parseTyped reads what a person types, 1.34 or v1.34.3, as the releases that it stands for.
func parseTyped(text string) (Range, error) {
	match := typedVersion.FindStringSubmatch(text)
	if match == nil || match[1] == "0" {
		return Range{}, fmt.Errorf("%q is not a Kubernetes version such as 1.34 or 1.34.3", text)
	}
	minor, _ := strconv.Atoi(match[1])
	patch, err := strconv.Atoi(match[2])
	if err != nil {
		return Minor(minor), nil
	}
	return Range{Version{minor, patch}, Version{minor, patch}}, nil
}

func (v Version) String() string { return fmt.Sprintf("1.%d.%d", v.Minor, v.Patch) }

// MinorString is the version without its patch number.
func (v Version) MinorString() string { return fmt.Sprintf("1.%d", v.Minor) }

// Compare orders versions from old to new.
func (v Version) Compare(other Version) int {
	return cmp.Or(cmp.Compare(v.Minor, other.Minor), cmp.Compare(v.Patch, other.Patch))
}

// MarshalText implements encoding.TextMarshaler.
func (v Version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (v *Version) UnmarshalText(text []byte) (err error) {
	*v, err = Parse(string(text))
	return err
}
