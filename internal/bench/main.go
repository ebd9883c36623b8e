// Command bench prints the ratios of docs/performance.md. Run it from the repository's root, by make bench.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/kubequirks/kubequirks/fixtures"
	"github.com/kubequirks/kubequirks/harness/binaries"
	"github.com/kubequirks/kubequirks/release"
)

const (
	kubequirks   = "bin/kubequirks"
	manyVersions = 14
)

type bench struct {
	store  *binaries.Store
	many   []release.Version
	one    release.Version
	rounds int
}

func main() {
	log.SetFlags(0)
	b := bench{}
	flag.IntVar(&b.rounds, "rounds", 5, "rounds of each comparison on one version")
	only := flag.String("only", "", "run one comparison: traps, catalogue, versions, scale or startup")
	plain := flag.Bool("plain", false, "be the yardstick, given the paths of kube-apiserver and etcd")
	if flag.Parse(); *plain {
		plainEnvtest(flag.Arg(0), flag.Arg(1))
		return
	}
	b.store = must(binaries.Open(binaries.OptionsFromEnv()))
	// Only these releases can run the whole catalogue.
	for _, v := range release.NewestPatches(b.store.Cached(context.Background())) {
		if _, err := b.store.Get(context.Background(), v, binaries.ControllerManager); err == nil {
			b.many = append(b.many, v)
		}
	}
	b.many = b.many[max(0, len(b.many)-manyVersions):]
	b.one = must(b.store.Resolve(context.Background(), must(release.ParseSpec("1.34"))))[0]

	fmt.Println("| what | against | ours | theirs | ratio | goal |\n|---|---|---|---|---|---|")
	for _, comparison := range []struct {
		name string
		run  func()
	}{{"traps", b.traps}, {"catalogue", b.catalogue}, {"versions", b.versions}, {"scale", b.scale}, {"startup", b.startup}} {
		if *only == "" || *only == comparison.name {
			comparison.run()
		}
	}
}

func (b bench) traps() {
	args := []string{kubequirks, "run", "--k8s", b.one.String()}
	for _, s := range must(fixtures.Index()) {
		if slices.Contains(s.Tags, "classic") && len(s.Controllers) == 0 {
			args = append(args, s.Name)
		}
	}
	times := sideBySide(b.rounds, args, b.plain(b.one))
	row("the five traps on "+b.one.String(), "a plain envtest start and stop", times[0], times[1], 1.1)
}

func (b bench) catalogue() {
	times := sideBySide(b.rounds, []string{kubequirks, "run", "--k8s", b.one.String()}, b.plain(b.one))
	row("the whole catalogue on "+b.one.String(), "the same", times[0], times[1], 1.5)
}

func (b bench) versions() {
	var theirs time.Duration
	for _, v := range b.many {
		theirs += measure(b.plain(v)).took
	}
	ours := measure([]string{kubequirks, "run", "--k8s", release.Join(b.many)}).took
	row(fmt.Sprintf("the whole catalogue on %d versions", len(b.many)), "as many plain starts and stops", ours, theirs, 1.0)
}

// scale takes a run of one request as the cost of the boot.
func (b bench) scale() {
	dir := must(os.MkdirTemp("", "bench"))
	defer os.RemoveAll(dir)
	for i := range 10 {
		check(os.CopyFS(filepath.Join(dir, "ten", fmt.Sprint(i)), os.DirFS("fixtures")))
	}
	idle := filepath.Join(dir, "idle.yaml")
	check(os.WriteFile(idle, []byte("{title: t, steps: [{name: s, request: {path: /version}}]}"), 0o600))
	on := func(path string) []string { return []string{kubequirks, "run", "--k8s", b.one.String(), path} }
	times := sideBySide(3, on(idle), on("fixtures"))
	ten := measure(on(filepath.Join(dir, "ten")))
	row("ten times the scenarios, after boot", "once", ten.took-times[0], times[1]-times[0], 11)
	fmt.Printf("| our own memory in that run | | %d MB | | | 300 MB |\n", ten.peakKB/1000)
}

func (b bench) startup() {
	commands := [][]string{
		{b.path(b.one, binaries.Kubectl), "version", "--client"},
		{kubequirks, "list"}, {kubequirks, "explain", "updates to parameters are forbidden"}, {kubequirks, "--help"},
	}
	times := sideBySide(10*b.rounds, commands...)
	for i, command := range commands[1:] {
		row("`"+command[1]+"`", "`kubectl version --client`", times[i+1], times[0], 1.0)
	}
}

func (b bench) path(v release.Version, program binaries.Program) string {
	return must(b.store.Get(context.Background(), v, program)).Path
}

func (b bench) plain(v release.Version) []string {
	return []string{must(os.Executable()), "-plain", b.path(v, binaries.APIServer), b.path(v, binaries.Etcd)}
}

func row(what, against string, ours, theirs time.Duration, goal float64) {
	ratio, verdict := float64(ours)/float64(theirs), ""
	if ratio > goal {
		verdict = ", missed"
	}
	fmt.Printf("| %s | %s | %.3g s | %.3g s | %.2f | %.1f%s |\n", what, against, ours.Seconds(), theirs.Seconds(), ratio, goal, verdict)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
