package try

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubequirks/kubequirks/fixtures"
	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/manifest"
	"github.com/kubequirks/kubequirks/reports"
	"github.com/kubequirks/kubequirks/scenario"
)

// bench is a server that many trials share. Each has a namespace of its own, and $id in its manifests stands for that name.
type bench struct {
	cluster   *harness.Cluster
	catalogue []*scenario.Scenario
}

func newBench(t testing.TB, cluster *harness.Cluster) bench {
	t.Helper()
	catalogue, err := fixtures.Index()
	if err != nil {
		t.Fatal(err)
	}
	return bench{cluster, catalogue}
}

func read(t testing.TB, text, id string) manifest.Set {
	t.Helper()
	if text == "" {
		return manifest.Set{}
	}
	set, err := manifest.Read([]string{manifest.Stdin}, strings.NewReader(strings.ReplaceAll(text, "$id", id)))
	if err != nil {
		t.Fatal(err)
	}
	return *set
}

func (b bench) try(t testing.TB, via, old, next string) *reports.Results {
	t.Helper()
	id := "t" + scenario.NewID()
	trial := newTrial(Plan{Old: read(t, old, id), New: read(t, next, id), Via: via, Namespace: id, Catalogue: b.catalogue})
	cells, err := trial.cells(t.Context(), b.cluster)
	if err != nil {
		t.Fatal(err)
	}
	rows := trial.rows()
	for i := range rows {
		rows[i].Cells = cells[i : i+1]
	}
	return &reports.Results{
		Subject: reports.Objects, Notes: trial.notes(), Columns: []reports.Column{{Version: b.cluster.Version}}, Scenarios: trial.byFile(rows),
	}
}

// findings gives each finding, and each skip, as a line.
func findings(results *reports.Results) []string {
	var lines []string
	for _, row := range results.Scenarios[0].Rows {
		if cell := row.Cells[0]; cell.Verdict == scenario.Skipped {
			lines = append(lines, "skipped: "+cell.Reason)
		}
		for _, f := range row.Cells[0].Findings {
			lines = append(lines, fmt.Sprintf("%d: %s | %s | %s", f.Line, f.What, f.Observed, f.Fix))
		}
	}
	return lines
}

// expect checks the exit code and every finding. In a pattern, … stands for any text.
func expect(t testing.TB, results *reports.Results, code int, patterns ...string) {
	t.Helper()
	got := findings(results)
	ok := results.ExitCode(false) == code && len(got) == len(patterns)
	for i := 0; ok && i < len(got); i++ {
		rest := got[i]
		for piece := range strings.SplitSeq(patterns[i], "…") {
			if ok {
				_, rest, ok = strings.Cut(rest, piece)
			}
		}
	}
	if !ok {
		t.Errorf("exit code %d with\n%s\nwant %d with\n%s", results.ExitCode(false), strings.Join(got, "\n"), code, strings.Join(patterns, "\n"))
	}
}

func docs(documents ...string) string { return strings.Join(documents, "\n---\n") }

func swap(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

const (
	configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a: b}}"
	namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: $id}}"
	service   = "{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {ports: [{port: 80, protocol: TCP}]}}"
	pod       = "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: app, image: app}]}}"
	claim     = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
	job       = "{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: v1}]}}}}"
	widget    = "{apiVersion: $id.example.com/v1, kind: Widget, metadata: {name: w}, spec: {ttl: 1h}}"
	widgetV1  = "{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {ttl: {type: string, format: duration}}}}}}}"
	widgetCRD = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.$id.example.com}, " +
		"spec: {group: $id.example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [" + widgetV1 + "]}}"

	statefulSet = `apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers:
      - name: db
        image: db:1
        env:
        - {name: HOST, value: db}
        - {name: PORT, value: "5432"}
        resources: {limits: {cpu: "0.5", memory: 1024Mi}}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: 1Gi}}`
)
