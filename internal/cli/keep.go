package cli

import (
	"context"
	"fmt"
	"os"

	"al.essio.dev/pkg/shellescape"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/internal/progress"
	"github.com/kubequirks/kubequirks/internal/scratch"
)

// keptClusters are those that --keep leaves up.
type keptClusters []*harness.Cluster

func (k *keptClusters) add(cluster *harness.Cluster) { *k = append(*k, cluster) }

// hold prints how to reach each cluster, and waits for Ctrl-C.
func (k *keptClusters) hold(ctx context.Context, log *progress.Printer) error {
	if len(*k) == 0 || ctx.Err() != nil {
		return nil
	}
	dir, err := scratch.New(os.TempDir())
	if err != nil {
		return err
	}
	defer dir.Remove()
	for i, cluster := range *k {
		path := dir.Join(fmt.Sprintf("%d-%s.kubeconfig", i+1, cluster.Version))
		kubeconfig, err := cluster.Kubeconfig()
		if err == nil {
			err = os.WriteFile(path, kubeconfig, 0o600)
		}
		if err != nil {
			return err
		}
		log.Linef("Kubernetes %s is up: export KUBECONFIG=%s", cluster.Version, shellescape.Quote(path))
	}
	log.Linef("press Ctrl-C to stop")
	<-ctx.Done()
	return nil
}

func (k *keptClusters) stop(log *progress.Printer) {
	for _, cluster := range *k {
		if err := cluster.Stop(); err != nil {
			log.Linef("%s: %v", cluster.Version, err)
		}
	}
}
