package try

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/harness/binaries"
	"github.com/kubequirks/kubequirks/internal/testbed"
	"github.com/kubequirks/kubequirks/scenario"
)

var everyVia = []string{ViaApply, ViaServerSide, ViaReplace}

type upgrade struct {
	name     string
	vias     []string // all if nil
	old, new string
	code     int
	findings []string
}

func (b bench) each(t *testing.T, upgrades []upgrade, also func(t *testing.T, u upgrade, via string)) {
	for _, u := range upgrades {
		if u.vias == nil {
			u.vias = everyVia
		}
		for _, via := range u.vias {
			t.Run(u.name+" via "+via, func(t *testing.T) {
				expect(t, b.try(t, via, u.old, u.new), u.code, u.findings...)
				if also != nil {
					also(t, u, via)
				}
			})
		}
	}
}

func TestOnARecentServer(t *testing.T) {
	t.Parallel()
	b := newBench(t, testbed.Start(t, testbed.Recent, harness.Options{}))
	t.Run("agrees with kubectl", b.agreesWithKubectl)
	t.Run("findings", b.recentFindings)
	b.onAnyVersion(t)
}

func TestOnAnOldServer(t *testing.T) {
	t.Parallel()
	b := newBench(t, testbed.Start(t, testbed.Oldest, harness.Options{}))
	creating := []string{ViaApply, ViaReplace}
	b.each(t, []upgrade{
		{"a misspelt field", creating, "", swap(statefulSet, "env:", "envs:"), 1, []string{"13: spec.template.spec.containers[0].envs is silently dropped"}},
		{"a false that is too new", creating, "", swap(pod, "spec: {", "spec: {hostUsers: false, hostPID: false, "), 1, []string{"spec.hostUsers is silently dropped"}},
		{"a pruned field", creating, "", docs(widgetCRD, swap(widget, "ttl: 1h", "size: 0")), 1, []string{"3: spec.size is silently dropped…add it to the CRD"}},
		{"an API that is too new", creating, "", "{apiVersion: batch/v1, kind: CronJob, metadata: {name: c}}", 1, []string{"is not served; use batch/v1beta1"}},
	}, nil)
	b.onAnyVersion(t)
}

func (b bench) onAnyVersion(t *testing.T) {
	t.Run("live state", b.liveState)
	t.Run("exports", b.exports)
	t.Run("secrets", b.secretsStayOut)
	t.Run("callouts", b.nothingIsCalled)
}

// agreesWithKubectl holds each upgrade that needs no live state to the real kubectl's exit code.
func (b bench) agreesWithKubectl(t *testing.T) {
	binary, kubeconfig, cache := testbed.Binary(t, testbed.Recent, binaries.Kubectl), testbed.Kubeconfig(t, b.cluster), t.TempDir()
	commands := map[string]string{ViaApply: "apply", ViaServerSide: "apply --server-side", ViaReplace: "replace"}
	confirm := func(t *testing.T, u upgrade, via string) {
		id := "k" + scenario.NewID()
		kubectl := func(command, manifests string) ([]byte, error) {
			args := append(strings.Fields(command), "--kubeconfig", kubeconfig, "--cache-dir", cache, "-n", id, "-f", "-")
			cmd := exec.CommandContext(t.Context(), binary, args...)
			cmd.Stdin = strings.NewReader(swap(manifests, "$id", id))
			return cmd.CombinedOutput()
		}
		if out, err := kubectl(swap(commands[via], "replace", "create"), docs(namespace, u.old)); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		if out, err := kubectl(commands[via], u.new); (err != nil) != (u.code != 0) {
			t.Errorf("kubectl disagrees (%v): %s", err, out)
		}
	}
	applying, big := []string{ViaApply, ViaServerSide}, swap(configMap, "a: b", "a: "+strings.Repeat("b", 300<<10))
	b.each(t, []upgrade{
		{"allowed changes", nil, docs(statefulSet, service), docs(swap(statefulSet, "db:1", "db:2"), service), 0, nil},
		{"an immutable field among allowed changes", nil, statefulSet, swap(statefulSet, "db:1", "db:2", "1Gi", "2Gi"), 1, []string{
			`21: refused: spec.volumeClaimTemplates[0].spec.resources.requests.storage changes from "1Gi" to "2Gi" | spec: Forbidden…statefulset-claim-template-resize`,
		}},
		{"a removed immutable field", nil, swap(statefulSet, "serviceName: db", "serviceName: db\n  podManagementPolicy: Parallel"), statefulSet, 1, []string{
			`spec.podManagementPolicy changes from "Parallel" to unset`,
		}},
		{"an unknown field", nil, statefulSet, swap(statefulSet, "env:", "envs:"), 1, []string{"13: this version has no field…envs"}},
		{"a number for a string", nil, statefulSet, swap(statefulSet, `"5432"`, "5432"), 1, []string{"15: refused: spec.template.spec.containers[0].env[1].value"}},
		{"a Job's image", applying, job, swap(job, "image: v1", "image: v2"), 1, []string{`containers[0].image changes from "v1" to "v2"…field is immutable`}},
		{"the same Job", applying, job, job, 0, nil},
		{"too big for last-applied", []string{ViaApply}, configMap, big, 1, []string{"metadata.annotations: Too long…annotations-256k"}},
		{"big", []string{ViaServerSide, ViaReplace}, configMap, big, 0, nil},
		{"generateName", applying, "", swap(configMap, "name:", "generateName:"), 1, []string{"kubectl would not send it"}},
		{"annotations as a list", []string{ViaApply}, "", swap(configMap, "name: c", "name: c, annotations: [a]"), 1, []string{"must be a mapping"}},
		{"a name with a slash", applying, "", swap(configMap, "name: c", "name: a/b"), 1, []string{"invalid resource name"}},
		{"a removed API", []string{ViaApply}, "", "{apiVersion: extensions/v1beta1, kind: Ingress, metadata: {name: i}}", 1, []string{
			"is not served; use networking.k8s.io/v1…ingress-v1beta1-removed",
		}},
	}, confirm)
}

func (b bench) recentFindings(t *testing.T) {
	one := []string{ViaApply}
	widerCRD, widerWidget := swap(widgetCRD, "ttl:", "size: {type: integer}, ttl:"), swap(widget, "ttl: 1h", "size: 1")
	b.each(t, []upgrade{
		{"every fault at once", nil, "", docs(swap(pod, "spec: {", "spec: {a.b: 1, c: 1, activeDeadlineSeconds: -5, "), swap(service, "80", "0")), 1, []string{
			"this version has no field", "this version has no field", "1: refused…pod-deadline", "3: refused | spec.ports[0].port", "3: refused | spec.ports[0].targetPort",
		}},
		{"a warning", one, "", swap(statefulSet, "1024Mi", "100m"), 0, []string{"16: the server warns…fractional byte"}},
		{"a namespace that comes late", one, "", docs(configMap, namespace), 1, []string{"1: in the files' order…before its Namespace (stdin:3) | namespaces…not found"}},
		{"a CRD that comes late", nil, "", docs(widget, widgetCRD), 1, []string{"1: in the files' order…before its CRD (stdin:3)…cr-before-crd"}},
		{"late but there already", nil, docs(widgetCRD, widget), docs(widget, widgetCRD, namespace), 0, nil},
		{"a field that the new CRD adds", nil, docs(widgetCRD, widget), docs(widerCRD, widerWidget), 0, nil},
		{"used before it is added", one, docs(widgetCRD, widget), docs(widerWidget, widerCRD), 1, []string{`before its CRD…unknown field "spec.size"`}},
		{"no CRD", one, "", widget, 1, []string{"is not served; if your cluster has its CRD…cr-before-crd"}},
		{"another version", one, "", docs(widgetCRD, swap(widget, "/v1", "/v2")), 1, []string{"is not served; use ….example.com/v1"}},
		{"a refused CRD", one, "", docs(swap(widgetCRD, "Namespaced", "Local"), widget), 1, []string{"spec.scope", "skipped: its CRD was refused"}},
		{"seven days", nil, "", docs(widgetCRD, swap(widget, "1h", "7d")), 1, []string{`3: spec.ttl is stored as "7d"…duration-days`}},
		{"an old object that is refused", one, swap(service, "80", "0"), service, 0, []string{"tried as a first install"}},
		{"an item without its merge key", one, statefulSet, swap(statefulSet, "name: HOST, ", ""), 1, []string{"kubectl would not send it…merge key"}},
		{"the same Job", []string{ViaReplace}, job, job, 1, []string{
			"spec.selector changes…to unset | spec.selector: Required value…job-put-original", "spec.template.metadata changes…job-put-original",
		}},
	}, nil)
}

func (b bench) liveState(t *testing.T) {
	classed, applying := swap(claim, "spec: {", "spec: {storageClassName: $id, "), []string{ViaApply, ViaServerSide}
	fixedSize := "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: $id}, provisioner: example.com/disk}"
	b.each(t, []upgrade{
		{"a bound claim", []string{ViaReplace}, classed, classed, 1, []string{`spec.volumeName changes from "pv-…" to unset | spec: Forbidden…explain pvc-replace`}},
		{"a claim in the default class", []string{ViaReplace}, claim, claim, 1, []string{"spec.storageClassName changes", "spec.volumeName changes"}},
		{"a claim with its volume copied in", nil, classed, swap(classed, "spec: {", "spec: {volumeName: pvc-1, "), 0, nil},
		{"an empty volumeName", []string{ViaApply}, claim, swap(claim, "spec: {", "spec: {volumeName: '', "), 1, []string{"explain pvc-apply-empty-volumename"}},
		{"a field that the binder owns", []string{ViaServerSide}, claim, swap(claim, "spec: {", "spec: {volumeName: '', "), 1, []string{
			`spec.volumeName changes…conflict with "kube-controller-manager"`,
		}},
		{"growth in the default class", applying, claim, swap(claim, "1Gi", "2Gi"), 0, nil},
		{"growth in an assumed class", applying, classed, swap(classed, "1Gi", "2Gi"), 0, nil},
		{"growth that the class forbids", []string{ViaApply}, docs(fixedSize, classed), swap(classed, "1Gi", "2Gi"), 1, []string{`storage changes from "1Gi" to "2Gi"…must support resize`}},
		{"access modes", applying, claim, swap(claim, "Once", "Many"), 1, []string{`spec.accessModes[0] changes…Keep the old value`}},
		{"a Service turns headless", applying, service, swap(service, "spec: {", "spec: {clusterIP: None, "), 1, []string{`spec.clusterIP changes from "10.0.…" to "None"`}},
		{"a scheduled pod", []string{ViaReplace}, pod, pod, 1, []string{"spec.nodeName changes…Apply or patch"}},
	}, nil)
}

func (b bench) exports(t *testing.T) {
	exported := func(value string, pairs ...string) string {
		return swap(swap(value, pairs...), "metadata: {name", "metadata: {uid: 0a1b, resourceVersion: '42', creationTimestamp: '2024-01-01T00:00:00Z', name")
	}
	boundClaim := exported(claim, "spec: {", "status: {phase: Bound, capacity: {storage: 1Gi}}, spec: {volumeName: pvc-1, storageClassName: $id, volumeMode: Filesystem, ")
	doneJob := exported(job, "template: {", "selector: {matchLabels: {controller-uid: 0a1b}}, template: {metadata: {labels: {controller-uid: 0a1b}}, ")
	pinned := swap(service, "spec: {", "spec: {clusterIP: 172.20.3.4, ")
	owned := swap(exported(configMap), "uid:", "managedFields: [{manager: helm, operation: Update, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {'f:data': {'f:a': {}}}}], uid:")
	sidecar := exported(statefulSet, "      containers:\n", "      containers:\n      - {name: proxy, image: proxy}\n", "metadata: {name: data}", "metadata: { name: data}")
	applying := []string{ViaApply, ViaServerSide}
	b.each(t, []upgrade{
		{"as the old release", applying, docs(boundClaim, doneJob, exported(configMap), sidecar), docs(swap(claim, "1Gi", "2Gi"), job, swap(configMap, "a: b", "a: c"), statefulSet), 0, nil},
		{"as both releases", nil, docs(boundClaim, doneJob), docs(boundClaim, doneJob), 0, nil},
		{"replaced", []string{ViaReplace}, boundClaim, swap(claim, "spec: {", "spec: {storageClassName: $id, "), 1, []string{`spec.volumeName changes from "pvc-1" to unset`}},
		{"with their owners", []string{ViaServerSide}, owned, swap(configMap, "a: b", "a: c"), 1, []string{`data.a changes from "b" to "c"…conflict with "helm"`}},
		{"with addresses of another range", []string{ViaApply}, docs(exported(pinned), swap(pinned, "name: s", "name: t", "3.4", "3.5")), docs(service, swap(pinned, "name: s", "name: t", "3.4", "3.6")), 1, []string{
			`3: refused: spec.clusterIP changes from "172.20.3.5" to "172.20.3.6"`,
		}},
	}, nil)
}
