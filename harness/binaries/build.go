package binaries

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/mod/modfile"

	"github.com/kubequirks/kubequirks/internal/progress"
	"github.com/kubequirks/kubequirks/release"
)

const (
	kubernetesModule = "k8s.io/kubernetes"
	etcdModule       = "go.etcd.io/etcd/server/v3"
	etcdVersion      = "v3.6.17"
)

// builder compiles a program from its Go module, which the go command checks against the checksum database.
type builder struct {
	log *progress.Printer
}

func (*builder) name() string { return "build" }

func (b *builder) has(ctx context.Context, v release.Version) bool {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	_, err := b.kubernetesGoMod(ctx, v)
	return err == nil
}

func (b *builder) supply(ctx context.Context, v release.Version, program Program, dir string) error {
	if _, err := exec.LookPath("go"); err != nil {
		return ErrNotFound
	}
	goMod, target, stamps := fmt.Sprintf("module build\ngo 1.24\nrequire %s %s\n", etcdModule, etcdVersion), etcdModule, ""
	if program == APIServer {
		upstream, err := b.kubernetesGoMod(ctx, v)
		if err != nil {
			return err
		}
		goMod, target = consumerGoMod(upstream, v), kubernetesModule+"/cmd/kube-apiserver"
		// Which of the two /version reads depends on the release.
		for _, pkg := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
			stamps += fmt.Sprintf(" -X %[1]s.gitVersion=v%[2]s -X %[1]s.gitMajor=1 -X %[1]s.gitMinor=%[3]d", pkg, v, v.Minor)
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "go.mod"), []byte(goMod), 0o644); err != nil {
		return err
	}
	task := label(v, program)
	b.log.Linef("building %s from its Go module, once; this takes minutes", task)
	defer b.tick(task)()
	_, err := output(goCommand(ctx, dir, "build", "-mod=mod", "-trimpath", "-gcflags=all=-dwarf=false", "-ldflags=-s -w"+stamps, "-o", string(program), target))
	return err
}

// tick shows the time spent until it is stopped.
func (b *builder) tick(task string) (stop func()) {
	done, started := make(chan struct{}), time.Now()
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(time.Second):
				b.log.Status(task, "building for "+time.Since(started).Round(time.Second).String())
			}
		}
	}()
	return func() {
		done <- struct{}{}
		b.log.Done(task)
	}
}

func (*builder) kubernetesGoMod(ctx context.Context, v release.Version) (*modfile.File, error) {
	out, err := output(goCommand(ctx, os.TempDir(), "list", "-m", "-json", kubernetesModule+"@v"+v.String()))
	if err != nil {
		return nil, err
	}
	var module struct{ GoMod string }
	if err := json.Unmarshal(out, &module); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(module.GoMod)
	if err != nil {
		return nil, err
	}
	return modfile.Parse(module.GoMod, data, nil)
}

// consumerGoMod requires Kubernetes and points each of its staging modules at the published copy.
// It keeps the go and godebug lines, which decide the runtime's defaults.
func consumerGoMod(upstream *modfile.File, v release.Version) string {
	var text strings.Builder
	fmt.Fprintf(&text, "module build\nrequire %s v%s\n", kubernetesModule, v)
	if upstream.Go != nil {
		fmt.Fprintf(&text, "go %s\n", upstream.Go.Version)
	}
	for _, setting := range upstream.Godebug {
		fmt.Fprintf(&text, "godebug %s=%s\n", setting.Key, setting.Value)
	}
	for _, replace := range upstream.Replace {
		if strings.HasPrefix(replace.New.Path, "./staging/") {
			fmt.Fprintf(&text, "replace %[1]s => %[1]s v0.%d.%d\n", replace.Old.Path, v.Minor, v.Patch)
		}
	}
	return text.String()
}

func goCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := command(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off", "GOFLAGS=-buildvcs=false", "GOOS=", "GOARCH=", "GOTMPDIR="+dir)
	return cmd
}
