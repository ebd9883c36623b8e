package kind

import (
	"strings"
	"testing"

	"sigs.k8s.io/kind/pkg/apis/config/defaults"

	"github.com/kubequirks/kubequirks/release"
)

// This fails when kind is upgraded and the digests are not.
func TestTheNewestImageIsKindsDefault(t *testing.T) {
	versions := offeredVersions("")
	if image, err := imageFor(versions[len(versions)-1], ""); image != defaults.Image {
		t.Errorf("the newest image is %s (%v), and kind's is %s; take the digests from its release notes", image, err, defaults.Image)
	}
}

func TestChooseVersions(t *testing.T) {
	for _, test := range []struct{ spec, image, want string }{
		{"", "", "1.35.8, 1.36.4, 1.37.0"},
		{"1.34", "", "1.34.11"},
		{"1.30", "", "name its node image with --image"},
		{"1.34.3", "", "for 1.34.3, name one with --image"},
		{"", "kindest/node:v1.30.4", "1.30.4"},
		{"1.30", "localhost:5000/node:v1.30.4-vendor.2@sha256:abc", "1.30.4"},
		{"1.38.0", "kindest/node:latest", "1.38.0"},
		{"", "localhost:5000/node", "name it in full with --k8s"},
		{"1.31", "kindest/node:v1.30.4", "holds one release"},
		{"1.30.4,1.31.0", "kindest/node:v1.30.4", "holds one release"},
		{"1.30.4", "--help", "not the name of an image"},
	} {
		spec, err := release.ParseSpec(test.spec)
		if err != nil {
			t.Fatal(err)
		}
		versions, err := chooseVersions(spec, test.image)
		if got := release.Join(versions); got != test.want && (err == nil || test.want[0] == '1' || !strings.Contains(err.Error(), test.want)) {
			t.Errorf("--k8s %q --image %q gave %q, %v; want %s", test.spec, test.image, got, err, test.want)
		}
	}
}

func TestWithRegistry(t *testing.T) {
	for image, want := range map[string]string{
		"kindest/node:v1.30.4":  "docker.io/kindest/node:v1.30.4",
		"node:v1.30.4":          "docker.io/node:v1.30.4",
		"localhost/node":        "localhost/node",
		"registry.example/node": "registry.example/node",
	} {
		if got := withRegistry(image); got != want {
			t.Errorf("%s became %s, want %s", image, got, want)
		}
	}
}
