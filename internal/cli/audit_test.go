package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/harness/binaries"
	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/manifest"
	"github.com/kubequirks/kubequirks/internal/testbed"
)

const auditedCRD = "../../docs/examples/audit/claims.yaml"

func TestAuditRefusesBadInput(t *testing.T) {
	const head = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a.b.c}\n"
	for _, c := range []struct{ stdin, args, want string }{
		{"", "", "name the CRDs' files"},
		{"", "--stored", "name one with --kubeconfig"},
		{"", auditedCRD + " --kubeconfig x", "add --stored"},
		{"", "--stored --kubeconfig x --fail-on 1", "--fail-on is not for --stored"},
		{"", auditedCRD + " --as spec.grace", "write a field and a type"},
		{"", auditedCRD + " --as spec.grace=Span", "choose the type from Duration"},
		{"", auditedCRD + " --as spec.grase=Duration", "did you mean spec.grace?"},
		{"{apiVersion: v1, kind: Secret, metadata: {name: a}}", "-", "found 1 object, and no CustomResourceDefinition"},
		{strings.Replace(head, "/v1", "/v1beta1", 1), "-", "stdin:1: only apiextensions.k8s.io/v1"},
		{head + "spec: {versions: 1}", "-", "stdin:4: the CRD is malformed"},
		{head + "spec:\n  versions:\n  - name: v1", "-", "stdin:6: the version needs a schema"},
	} {
		kubequirks(t, c.stdin, append([]string{"audit"}, strings.Fields(c.args)...)...).want(t, 2, c.want)
	}
}

func TestAuditFindsAndRanks(t *testing.T) {
	kubequirks(t, "", "audit", auditedCRD, "--k8s", testbed.Recent, "--as", "spec.grace=metav1.Duration", "--as", "status.waitTime=string").want(t, 1,
		`rank 1: "7d" is admitted`, "claims.yaml:23 spec.lifetime (Duration, going by format: duration, its name)", "spec.grace (Duration, going by --as)",
		`unknown unit "d"`, "Remove the field's format", "// +kubebuilder:validation:XValidation:rule=", "x-kubernetes-validations:",
		`rank 2: "153722868m"`, `writes it back as "1h0m0s"`, `rank 3: oddities such as "2024-01-02t03:04:05Z" (1 finding)`,
		`spec.retention (its pattern admits "7d" on purpose)`, "2 findings of rank 1", "Admission webhooks were not consulted")
}

func TestAuditNamesAndMendsStoredPoison(t *testing.T) {
	cluster := testbed.Start(t, testbed.Recent, harness.Options{})
	storeClaims(t, cluster)
	var pages atomic.Int64
	readOnly := readOnlyKubeconfig(t, cluster, &pages)
	kubequirks(t, "", "audit", "--stored", "--kubeconfig", readOnly).want(t, 1,
		"claims.example.com default/c149", `spec.lifetime is "7d"`, `set "168h", which means the same`, "Read 150 objects of 1 CRD: 2 cannot be decoded")
	if pages.Load() == 0 {
		t.Error("no second page was asked for")
	}
	kubequirks(t, "", "audit", "--stored", "--kubeconfig", readOnly, "--as", "spec.grase=string").want(t, 2, "did you mean spec.grace?")

	kubeconfig := testbed.Kubeconfig(t, cluster)
	var report struct {
		Findings []struct{ Name, Path, Patch string }
	}
	out := kubequirks(t, "", "audit", auditedCRD, "--stored", "--kubeconfig", kubeconfig, "--format", "json").want(t, 1)
	if err := json.Unmarshal([]byte(out.stdout), &report); err != nil || len(report.Findings) != 4 {
		t.Fatalf("%v\n%s", err, out.stdout)
	}
	kubectl, applied := testbed.Binary(t, testbed.Recent, binaries.Kubectl), map[string]bool{}
	for _, f := range report.Findings {
		if applied[f.Patch] {
			continue
		}
		applied[f.Patch] = true
		shell := exec.Command("sh", "-c", f.Patch)
		shell.Env = []string{"HOME=" + t.TempDir(), "PATH=" + filepath.Dir(kubectl) + ":" + os.Getenv("PATH")}
		if output, err := shell.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", f.Patch, err, output)
		}
	}
	kubequirks(t, "", "audit", "--stored", "--kubeconfig", kubeconfig).want(t, 0, "Read 150 objects of 1 CRD: 0 cannot be decoded")
}

// storeClaims stores two pages of claims, of which the first and the last are poison.
func storeClaims(t *testing.T, cluster *harness.Cluster) {
	t.Helper()
	api, err := client.New(cluster.Config)
	if err != nil {
		t.Fatal(err)
	}
	send := func(op client.Operation) {
		if _, err := client.Must(api.Send(t.Context(), op)); err != nil {
			t.Fatal(err)
		}
	}
	set, err := manifest.Read([]string{auditedCRD}, nil)
	if err != nil {
		t.Fatal(err)
	}
	send(client.Operation{Verb: client.Create, Object: set.Objects[0].Value})
	if err := api.AwaitCRD(t.Context(), "claims.example.com", true); err != nil {
		t.Fatal(err)
	}
	claim := func(i int, key string, value map[string]any) map[string]any {
		return map[string]any{"apiVersion": "example.com/v1", "kind": "Claim", "metadata": map[string]any{"name": fmt.Sprintf("c%03d", i), "namespace": "default"}, key: value}
	}
	for i := range 150 {
		spec := map[string]any{"pool": "pool-abc", "lifetime": "1h", "retention": "7d"}
		switch i {
		case 149:
			spec["lifetime"], spec["timeout"] = "7d", "153722868m"
		case 0:
			spec["lifetime"] = "1h'; exit 9; '\u202e##[error]\n"
		}
		send(client.Operation{Verb: client.Create, Object: claim(i, "spec", spec)})
	}
	send(client.Operation{Verb: client.Patch, Subresource: "status", Object: claim(149, "status", map[string]any{"waitTime": "1 day"})})
}

// readOnlyKubeconfig reaches the cluster through a proxy that fails the test on any write, and counts further pages.
func readOnlyKubeconfig(t *testing.T, cluster *harness.Cluster, pages *atomic.Int64) string {
	t.Helper()
	address, err := url.Parse(cluster.Config.Host)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(address)
	if proxy.Transport, err = rest.TransportFor(cluster.Config); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("%s %s", r.Method, r.URL)
		}
		if r.URL.Query().Get("continue") != "" {
			pages.Add(1)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return testbed.WriteFile(t, "kubeconfig", fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "c", "users": [{"name": "c"}],
		"clusters": [{"name": "c", "cluster": {"server": %q}}], "contexts": [{"name": "c", "context": {"cluster": "c", "user": "c"}}]}`, server.URL))
}
