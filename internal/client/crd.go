package client

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	crdPath    = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/"
	crdTimeout = 60 * time.Second
)

// AwaitCRD waits until a CRD is served, or until the server has said that its names are taken.
//
// For five seconds after that, the server holds each create for two. On a disposable server,
// skipHold avoids this by backdating the CRD's conditions.
func (c *Client) AwaitCRD(ctx context.Context, name string, skipHold bool) error {
	settled, err := Poll(ctx, crdTimeout, func() (bool, error) {
		response, err := Must(c.Get(ctx, crdPath+name))
		if err != nil {
			return false, err
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := json.Unmarshal(response.Body, &crd); err != nil {
			return false, err
		}
		if !hasCondition(crd, apiextensionsv1.Established, apiextensionsv1.ConditionTrue) {
			return hasCondition(crd, apiextensionsv1.NamesAccepted, apiextensionsv1.ConditionFalse), nil
		}
		if skipHold {
			if done, err := c.backdate(ctx, crd); !done {
				return false, err
			}
		}
		return c.discovers(ctx, crd)
	})
	if err == nil && !settled {
		return fmt.Errorf("the CRD %s was not served within %s", name, crdTimeout)
	}
	return err
}

func hasCondition(crd apiextensionsv1.CustomResourceDefinition, kind apiextensionsv1.CustomResourceDefinitionConditionType, status apiextensionsv1.ConditionStatus) bool {
	return slices.ContainsFunc(crd.Status.Conditions, func(c apiextensionsv1.CustomResourceDefinitionCondition) bool {
		return c.Type == kind && c.Status == status
	})
}

// discovers reports whether discovery lists the CRD in each served version.
func (c *Client) discovers(ctx context.Context, crd apiextensionsv1.CustomResourceDefinition) (bool, error) {
	for _, version := range crd.Spec.Versions {
		if !version.Served {
			continue
		}
		c.discovery.Delete(crd.Spec.Group + "/" + version.Name)
		resource, err := c.Resource(ctx, crd.Spec.Group+"/"+version.Name, crd.Spec.Names.Kind)
		if !resource.Served {
			return false, err
		}
	}
	return true, nil
}

// backdate gives false if one of the server's own controllers wrote first.
func (c *Client) backdate(ctx context.Context, crd apiextensionsv1.CustomResourceDefinition) (bool, error) {
	past := metav1.NewTime(time.Now().Add(-time.Hour))
	if crd.Status.Conditions[0].LastTransitionTime.Time.Before(past.Add(time.Minute)) {
		return true, nil
	}
	for i := range crd.Status.Conditions {
		crd.Status.Conditions[i].LastTransitionTime = past
	}
	patch, err := json.Marshal(map[string]any{
		"metadata": map[string]any{"resourceVersion": crd.ResourceVersion},
		"status":   map[string]any{"conditions": crd.Status.Conditions},
	})
	if err != nil {
		return false, err
	}
	response, err := c.Do(ctx, Request{http.MethodPatch, crdPath + crd.Name + "/status", string(types.MergePatchType), patch})
	if err != nil || response.Code == http.StatusConflict {
		return false, err
	}
	return response.OK(), response.Err()
}
