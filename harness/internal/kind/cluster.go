package kind

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	"sigs.k8s.io/kind/pkg/cluster"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/kubequirks/kubequirks/internal/client"
)

const (
	readyTimeout = 3 * time.Minute
	outputLines  = 15
)

// ownCluster is a cluster that we hold the claim to. It may not exist yet, or only in part.
type ownCluster struct {
	*claim
	kind   *cluster.Provider
	logDir string
	log    logger

	failedOutput []byte // of the command that a create failed on
}

func (c *ownCluster) start(ctx context.Context, image string, featureGates map[string]bool) (*rest.Config, error) {
	if err := c.create(ctx, image, featureGates); err != nil {
		if command := kindexec.RunErrorForError(err); command != nil {
			c.failedOutput = command.Output
		}
		return nil, fmt.Errorf("kind could not create the cluster: %w", readable(err))
	}
	kubeconfig, err := os.ReadFile(c.kubeconfig())
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	return config, awaitControllers(ctx, config)
}

// create returns only once kind has, so that no node can appear after the cluster was deleted.
func (c *ownCluster) create(ctx context.Context, image string, featureGates map[string]bool) error {
	created := make(chan error, 1)
	go func() {
		created <- c.kind.Create(c.name(),
			cluster.CreateWithV1Alpha4Config(&v1alpha4.Cluster{FeatureGates: maps.Clone(featureGates)}), // kind adds to the map
			cluster.CreateWithNodeImage(image),
			cluster.CreateWithKubeconfigPath(c.kubeconfig()),
			cluster.CreateWithRetain(true), // or a failed node goes, and its logs with it
		)
	}()
	select {
	case err := <-created:
		return err
	case <-ctx.Done():
	}
	// kind takes no context, but it gives up as soon as its node is gone.
	c.log.out.Linef("deleting the kind cluster %s", c.name())
	for {
		_ = c.kind.Delete(c.name(), c.kubeconfig())
		select {
		case <-created:
			return context.Cause(ctx)
		case <-time.After(250 * time.Millisecond):
		}
	}
}

// awaitControllers waits for the default service account, without which every pod is refused.
func awaitControllers(ctx context.Context, config *rest.Config) error {
	c, err := client.New(config)
	if err != nil {
		return err
	}
	var problem error
	ready, err := client.Poll(ctx, readyTimeout, func() (bool, error) {
		_, problem = client.Must(c.Get(ctx, "/api/v1/namespaces/default/serviceaccounts/default"))
		return problem == nil, nil
	})
	if err == nil && !ready {
		return fmt.Errorf("the kind cluster had no default service account after %s: %w", readyTimeout, problem)
	}
	return err
}

// stop keeps the claim to a cluster that it could not delete, for Clean.
func (c *ownCluster) stop(failed bool) error {
	defer c.log.out.Done(c.log.task)
	if failed {
		c.exportLogs()
	}
	if err := c.kind.Delete(c.name(), c.kubeconfig()); err != nil {
		c.release()
		return fmt.Errorf("the kind cluster %s could not be deleted; `kubequirks clean` tries again: %w", c.name(), readable(err))
	}
	return c.drop()
}

// exportLogs only tells of its own failure: a broken node seldom has every log.
func (c *ownCluster) exportLogs() {
	dir := filepath.Join(c.logDir, c.name())
	if err := os.MkdirAll(dir, 0o700); err != nil {
		c.log.out.Linef("the logs of the kind cluster cannot be kept: %v", err)
		return
	}
	err := c.kind.CollectLogs(c.name(), dir)
	if c.failedOutput != nil {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, "failed-command.log"), c.failedOutput, 0o600))
	}
	if err != nil {
		c.log.out.Linef("some logs of the kind cluster could not be read")
	}
	c.log.out.Linef("the logs of the kind cluster are in %s", dir)
}

// readable adds what a failed command printed, which kind's error lacks, and drops the command's
// arguments, which can hold a proxy's password.
func readable(err error) error {
	command := kindexec.RunErrorForError(err)
	if command == nil {
		return err
	}
	brief := fmt.Sprintf("`%s`: %v", strings.Join(command.Command[:min(2, len(command.Command))], " "), command.Inner)
	message := strings.ReplaceAll(err.Error(), command.Error(), brief)
	if lines := strings.Split(strings.TrimSpace(string(command.Output)), "\n"); lines[0] != "" {
		message += "; its output ends:\n" + strings.Join(lines[max(0, len(lines)-outputLines):], "\n")
	}
	return errors.New(message)
}
