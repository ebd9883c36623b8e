package audit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/kubequirks/kubequirks/internal/client"
	"github.com/kubequirks/kubequirks/internal/group"
	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/internal/poison"
	"github.com/kubequirks/kubequirks/internal/progress"
)

// Items on a page. A CRD can be a megabyte.
const (
	crdPage    = 25
	objectPage = 100
)

// ErrBadTypes marks a type that was settled for a field that none of the cluster's CRDs has.
var ErrBadTypes = errors.New("in the cluster's CRDs")

// Scan says which stored objects to read.
type Scan struct {
	API *client.Client
	// Only, if set, names the CRDs, and stands in for those that may not be read.
	Only  []*Target
	Types Types
	// Kubectl are the flags that point kubectl at the cluster.
	Kubectl []string
	Log     *progress.Printer
}

// StoredReport names the objects that are poison already.
type StoredReport struct {
	Findings []StoredFinding `json:"findings"`
	Untested []Untested      `json:"untested"`
	CRDs     int             `json:"crds"`    // read to the end
	Objects  int             `json:"objects"` // read
}

// StoredFinding is one value of one object.
type StoredFinding struct {
	Typed
	Namespace string       `json:"namespace,omitempty"`
	Name      string       `json:"name"`
	Path      string       `json:"path"`
	Rank      poison.Rank  `json:"rank"`
	Witness   poison.Value `json:"witness"`
	Error     string       `json:"error"`
	Mend
	// Patch is a command. It mends the object's other values too, since an old server takes all or none.
	Patch string `json:"patch"`
}

// Stored sends nothing but GETs. What it cannot list is reported as untested.
func Stored(ctx context.Context, scan Scan) (*StoredReport, error) {
	const task = "reading"
	defer scan.Log.Done(task)
	report := &StoredReport{Findings: []StoredFinding{}, Untested: []Untested{}}
	crds, err := scan.definitions(ctx, report)
	if err != nil {
		return nil, err
	}
	for _, crd := range crds {
		scan.Log.Status(task, crd.Name)
		version, err := versionToRead(crd)
		if err == nil {
			err = scan.read(ctx, crd, version, report)
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err != nil {
			report.Untested = append(report.Untested, Untested{Place: Place{CRD: crd.Name, Version: version.Name}, Reason: err.Error()})
		}
	}
	return report, nil
}

func (s Scan) definitions(ctx context.Context, report *StoredReport) ([]*definition, error) {
	var crds []*definition
	for _, targets := range group.By(s.Only, func(t *Target) string { return t.crd.Name }) {
		crd := targets[0].crd
		response, err := s.API.Get(ctx, crdsPath+"/"+url.PathEscape(crd.Name))
		if err == nil && response.OK() {
			crd = new(definition)
			err = json.Unmarshal(response.Body, crd)
		}
		switch {
		case err != nil:
			return nil, err
		case response.OK() || response.Code == http.StatusForbidden:
			crds = append(crds, crd)
		default:
			report.Untested = append(report.Untested, Untested{Place: Place{CRD: crd.Name}, Reason: response.Status().Message})
		}
	}
	if len(s.Only) > 0 {
		return crds, nil
	}
	var schemas []*schema
	err := eachItem(ctx, s.API, crdsPath, crdPage, func(item json.RawMessage) error {
		crd := new(definition)
		err := json.Unmarshal(item, crd)
		for _, version := range crd.Spec.Versions {
			if version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
				schemas = append(schemas, version.Schema.OpenAPIV3Schema)
			}
		}
		crds = append(crds, crd)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("listing the CRDs (if that is forbidden, give their files): %w", err)
	}
	if err := s.Types.check(schemas); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadTypes, err)
	}
	return crds, nil
}

type crdVersion = apiextensionsv1.CustomResourceDefinitionVersion

// versionToRead prefers the stored version, which needs no conversion.
func versionToRead(crd *definition) (crdVersion, error) {
	byWebhook := crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
	i := slices.IndexFunc(crd.Spec.Versions, func(v crdVersion) bool { return v.Served && v.Storage })
	if i < 0 && !byWebhook {
		i = slices.IndexFunc(crd.Spec.Versions, func(v crdVersion) bool { return v.Served })
	}
	if i < 0 {
		return crdVersion{}, errors.New("no version can be read without conversion: the stored one is not served")
	}
	return crd.Spec.Versions[i], nil
}

func (s Scan) read(ctx context.Context, crd *definition, version crdVersion, report *StoredReport) error {
	if version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
		return errors.New("it has no schema to infer types from")
	}
	inspector := newInspector(version.Schema.OpenAPIV3Schema, s.Types)
	resource := client.Resource{APIVersion: crd.Spec.Group + "/" + version.Name, Plural: crd.Spec.Names.Plural}
	err := eachItem(ctx, s.API, resource.Path("", "", ""), objectPage, func(item json.RawMessage) error {
		value, err := object.Decode(item)
		stored := object.At[map[string]any](value)
		report.Objects++
		report.Findings = append(report.Findings, s.findings(crd, version, stored, inspector.inspect(stored))...)
		return err
	})
	if err == nil {
		report.CRDs++
	}
	return err
}

// eachItem holds one page at a time.
func eachItem(ctx context.Context, api *client.Client, path string, limit int, visit func(json.RawMessage) error) error {
	query := map[string]string{"limit": strconv.Itoa(limit)}
	for {
		response, err := client.Must(api.Get(ctx, client.WithQuery(path, query)))
		if err != nil {
			return err
		}
		var page struct {
			Metadata struct{ Continue string }
			Items    []json.RawMessage
		}
		if err := json.Unmarshal(response.Body, &page); err != nil {
			return err
		}
		for _, item := range page.Items {
			if err := visit(item); err != nil {
				return err
			}
		}
		if query["continue"] = page.Metadata.Continue; page.Metadata.Continue == "" {
			return nil
		}
	}
}

func (s Scan) findings(crd *definition, version crdVersion, stored map[string]any, bad []BadValue) []StoredFinding {
	var findings []StoredFinding
	name, namespace := object.At[string](stored, "metadata", "name"), object.At[string](stored, "metadata", "namespace")
	hasStatus := version.Subresources != nil && version.Subresources.Status != nil
	inStatus := func(b BadValue) bool { return hasStatus && b.Path[0] == "status" }
	for _, values := range group.By(bad, func(b BadValue) string { return strconv.FormatBool(inStatus(b)) }) {
		words := slices.Concat([]string{"kubectl", "patch", crd.Spec.Names.Plural + "." + version.Name + "." + crd.Spec.Group, name}, s.Kubectl)
		if namespace != "" {
			words = append(words, "--namespace", namespace)
		}
		if inStatus(values[0]) {
			words = append(words, "--subresource", "status")
		}
		patch := patchCommand(words, values)
		for _, b := range values {
			witness := poison.Of(b.Value)
			findings = append(findings, StoredFinding{
				Typed:     Typed{Place{CRD: crd.Name, Version: version.Name, Field: b.field.String()}, b.Type, b.Basis},
				Namespace: namespace, Name: name, Path: b.Path.String(), Rank: poison.Classify(b.Type, witness).Rank(),
				Witness: witness, Error: b.Err.Error(), Mend: mend(b), Patch: patch,
			})
		}
	}
	return findings
}

// Text prints each object with its bad values and its patch.
func (r *StoredReport) Text() string {
	var p page
	objects := group.By(r.Findings, func(f StoredFinding) string { return f.CRD + " " + f.Namespace + "/" + f.Name })
	for _, findings := range objects {
		if f := findings[0]; f.Namespace == "" {
			p.line("%s %s", f.CRD, f.Name)
		} else {
			p.line("%s %s/%s", f.CRD, f.Namespace, f.Name)
		}
		for _, patched := range group.By(findings, func(f StoredFinding) string { return f.Patch }) {
			for _, f := range patched {
				p.detail("value", fmt.Sprintf("%s is %s  (%s, going by %s)", f.Path, plain.Clip(string(f.Witness), width), f.Type, f.Basis))
				p.detail("error", plain.Clip(f.Error, 3*width))
				p.detail("mend", f.advice())
			}
			p.line("  %s", patched[0].Patch)
		}
		p.line("")
	}
	p.untested(r.Untested)
	p.line("Read %s of %s: %d cannot be decoded; %s untested. Nothing was written.",
		plain.Count(r.Objects, "object"), plain.Count(r.CRDs, "CRD"), len(objects), plain.Count(len(r.Untested), "CRD"))
	return p.String()
}
