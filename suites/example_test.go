package suites_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/kubequirks/kubequirks/harness"
)

// An operator's own test, on several versions.
func TestOnSeveralVersions(t *testing.T) {
	harness.Each(t, "1.25,1.34", func(t *testing.T, cluster *harness.Cluster) {
		configMaps := kubernetes.NewForConfigOrDie(cluster.Config).CoreV1().ConfigMaps("default")
		settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}, Immutable: new(true)}
		stored, err := configMaps.Create(t.Context(), settings, metav1.CreateOptions{})
		if err != nil || stored.Immutable == nil {
			t.Fatalf("%s does not keep a ConfigMap immutable: %v", cluster.Version, err)
		}
	})
}
