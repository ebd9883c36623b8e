package suites_test

import (
	"context"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/cache"

	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/scenario"
)

// Claim and ClaimList are the Go types that a controller would have for the CRD in claims.
type Claim struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Lifetime          metav1.Duration `json:"lifetime"`
}

type ClaimList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []Claim `json:"items"`
}

func (c *Claim) DeepCopyObject() runtime.Object {
	return &Claim{c.TypeMeta, *c.DeepCopy(), c.Lifetime}
}

func (l *ClaimList) DeepCopyObject() runtime.Object {
	copied := &ClaimList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for _, item := range l.Items {
		copied.Items = append(copied.Items, *item.DeepCopyObject().(*Claim))
	}
	return copied
}

const claims = `
title: A CRD with a good object and a poison one
steps:
- create:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: 'claims.${id}.example.com'}
    spec:
      group: ${id}.example.com
      scope: Namespaced
      names: {kind: Claim, plural: claims}
      versions:
      - name: v1
        served: true
        storage: true
        schema: {openAPIV3Schema: {type: object, properties: {lifetime: {type: string, format: duration}}}}
- create: &good {apiVersion: '${id}.example.com/v1', kind: Claim, metadata: {name: good}, lifetime: 168h}
- create: {<<: *good, metadata: {name: poison}, lifetime: 7d}
# An informer's first list may come from the server's cache, and would sync if that lacked the poison.
- name: cached
  list: *good
  query: {resourceVersion: '0'}
  until: {present: ['items[1]'], timeout: 1m}
`

func describeClients(cluster func() *harness.Cluster) {
	var group schema.GroupVersion
	var install func(context.Context)
	var typed *rest.RESTClient

	Context("with client-go", func() {
		BeforeEach(func() {
			id := scenario.NewID()
			group = schema.GroupVersion{Group: id + ".example.com", Version: "v1"}
			typed = typedClient(cluster().Config, group)
			install = func(ctx context.Context) {
				s, err := scenario.Parse("claims", []byte(claims))
				Expect(err).NotTo(HaveOccurred())
				target := scenario.Target{Config: cluster().Config, Version: cluster().Version, ID: id, Namespace: "default", Disposable: true}
				Expect(scenario.Replay(ctx, s, target).Err).NotTo(HaveOccurred())
			}
		})

		It(`an informer never syncs until the "7d" object is gone`, Label("classic", "decoding", "crd"), func(ctx context.Context) {
			install(ctx)
			informer := cache.NewSharedInformer(cache.NewListWatchFromClient(typed, "claims", "default", fields.Everything()), &Claim{}, 0)
			var failures atomic.Int64
			var failure atomic.Pointer[error]
			Expect(informer.SetWatchErrorHandler(func(_ *cache.Reflector, err error) {
				failure.Store(&err)
				failures.Add(1)
			})).To(Succeed())
			go informer.RunWithContext(ctx)

			Eventually(failures.Load, time.Minute).Should(BeNumerically(">=", 2))
			Expect(*failure.Load()).To(MatchError(And(ContainSubstring(`unknown unit "d" in duration "7d"`), Not(ContainSubstring("poison")))))
			Expect(informer.HasSynced()).To(BeFalse())
			Expect(informer.GetStore().ListKeys()).To(BeEmpty(), "the good object is lost with the bad one")

			Expect(typed.Delete().Namespace("default").Resource("claims").Name("poison").Do(ctx).Error()).To(Succeed())
			Eventually(informer.HasSynced, time.Minute).Should(BeTrue())
			Expect(informer.GetStore().ListKeys()).To(ConsistOf("default/good"))
		})

		It(`a kind without its CRD is "no matches for kind" until discovery is refreshed`, Label("classic", "ordering", "crd"), func(ctx context.Context) {
			groups := memory.NewMemCacheClient(discovery.NewDiscoveryClientForConfigOrDie(cluster().Config))
			mapper := restmapper.NewDeferredDiscoveryRESTMapper(groups)
			lookUp := func() error {
				_, err := mapper.RESTMapping(group.WithKind("Claim").GroupKind(), group.Version)
				return err
			}
			Expect(lookUp()).To(And(MatchError(ContainSubstring(`no matches for kind "Claim"`)), Satisfy(meta.IsNoMatchError), Not(Satisfy(apierrors.IsNotFound))))
			// Going past the mapper, client-go dresses the server's plain-text 404 up as a NotFound.
			Expect(typed.Get().Resource("claims").Do(ctx).Error()).To(And(Satisfy(apierrors.IsNotFound), Satisfy(apierrors.IsUnexpectedServerError)))

			install(ctx)
			Expect(lookUp()).To(Satisfy(meta.IsNoMatchError), "the mapper has cached discovery")
			Eventually(func() error { mapper.Reset(); return lookUp() }, time.Minute, 250*time.Millisecond).Should(Succeed())
		})
	})
}

func typedClient(config *rest.Config, group schema.GroupVersion) *rest.RESTClient {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(group, &Claim{}, &ClaimList{})
	metav1.AddToGroupVersion(scheme, group)
	config = rest.CopyConfig(config)
	config.GroupVersion, config.APIPath, config.NegotiatedSerializer = &group, "/apis", serializer.NewCodecFactory(scheme).WithoutConversion()
	client, err := rest.RESTClientFor(config)
	Expect(err).NotTo(HaveOccurred())
	return client
}
