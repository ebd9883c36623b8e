package repro

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/kubequirks/kubequirks/fixtures"
	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/harness/binaries"
	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/testbed"
	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/scenario"
)

// bench runs scripts on one server, with only kubectl and sleep on their PATH.
type bench struct {
	cluster *harness.Cluster
	client  *client.Client
	env     []string
}

func newBench(t *testing.T, minor string, options harness.Options) *bench {
	t.Helper()
	b, bin := &bench{cluster: testbed.Start(t, minor, options)}, t.TempDir()
	sleep, err := exec.LookPath("sleep")
	err = errors.Join(err, os.Symlink(sleep, filepath.Join(bin, "sleep")), os.Symlink(testbed.Binary(t, minor, binaries.Kubectl), filepath.Join(bin, "kubectl")))
	if err == nil {
		b.client, err = client.New(b.cluster.Config)
	}
	if err != nil {
		t.Fatal(err)
	}
	b.env = []string{"PATH=" + bin, "HOME=" + t.TempDir(), "KUBECONFIG=" + testbed.Kubeconfig(t, b.cluster)}
	return b
}

func (b *bench) command(t *testing.T, s *scenario.Scenario) *exec.Cmd {
	t.Helper()
	written, err := Write(s)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("bash", testbed.WriteFile(t, "repro.sh", written.Script))
	cmd.Env, cmd.Dir = b.env, t.TempDir()
	return cmd
}

func (b *bench) want(t *testing.T, s *scenario.Scenario, code int, texts ...string) {
	t.Helper()
	cmd := b.command(t, s)
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || strings.Contains(string(output), "Left behind") || strings.Contains(string(output), "repro.sh:") {
		t.Errorf("exit code %d, want %d and no complaint:\n%s", cmd.ProcessState.ExitCode(), code, output)
	}
	for _, text := range texts {
		if !strings.Contains(string(output), text) {
			t.Errorf("the output lacks %q:\n%s", text, output)
		}
	}
	if made, _ := os.ReadDir(cmd.Dir); len(made) > 0 {
		t.Errorf("the script made the file %s", made[0].Name())
	}
}

// wantAll runs the scripts a few at a time; they mostly wait.
func (b *bench) wantAll(t *testing.T, scenarios []*scenario.Scenario) {
	var all sync.WaitGroup
	slots := make(chan struct{}, 8)
	for _, s := range scenarios {
		all.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			t.Run(s.Name, func(t *testing.T) {
				if !s.Kubernetes.Contains(b.cluster.Version) {
					b.want(t, s, 3, "this is written for")
				} else if len(s.Controllers) > 0 && !b.cluster.Live {
					b.want(t, s, 3, "this needs controllers")
				} else {
					b.want(t, s, 0, "Reproduced on "+b.cluster.GitVersion)
				}
			})
		})
	}
	all.Wait()
}

// inventory lists the objects of the built-in kinds, and checks on the way that resourceOf knows each kind.
func (b *bench) inventory(t *testing.T) []string {
	t.Helper()
	get := func(path string) map[string]any {
		response, err := client.Must(b.client.Get(t.Context(), path))
		if err != nil {
			t.Fatal(err)
		}
		return response.Object()
	}
	apiVersions := []string{"v1"}
	for _, group := range object.At[[]any](get("/apis"), "groups") {
		apiVersions = append(apiVersions, object.At[string](group, "preferredVersion", "groupVersion"))
	}
	var names []string
	for _, apiVersion := range apiVersions {
		resources, err := b.client.Resources(t.Context(), apiVersion)
		if err != nil {
			t.Fatal(err)
		}
		for _, served := range resources {
			if strings.Contains(served.Name, "/") || strings.HasPrefix(apiVersion, "kq") {
				continue
			}
			guess := resourceOf(&scenario.Scenario{}, apiVersion, served.Kind)
			if guess.Plural != served.Name || guess.Namespaced != served.Namespaced {
				t.Errorf("%s is taken for %+v", served.Kind, guess)
			}
			// The server writes these by itself.
			if slices.Contains(served.Verbs, "list") && !slices.Contains([]string{"Event", "APIService", "Lease", "IPAddress"}, served.Kind) {
				for _, item := range object.At[[]any](get(guess.Path("", "", "")), "items") {
					names = append(names, guess.Path(object.At[string](item, "metadata", "namespace"), object.At[string](item, "metadata", "name"), ""))
				}
			}
		}
	}
	return names
}

func parse(t *testing.T, text string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse("trial.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func scripted(t *testing.T) []*scenario.Scenario {
	t.Helper()
	all, err := fixtures.All()
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(all, func(s *scenario.Scenario) bool {
		_, err := Write(s)
		if err != nil && !s.Exclusive && !s.Disruptive {
			t.Errorf("a scenario that is safe on a shared cluster is declined: %v", err)
		}
		return err != nil
	})
}

func TestScriptsOnABareServer(t *testing.T) {
	b := newBench(t, testbed.Recent, harness.Options{})
	before := b.inventory(t)
	t.Run("catalogue", func(t *testing.T) { b.wantAll(t, scripted(t)) })
	t.Run("each check can fail", b.eachCheckCanFail)
	t.Run("text stays text", b.textStaysText)
	t.Run("what cannot be found out", b.cannotFindOut)
	t.Run("Ctrl-C", func(t *testing.T) { b.signalled(t, syscall.SIGINT) })
	t.Run("SIGTERM", func(t *testing.T) { b.signalled(t, syscall.SIGTERM) })
	after := b.inventory(t)
	for _, name := range after {
		if !slices.Contains(before, name) && strings.Contains(name, "kq") {
			t.Errorf("%s was left behind", name)
		}
	}
	for _, name := range before {
		if !slices.Contains(after, name) {
			t.Errorf("%s was deleted", name)
		}
	}
}

// An older server and kubectl take the scripts' other branches, and log in another format.
func TestScriptsWhereControllersRun(t *testing.T) {
	b := newBench(t, testbed.FirstCEL, harness.Options{FullControlPlane: true})
	b.wantAll(t, slices.DeleteFunc(scripted(t), func(s *scenario.Scenario) bool {
		return s.BareOnly || len(s.Controllers) == 0 && !slices.Contains(s.Tags, "classic")
	}))
}

const settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, finalizers: [example.com/hold]}, data: {a: b, c.d: e}, stray: 1}"

func (b *bench) eachCheckCanFail(t *testing.T) {
	text := "title: t\nsteps:\n"
	add := func(request string, checks ...string) {
		for _, check := range checks {
			text += "- {name: '" + check + "', " + request + ", query: {dryRun: All}, expect: {" + check + "}}\n"
		}
	}
	add("create: "+settings, "code: 4xx", "warnings: 0", "warnings: [other]", "fields: {data.a: c}", "fields: {data: {a: b}}",
		"fields: {data: {a: b, c.d: f}}", "differs: {data.a: b}", "differs: {data.z: b}", "present: [data.z]", `absent: ["data[\"c.d\"]"]`)
	add("create: {apiVersion: v1, kind: ConfigMap, metadata: {name: A}}", "reason: Conflict", "message: other", "causes: []",
		"causes: [{field: data}]", "causes: [{type: FieldValueRequired}]", "causes: [{message: other}]")
	b.want(t, parse(t, text), 1, "16 of 16 steps were answered otherwise", `wanted field data.a "c", got "b"`)
}

func (b *bench) textStaysText(t *testing.T) {
	b.want(t, parse(t, `title: "a\n>title #"
steps:
- name: "it's $(>name) \e[0m"
  create:
    apiVersion: v1
    kind: Pod
    metadata: {name: a, annotations: &odd {a.b/c: "'\"\\ $(>body) `+"`>tick`"+` <&> $${HOME} \n\t\u202e é ##[x] {[,:]}", n2: '${repeat ab 3}'}}
    spec: {terminationGracePeriodSeconds: 7, containers: [{name: app, image: app}]}
  save: {seconds: spec.terminationGracePeriodSeconds, containers: spec.containers, odd: 'metadata.annotations["a.b/c"]'}
  expect: {code: 201, fields: {metadata.annotations: *odd, metadata.annotations.n2: ababab}}
- name: saved values keep their types
  create:
    apiVersion: v1
    kind: Pod
    metadata: {name: 'b${seconds}', annotations: {a.b/c: '${odd}', n2: ababab}}
    spec: {activeDeadlineSeconds: '${seconds}', containers: '${containers}'}
  expect: {code: 201, fields: {metadata.name: b7, spec.activeDeadlineSeconds: 7, metadata.annotations: *odd}}
`), 0, "ok      it's $(>name)")
}

func (b *bench) cannotFindOut(t *testing.T) {
	old := parse(t, "{title: t, steps: {name: x, create: "+settings+", expect: {kubernetes: <=1.24, code: 201, warnings: 0}}}")
	b.want(t, old, 3, "no answer is recorded for "+b.cluster.GitVersion)
	pinned, err := Pin(old, release.Minor(24))
	if err != nil {
		t.Fatal(err)
	}
	b.want(t, pinned, 1, "wanted warnings 0, got 1")
	b.want(t, parse(t, "{title: t, steps: [{create: "+settings+"}, {create: "+settings+"}, {name: x, get: "+settings+"}]}"), 3, "set-up failed", "already exists")
}

// signalled signals the script's whole process group, as a terminal and timeout(1) do.
func (b *bench) signalled(t *testing.T, signal syscall.Signal) {
	cmd := b.command(t, parse(t, "{title: t, steps: [{name: first, create: "+settings+"}, {name: x, get: "+settings+", until: {code: 404, timeout: 5m}}]}"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := cmd.StdoutPipe()
	if cmd.Stderr = cmd.Stdout; errors.Join(err, cmd.Start()) != nil {
		t.Fatal("bash did not start")
	}
	for lines := bufio.NewScanner(pipe); lines.Scan() && !strings.HasSuffix(lines.Text(), "first"); {
		t.Log(lines.Text())
	}
	if err := syscall.Kill(-cmd.Process.Pid, signal); err != nil {
		t.Error(err)
	}
	rest, _ := io.ReadAll(pipe) // the proxy holds the pipe too, so this waits for its end
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 3 || strings.Contains(string(rest), "Left behind") {
		t.Errorf("exit code %d, want 3 and a clean-up:\n%s", cmd.ProcessState.ExitCode(), rest)
	}
}

func TestDeclines(t *testing.T) {
	for step, reason := range map[string]string{
		"delete: {apiVersion: v1, kind: Namespace, metadata: {name: default}}":                                      "writes to /api/v1/namespaces/default,",
		"create: {apiVersion: v1, kind: ConfigMap, metadata: {name: '${id}', namespace: kube-system}}":              "writes to /api/v1/namespaces/kube-system/configmaps,",
		"apply: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: '$${id}'}}":                    "storageclasses/$${id},",
		"request: {method: DELETE, path: '/api/v1/nodes?dryRun=All&labelSelector=${id}', body: {}}":                 "writes to /api/v1/nodes,",
		"request: {path: '/api/v1/namespaces/${ns}/pods/a/exec'}":                                                   "reaches into a pod",
		`request: {method: POST, path: '/api/v1/namespaces/${ns}/pods', body: "\0"}`:                                "bytes that a script cannot hold",
		"apply: {apiVersion: v1, kind: Secret, metadata: {name: a}}, applyMode: client, query: {fieldManager: you}": "options that kubectl apply lacks",
	} {
		if _, err := Write(parse(t, "{title: t, steps: {name: x, "+step+"}}")); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, want the reason %q", step, err, reason)
		}
	}
}

func TestMarkdownHoldsTheScriptInAFenceThatItCannotClose(t *testing.T) {
	written, err := Write(parse(t, "{title: <b>, steps: {name: x, request: {method: POST, path: '/${ns}', body: \"\\n````\\n\"}}}"))
	if err != nil || !strings.Contains(written.Markdown, "\n`````bash\n"+written.Script+"`````\n") || !strings.Contains(written.Markdown, "\n\\<b\\>\n") {
		t.Errorf("%v\n%s", err, written.Markdown)
	}
}
