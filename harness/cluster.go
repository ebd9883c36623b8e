package harness

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubequirks/kubequirks/harness/internal/provider"
	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/release"
)

const (
	// patience is how long a server may fail its health check before it counts as lost.
	patience  = 30 * time.Second
	heartbeat = time.Second
)

// Cluster is a running API server.
type Cluster struct {
	// Config reaches the cluster; as its administrator, unless it is Shared.
	Config     *rest.Config
	Version    release.Version
	GitVersion string // as the server spells it
	Provider   string
	Source     string // where its binaries or its image came from
	Etcd       string // etcd's version, if known
	Live       bool   // its controllers run
	Shared     bool   // it was there before us, and stays
	Namespace  string // on a Shared cluster, the context's namespace

	server *provider.Server
	client *client.Client
	failed atomic.Bool
	stop   func() error
}

func connect(ctx context.Context, server *provider.Server) (_ *Cluster, err error) {
	c := &Cluster{
		Config: server.Config, Source: server.Source, Etcd: server.Etcd,
		Live: server.Live, Shared: server.Shared, Namespace: server.Namespace, server: server,
	}
	c.stop = sync.OnceValue(func() error { return server.Stop(c.failed.Load()) })
	if c.client, err = client.New(server.Config); err != nil {
		return nil, err
	}
	c.Version, c.GitVersion, err = c.client.Version(ctx)
	return c, err
}

// Stop removes the cluster and all that it wrote. It does nothing to a Shared one, and nothing the second time.
func (c *Cluster) Stop() error { return c.stop() }

// MarkFailed has Stop export the cluster's logs first, where the provider can.
func (c *Cluster) MarkFailed() { c.failed.Store(true) }

// StartControllers runs the named controllers of kube-controller-manager until stop is called.
// On a Live cluster they run already. Without a controller-manager to be had, the error is ErrUnmet.
func (c *Cluster) StartControllers(ctx context.Context, names ...string) (stop func(), err error) {
	if c.Live || len(names) == 0 {
		return func() {}, nil
	}
	if c.server.StartControllers == nil {
		return nil, fmt.Errorf("controllers are %w: this cluster runs none", ErrUnmet)
	}
	return c.server.StartControllers(ctx, names)
}

// Check gives an error, with the end of the log, if the server has died or stays unhealthy for 30 s.
func (c *Cluster) Check(ctx context.Context) error {
	var problem error
	healthy, err := client.Poll(ctx, patience, func() (bool, error) {
		if c.server.Exited != nil {
			if err := c.server.Exited(); err != nil {
				return false, err
			}
		}
		problem = c.probe(ctx)
		return problem == nil, nil
	})
	if healthy || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	c.MarkFailed()
	if err != nil {
		return err
	}
	if c.server.Log != nil {
		problem = fmt.Errorf("%w; its log ends:\n%s", problem, c.server.Log())
	}
	return fmt.Errorf("the server has not been healthy for %s: %w", patience, problem)
}

func (c *Cluster) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience/5)
	defer cancel()
	response, err := c.client.Get(ctx, "/healthz")
	// A server that will not let us ask is at least answering.
	if err == nil && response.Code >= http.StatusInternalServerError {
		return errors.New("/healthz fails")
	}
	return err
}

// Watch gives a context that ends, with Check's error as its cause, when the server is lost.
// Without it, each request to a frozen server would wait out its own timeout.
func (c *Cluster) Watch(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for client.Sleep(ctx, heartbeat) == nil {
			if err := c.Check(ctx); err != nil {
				cancel(err)
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

// Kubeconfig gives a kubeconfig, credentials included, for a cluster that the harness started.
func (c *Cluster) Kubeconfig() ([]byte, error) {
	if c.Shared {
		return nil, errors.New("an existing cluster has its own kubeconfig")
	}
	const name = "kubequirks"
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: c.Config.Host, CertificateAuthorityData: c.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificateData: c.Config.CertData, ClientKeyData: c.Config.KeyData}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}
