package envtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/kubequirks/kubequirks/harness/binaries"
	"github.com/kubequirks/kubequirks/harness/internal/provider"
	"github.com/kubequirks/kubequirks/internal/client"
)

// startControllers returns once the controller-manager has taken its lease, which it does just before
// it starts its controllers. It serves no port to ask.
func (p *plane) startControllers(ctx context.Context, names []string) (stop func(), err error) {
	manager, err := p.startManager(ctx, names)
	if err != nil {
		return nil, err
	}
	return manager.stop, nil
}

func (p *plane) startManager(ctx context.Context, controllers []string) (*process, error) {
	return p.startComponent(ctx, binaries.ControllerManager,
		"--controllers="+strings.Join(controllers, ","),
		"--service-account-private-key-file="+p.dir.Join("sa-signer.key"),
		"--flex-volume-plugin-dir="+p.dir.Join("flexvolume"),
		"--pvclaimbinder-sync-period=1s", // at the default, a claim can wait 15 s to be bound
		"--kube-api-qps=500", "--kube-api-burst=1000",
	)
}

func (p *plane) startComponent(ctx context.Context, program binaries.Program, flags ...string) (*process, error) {
	binary, err := p.Store.Get(ctx, p.version, program)
	if errors.Is(err, binaries.ErrNotFound) {
		return nil, fmt.Errorf("this release's %s is %w from any enabled source", program, provider.ErrUnmet)
	} else if err != nil {
		return nil, err
	}
	kubeconfig, err := p.admin.KubeConfig()
	if err != nil {
		return nil, err
	}
	component, err := newProcess(p.dir.Path, string(program), "", lazyCollector, binary.Path)
	if err != nil {
		return nil, err
	}
	lease := strings.ToLower(rand.Text())
	flags = append(flags, "--kubeconfig="+component.path+".kubeconfig", "--secure-port=0",
		"--leader-elect-resource-lock=leases", "--leader-elect-resource-name="+lease,
		"--leader-elect-lease-duration=10m", "--leader-elect-renew-deadline=5m", "--leader-elect-retry-period=1m")
	if p.version.Minor < 22 {
		flags = append(flags, "--port=0")
	}
	if len(p.featureGates) > 0 {
		flags = append(flags, "--feature-gates="+p.gateList())
	}
	if err = os.WriteFile(component.path+".kubeconfig", kubeconfig, 0o600); err == nil {
		err = component.run(flags...)
	}
	if err == nil {
		err = p.await(ctx, component, "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/"+lease)
	}
	if err != nil {
		component.stop()
		return nil, err
	}
	return component, nil
}

// complete turns the bare server into a control plane such as a live cluster has, less its nodes.
func (p *plane) complete(ctx context.Context) error {
	manager, err := p.startManager(ctx, []string{"*"})
	if err != nil {
		return err
	}
	p.processes = append(p.processes, manager)
	scheduler, err := p.startComponent(ctx, binaries.Scheduler)
	if err != nil {
		return err
	}
	p.processes = append(p.processes, scheduler)
	_, err = client.Must(p.client.Send(ctx, client.Operation{Verb: client.Create, Object: map[string]any{
		"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass",
		"metadata": map[string]any{
			"name":        "standard",
			"annotations": map[string]any{"storageclass.kubernetes.io/is-default-class": "true"},
		},
		"provisioner": "example.com/standard",
	}}))
	if err != nil {
		return err
	}
	return p.await(ctx, manager, "/api/v1/namespaces/default/serviceaccounts/default")
}
