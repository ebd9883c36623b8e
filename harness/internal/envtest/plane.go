package envtest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/kubequirks/kubequirks/harness/binaries"
	"github.com/kubequirks/kubequirks/harness/internal/provider"
	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/scratch"
	"github.com/kubequirks/kubequirks/release"
)

const (
	// A busy CI runner can need well over envtest's 20 s.
	startTimeout = 3 * time.Minute
	// A server's heap only grows while it boots, so collecting it often is wasted work.
	lazyCollector = "GOGC=400"
)

// plane is one control plane. It uses envtest's ControlPlane and not its Environment,
// which obeys USE_EXISTING_CLUSTER and tries a crashed server five times on the same ports.
type plane struct {
	Provider
	version      release.Version
	featureGates map[string]bool

	dir             *scratch.Dir
	control         envtest.ControlPlane
	etcd, apiServer *process
	processes       []*process // all that live as long as the plane
	admin           *envtest.AuthenticatedUser
	client          *client.Client
}

func (p *plane) start(ctx context.Context, apiServer, etcd binaries.Binary) (_ *provider.Server, err error) {
	if p.dir, err = scratch.New(os.TempDir()); err != nil {
		return nil, err
	}
	if err := errors.Join(p.prepareEtcd(etcd), p.prepareAPIServer(apiServer)); err != nil {
		return nil, err
	}
	etcdVersion := make(chan string, 1)
	go func() { etcdVersion <- versionOfEtcd(ctx, etcd.Path) }()
	if err := p.boot(ctx); err != nil {
		return nil, err
	}
	// In system:masters we are exempt from the server's own rate limits.
	p.admin, err = p.control.AddUser(envtest.User{Name: "admin", Groups: []string{"system:masters"}}, &rest.Config{QPS: -1})
	if err != nil {
		return nil, err
	}
	if p.client, err = client.New(p.admin.Config()); err != nil {
		return nil, err
	}
	for _, path := range []string{"/api/v1/namespaces/default", "/api/v1/namespaces/kube-system"} {
		if err := p.await(ctx, p.apiServer, path); err != nil {
			return nil, err
		}
	}
	if p.Full {
		if err := p.complete(ctx); err != nil {
			return nil, err
		}
	}
	return &provider.Server{
		Config:           p.admin.Config(),
		Source:           apiServer.Source,
		Etcd:             <-etcdVersion,
		Live:             p.Full,
		StartControllers: p.startControllers,
		Exited:           p.exited,
		Log:              p.apiServer.log.String,
		Stop:             func(bool) error { p.stop(); return nil },
	}, nil
}

func (p *plane) prepareEtcd(binary binaries.Binary) (err error) {
	// Unlike a flag, a variable that an old etcd does not know is ignored. One thread spins less than several.
	p.etcd, err = newProcess(p.dir.Path, "etcd", "", lazyCollector, "GOMAXPROCS=1", "ETCD_UNSAFE_NO_FSYNC=true", "ETCD_UNSUPPORTED_ARCH="+runtime.GOARCH, binary.Path)
	if err != nil {
		return err
	}
	p.processes = append(p.processes, p.etcd)
	p.control.Etcd = &envtest.Etcd{
		Path: p.etcd.path, DataDir: p.dir.Join("data"), Out: p.etcd.output, Err: p.etcd.output,
		StartTimeout: startTimeout, StopTimeout: time.Second,
	}
	// A lone member has nobody to wait for before it elects itself.
	p.control.Etcd.Configure().Set("heartbeat-interval", "10").Set("election-timeout", "50")
	return nil
}

func (p *plane) prepareAPIServer(binary binaries.Binary) (err error) {
	help := ""
	if p.version.Minor < 24 {
		help = "--insecure-port" // envtest turns it off where the help text lists it
	}
	if p.apiServer, err = newProcess(p.dir.Path, "kube-apiserver", help, lazyCollector, binary.Path); err != nil {
		return err
	}
	p.processes = append(p.processes, p.apiServer)
	p.control.APIServer = &envtest.APIServer{
		Path: p.apiServer.path, CertDir: p.dir.Path, Out: p.apiServer.output, Err: p.apiServer.output,
		StartTimeout: startTimeout, StopTimeout: time.Second,
	}
	flags := p.control.APIServer.Configure()
	flags.Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	flags.Set("service-cluster-ip-range", "10.0.0.0/16")
	if p.Full {
		flags.Disable("disable-admission-plugins")
	}
	if len(p.featureGates) > 0 {
		flags.Append("feature-gates", p.gateList())
	}
	for _, flag := range p.Flags {
		if name, value, ok := strings.Cut(strings.TrimLeft(flag, "-"), "="); ok {
			flags.Append(name, value)
		} else {
			flags.Enable(name)
		}
	}
	return nil
}

func (p *plane) gateList() string {
	var gates []string
	for _, name := range slices.Sorted(maps.Keys(p.featureGates)) {
		gates = append(gates, fmt.Sprintf("%s=%t", name, p.featureGates[name]))
	}
	return strings.Join(gates, ",")
}

// boot starts the two servers one by one, so that a failure is told with the right log.
func (p *plane) boot(ctx context.Context) error {
	// envtest takes no context, but it returns as soon as its process is gone.
	defer context.AfterFunc(ctx, func() { p.etcd.kill(); p.apiServer.kill() })()
	if err := p.outcome(ctx, p.etcd, p.control.Etcd.Start()); err != nil {
		return err
	}
	p.control.APIServer.EtcdURL = p.control.Etcd.URL
	return p.outcome(ctx, p.apiServer, p.control.APIServer.Start())
}

// outcome rewords envtest's error, which calls a crash a timeout.
func (p *plane) outcome(ctx context.Context, started *process, err error) error {
	started.started()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil:
		return p.exited() // the healthy answer may have come from a stranger on our port
	case started.endsWithin(time.Second):
		return p.exited()
	}
	return fmt.Errorf("starting %s: %w; its log ends:\n%s", started.name, err, started.log.String())
}

// await waits for path to exist, which is the doing of the given process.
func (p *plane) await(ctx context.Context, by *process, path string) error {
	ok, err := client.Poll(ctx, startTimeout, func() (bool, error) {
		response, err := p.client.Get(ctx, path)
		if err != nil {
			by.endsWithin(time.Second) // a log tells more than a refused connection
		}
		return err == nil && response.OK(), errors.Join(err, by.failure())
	})
	if err == nil && !ok {
		return fmt.Errorf("%s was not ready within %s; its log ends:\n%s", by.name, startTimeout, by.log.String())
	}
	return err
}

func (p *plane) exited() error {
	for _, process := range p.processes {
		if err := process.failure(); err != nil {
			return err
		}
	}
	return nil
}

func (p *plane) stop() {
	for _, process := range p.processes {
		process.kill()
	}
	for _, process := range p.processes {
		process.stop()
	}
	// This reaps the two servers. It fails only for those that are gone already.
	_ = p.control.Stop()
	if p.dir != nil {
		p.dir.Remove()
	}
}

func versionOfEtcd(ctx context.Context, path string) string {
	cmd := exec.CommandContext(ctx, path, "--version")
	cmd.Env = []string{"ETCD_UNSUPPORTED_ARCH=" + runtime.GOARCH}
	out, _ := cmd.Output()
	_, rest, _ := strings.Cut(string(out), "etcd Version: ")
	version, _, _ := strings.Cut(rest, "\n")
	return version
}
