package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubequirks/kubequirks/fixtures"
	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/testbed"
	"github.com/kubequirks/kubequirks/reports"
	"github.com/kubequirks/kubequirks/scenario"
)

// vendor is a real control plane that kubequirks only knows through a kubeconfig.
type vendor struct {
	*sandbox
	cluster    *harness.Cluster
	client     *client.Client
	kubeconfig string
}

func newVendor(t *testing.T, minor string, options harness.Options) *vendor {
	v := &vendor{sandbox: newSandbox(t)}
	v.cluster = testbed.Start(t, minor, options)
	v.kubeconfig = testbed.Kubeconfig(t, v.cluster)
	var err error
	v.client, err = client.New(v.cluster.Config)
	v.Expect(err).NotTo(HaveOccurred())
	return v
}

func (v *vendor) setUp(steps string) {
	v.t.Helper()
	s, err := scenario.Parse("set-up", []byte("title: t\nsteps:\n- {name: s, request: {path: /version}}"+steps))
	v.Expect(err).NotTo(HaveOccurred())
	v.Expect(scenario.Replay(v.t.Context(), s, scenario.Target{Config: v.cluster.Config, Version: v.cluster.Version, Namespace: "default", Live: v.cluster.Live}).Err).To(Succeed())
}

// everything lists each object but events and leases, with its UID and generation.
func (v *vendor) everything() []string {
	var all []string
	lists, _ := discovery.NewDiscoveryClientForConfigOrDie(v.cluster.Config).ServerPreferredResources()
	for _, list := range lists {
		for _, r := range list.APIResources {
			if !slices.Contains(r.Verbs, "watch") || r.Name == "events" || r.Name == "leases" {
				continue
			}
			response, err := v.client.Get(v.t.Context(), client.Resource{APIVersion: list.GroupVersion, Plural: r.Name}.Path("", "", ""))
			v.Expect(err).NotTo(HaveOccurred())
			for _, item := range object.At[[]any](response.Object(), "items") {
				m := object.At[map[string]any](item, "metadata")
				all = append(all, fmt.Sprint(r.Name, " ", m["namespace"], "/", m["name"], " ", m["uid"], " ", m["generation"], " ", m["labels"]))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// settled is everything, once the cluster's own controllers have finished starting.
func (v *vendor) settled() []string {
	before := v.everything()
	for {
		time.Sleep(2 * time.Second)
		now := v.everything()
		if slices.Equal(now, before) {
			return now
		}
		before = now
	}
}

// expectAsItWas allows for the garbage collector, which follows a deletion in its own time.
func (v *vendor) expectAsItWas(before []string) {
	v.t.Helper()
	v.Eventually(v.everything, 15*time.Second, time.Second).Should(ConsistOf(before))
}

func (v *vendor) awaitObject(path, name string) {
	v.t.Helper()
	v.Eventually(func() (string, error) {
		response, err := v.client.Get(v.t.Context(), path)
		if err != nil {
			return "", err
		}
		return string(response.Body), nil
	}, patience, 100*time.Millisecond).Should(ContainSubstring(name))
}

func withVerdict(results *reports.Results, verdict scenario.Verdict) []string {
	var names []string
	for _, s := range results.Scenarios {
		if slices.ContainsFunc(s.NamedRows(), func(row reports.Row) bool { return row.Cells[0].Verdict == verdict }) {
			names = append(names, s.Name)
		}
	}
	return names
}

const stubborn = `title: Objects with finalizers, in and beyond its namespace
steps:
- create: {apiVersion: v1, kind: Namespace, metadata: {name: 'more-${id}'}}
- create: {apiVersion: v1, kind: ConfigMap, metadata: {name: held, namespace: 'more-${id}', finalizers: [example.com/hold]}}
- create: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: '${id}', finalizers: [example.com/hold]}, provisioner: example.com/x}
- create: {apiVersion: v1, kind: ConfigMap, metadata: {name: stubborn, finalizers: [example.com/hold]}}
- pause: 5m
- {name: never, request: {path: /version}}
`

func TestTheCatalogueOnASharedCluster(t *testing.T) {
	for minor, atOnce := range map[string]int{testbed.FirstCEL: 1, testbed.Recent: 2} {
		t.Run(minor, func(t *testing.T) {
			v := newVendor(t, minor, harness.Options{FullControlPlane: true})
			before := v.settled()
			var runs []*invocation
			for range atOnce {
				runs = append(runs, v.start("--kubeconfig", v.kubeconfig, "--vendor", "Acme", "--product", "Kube"))
			}
			for _, run := range runs {
				results := v.finish(run, 0)
				v.Expect(withVerdict(results, scenario.Skipped)).To(ConsistOf(declaredUnsafe(v)), "every other fixture must be safe to share a cluster with:\n%s", run.said())
				v.Expect(withVerdict(results, scenario.Unrecorded)).To(BeEmpty())
				v.Expect(run.said()).To(MatchRegexp(`Qualification of Acme Kube \(v1\.\d+\.\d+\) against\s+catalogue\s+sha256:\w+:\s+partial`))
			}
			v.expectAsItWas(before)
		})
	}
}

func declaredUnsafe(v *vendor) []string {
	catalogue, err := fixtures.All()
	v.Expect(err).NotTo(HaveOccurred())
	var names []string
	for _, s := range catalogue {
		if (s.Exclusive || s.Disruptive) && !s.BareOnly && s.Kubernetes.Contains(v.cluster.Version) {
			names = append(names, s.Name)
		}
	}
	return names
}

func TestASharedClusterIsLeftAsItWas(t *testing.T) {
	v := newVendor(t, testbed.Recent, harness.Options{FullControlPlane: true})
	v.setUp(`
- create: {apiVersion: v1, kind: Namespace, metadata: {name: team}}
- create: {apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, namespace: team}}
  query: {fieldManager: somebody}
- create: {apiVersion: v1, kind: Secret, metadata: {name: theirs, namespace: team}, stringData: {password: swordfish}}
  query: {fieldManager: somebody}
- create:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: admin, namespace: team}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}
    subjects: [{kind: User, name: tenant}]
  query: {fieldManager: somebody}`)
	before := v.settled()
	file := testbed.WriteFile(t, "stubborn.yaml", stubborn)

	t.Log("a dry run")
	preview, err := exec.Command("kubequirks", "run", file, "--kubeconfig", v.kubeconfig, "--dry-run").Output()
	v.Expect(string(preview), err).To(And(ContainSubstring("#   /apis/storage.k8s.io/v1/storageclasses/${id}\n"), ContainSubstring(`resources: ["configmaps","namespaces"]`)))

	t.Log("Ctrl-C")
	run := v.start(file, "--kubeconfig", v.kubeconfig)
	v.awaitObject("/api/v1/configmaps", "stubborn")
	v.Expect(run.Process.Signal(os.Interrupt)).To(Succeed())
	v.finish(run, 3)
	v.expectAsItWas(before)

	t.Log("kill -9, and clean")
	run = v.start(file, "--kubeconfig", v.kubeconfig)
	v.awaitObject("/api/v1/configmaps", "stubborn")
	v.Expect(run.Process.Kill()).To(Succeed())
	_ = run.Wait()
	v.Expect(exec.Command("kubequirks", "clean", "--kubeconfig", v.kubeconfig, "--older-than", "1h").Output()).To(BeEmpty())
	v.Expect(exec.Command("kubequirks", "clean", "--kubeconfig", v.kubeconfig).Output()).To(ContainSubstring("/storageclasses/kq"))
	v.expectAsItWas(before)

	t.Log("a user of one namespace, who logs in through an exec plugin")
	tenant := v.tenantKubeconfig()
	run = v.start("--kubeconfig", tenant, "--context", "tenant")
	results := v.finish(run, 0)
	v.Expect(results.Qualification.Result).To(Equal("partial"))
	v.Expect(withVerdict(results, scenario.AsExpected)).To(ContainElement("pod-deadline"))
	v.Expect(run.said()).To(ContainSubstring("this user may not create storageclasses.storage.k8s.io"))

	t.Log("other people's objects")
	run = v.start("--kubeconfig", tenant, "--context", "tenant", testbed.WriteFile(t, "nosy.yaml", `title: t
steps:
- {name: read, list: {apiVersion: v1, kind: Secret}, show: ['items[0].data.password']}
- {name: label, patch: {apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, labels: {ours: now}}}}`))
	stored, _ := json.Marshal(v.finish(run, 3))
	v.Expect(string(stored)).To(And(ContainSubstring("this run did not create"), Not(ContainSubstring("c3dvcmRmaXNo"))))
	v.expectAsItWas(before)
}

func (v *vendor) tenantKubeconfig() string {
	config, err := clientcmd.LoadFromFile(v.kubeconfig)
	v.Expect(err).NotTo(HaveOccurred())
	credential := object.JSON(map[string]any{
		"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential",
		"status": map[string]any{"clientCertificateData": string(v.cluster.Config.CertData), "clientKeyData": string(v.cluster.Config.KeyData)},
	})
	config.AuthInfos["tenant"] = &clientcmdapi.AuthInfo{Impersonate: "tenant", Exec: &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		Command: "cat", Args: []string{testbed.WriteFile(v.t, "credential", credential)},
	}}
	config.Contexts["tenant"] = &clientcmdapi.Context{Cluster: config.Contexts[config.CurrentContext].Cluster, AuthInfo: "tenant", Namespace: "team"}
	data, err := clientcmd.Write(*config)
	v.Expect(err).NotTo(HaveOccurred())
	return testbed.WriteFile(v.t, "tenant", string(data))
}

func TestADistributionDeviatesInJustTheScenariosConcerned(t *testing.T) {
	v := newVendor(t, testbed.Recent, harness.Options{APIServerFlags: []string{
		"disable-admission-plugins=PodSecurity", "feature-gates=RelaxedServiceNameValidation=true",
	}})
	before := v.settled()
	results := v.finish(v.start("--kubeconfig", v.kubeconfig), 1)
	v.Expect(results.Qualification.Result).To(Equal("deviates"))
	deviating := withVerdict(results, scenario.Deviates)
	v.Expect(deviating).To(ConsistOf("pod-security-enforce", "pod-security-probe-host", "service-name-digit"))
	v.expectAsItWas(before)

	known := testbed.WriteFile(t, "known.yaml", "- {scenario: service-name-digit, reason: we allow it}\n- {scenario: pod-deadline, reason: mended since}")
	run := v.start("service-name-digit", "pod-deadline", "--kubeconfig", v.kubeconfig, "--known", known)
	v.Expect(v.finish(run, 0).Qualification.NoLongerDeviate).To(ConsistOf(HaveField("Scenario", "pod-deadline")))
	v.Expect(strings.Join(strings.Fields(run.said()), " ")).To(And(ContainSubstring("known we allow it"), ContainSubstring("conformant, with")))

	v.setUp(`
- create:
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: no-pods}
    spec:
      matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
      validations: [{expression: 'false', message: pods are not welcome}]
- create:
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: no-pods}
    spec: {policyName: no-pods, validationActions: [Deny]}
- create: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: i}]}}
  query: {dryRun: All}
  until: {code: 422, timeout: 1m}`)
	results = v.finish(v.start("pod-deadline", "--kubeconfig", v.kubeconfig), 3)
	v.Expect(results.Scenarios[0].NamedRows()[0].Cells[0].Reason).To(ContainSubstring("pods are not welcome"))
}
