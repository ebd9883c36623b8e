package try

import (
	"fmt"
	"io"
	"runtime"
	"runtime/metrics"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/testbed"
	"github.com/kubequirks/kubequirks/reports"
)

// BenchmarkScaling compares an upgrade of 2,000 objects with one of 200, each on a server that has just booted,
// from reading the files to writing the reports. A tenth of the objects are refused.
func BenchmarkScaling(b *testing.B) {
	var small, large cost
	for b.Loop() {
		small.add(b, 200)
		large.add(b, 2000)
		small.add(b, 200) // on both sides, so that a change in the machine's load counts for less
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(2*large.seconds/small.seconds, "time-ratio")
	b.ReportMetric(2*large.cpu/small.cpu, "cpu-ratio")
	b.ReportMetric(2*large.allocated/small.allocated, "allocated-ratio")
	b.ReportMetric(2*large.peak/small.peak, "peak-heap-ratio")
}

type cost struct{ seconds, cpu, allocated, peak float64 }

func (c *cost) add(b *testing.B, objects int) {
	old, next := []string{widgetCRD}, []string{widgetCRD}
	for i := range objects / 10 {
		secret := fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: password-%d}}", i)
		group := docs(configMap, secret, service, claim, job, pod, widget, statefulSet, swap(configMap, "name: c", "name: d"), swap(widget, "name: w", "name: x"))
		group = swap(group, "metadata: {name: ", fmt.Sprintf("metadata: {name: n%d-", i))
		old, next = append(old, group), append(next, swap(group, "a: b", "a: c", "db:1", "db:2", "image: v1", "image: v2"))
	}
	bench := newBench(b, testbed.Start(b, testbed.Recent, harness.Options{}))
	defer func() { _ = bench.cluster.Stop() }()

	runtime.GC()
	cpu := cpuSeconds(b, bench.cluster)
	allocated, peak, started := metric("/gc/heap/allocs:bytes"), watchHeap(), time.Now()
	results := bench.try(b, ViaApply, docs(old...), docs(next...))
	_, _, _ = reports.WriteText(io.Discard, results, false), reports.WriteJSON(io.Discard, results), reports.WriteHTML(io.Discard, results)
	c.seconds += time.Since(started).Seconds()
	c.allocated += metric("/gc/heap/allocs:bytes") - allocated
	c.peak += peak()
	c.cpu += cpuSeconds(b, bench.cluster) - cpu
	if tally := results.Tally(); tally.Deviates != objects/10 || tally.AsExpected != objects*9/10+1 {
		b.Fatal(tally)
	}
}

// cpuSeconds is what this process and the API server have used. Unlike the clock, it holds on a busy machine.
func cpuSeconds(b *testing.B, cluster *harness.Cluster) float64 {
	c, err := client.New(cluster.Config)
	if err != nil {
		b.Fatal(err)
	}
	response, err := client.Must(c.Get(b.Context(), "/metrics"))
	if err != nil {
		b.Fatal(err)
	}
	var server float64
	var own syscall.Rusage
	_, line, _ := strings.Cut(string(response.Body), "\nprocess_cpu_seconds_total ")
	if _, err := fmt.Sscan(line, &server); err != nil || syscall.Getrusage(syscall.RUSAGE_SELF, &own) != nil {
		b.Fatal("no CPU time to be had: ", err)
	}
	return server + time.Duration(own.Utime.Nano()+own.Stime.Nano()).Seconds()
}

func metric(name string) float64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64())
}

// watchHeap samples the heap until the function that it gives is asked for the peak.
func watchHeap() func() float64 {
	result := make(chan float64)
	go func() {
		for peak := 0.0; ; {
			peak = max(peak, metric("/memory/classes/heap/objects:bytes"))
			select {
			case result <- peak:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	}()
	return func() float64 { return <-result }
}
