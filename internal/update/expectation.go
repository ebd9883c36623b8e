package update

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/release"
	"github.com/kubequirks/kubequirks/scenario"
)

// pathCheck is one entry of fields, differs, present or absent.
type pathCheck struct {
	key, path string
	value     any
}

func pathChecks(e scenario.Expectation) []pathCheck {
	var checks []pathCheck
	for _, path := range slices.Sorted(maps.Keys(e.Fields)) {
		checks = append(checks, pathCheck{"fields", path, e.Fields[path]})
	}
	for _, path := range slices.Sorted(maps.Keys(e.Differs)) {
		checks = append(checks, pathCheck{"differs", path, e.Differs[path]})
	}
	for _, path := range e.Present {
		checks = append(checks, pathCheck{"present", path, nil})
	}
	for _, path := range e.Absent {
		checks = append(checks, pathCheck{"absent", path, nil})
	}
	return checks
}

// what is the check's name in a scenario.Mismatch.
func (c pathCheck) what() string { return c.key + " " + c.path }

func (c pathCheck) equal(other pathCheck) bool {
	return c.what() == other.what() && object.Equal(c.value, other.value)
}

// addTo writes to none of e's maps and slices, which it may share with others.
func (c pathCheck) addTo(e *scenario.Expectation) {
	with := func(values map[string]any) map[string]any {
		extended := map[string]any{c.path: c.value}
		maps.Copy(extended, values)
		return extended
	}
	switch c.key {
	case "fields":
		e.Fields = with(e.Fields)
	case "differs":
		e.Differs = with(e.Differs)
	case "present":
		e.Present = append(slices.Clip(e.Present), c.path)
	case "absent":
		e.Absent = append(slices.Clip(e.Absent), c.path)
	}
}

// wording lists the texts that an expectation looks for.
func wording(e scenario.Expectation) []string {
	texts := []string{e.Message}
	for _, cause := range e.Causes {
		texts = append(texts, cause.Message)
	}
	if e.Warnings != nil {
		texts = append(texts, e.Warnings.Texts...)
	}
	return missing(texts, []string{""})
}

func missing(texts, from []string) []string {
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return slices.Contains(from, text) })
}

func covering(expectations []scenario.Expectation, v release.Version) *scenario.Expectation {
	if i := slices.IndexFunc(expectations, func(e scenario.Expectation) bool { return e.Kubernetes.Contains(v) }); i >= 0 {
		return &expectations[i]
	}
	return nil
}

// written is the plain value that a file holds for an expectation.
func written(e scenario.Expectation) map[string]any {
	value := withoutEmpty(map[string]any{"kubernetes": e.Kubernetes.String(), "code": e.Code, "reason": e.Reason, "message": e.Message})
	if _, err := strconv.Atoi(e.Code); err == nil {
		value["code"] = json.Number(e.Code)
	}
	if e.Causes != nil {
		value["causes"] = listed(e.Causes, func(c scenario.Cause) any {
			return withoutEmpty(map[string]any{"field": c.Field, "type": c.Type, "message": c.Message})
		})
	}
	text := func(text string) any { return text }
	if e.Warnings != nil {
		if value["warnings"] = json.Number(strconv.Itoa(e.Warnings.Count)); len(e.Warnings.Texts) > 0 {
			value["warnings"] = listed(e.Warnings.Texts, text)
		}
	}
	for key, values := range map[string]map[string]any{"fields": e.Fields, "differs": e.Differs} {
		if len(values) > 0 {
			value[key] = values
		}
	}
	for key, paths := range map[string][]string{"present": e.Present, "absent": e.Absent} {
		if len(paths) > 0 {
			value[key] = listed(paths, text)
		}
	}
	if e.Decodes != nil {
		value["decodes"] = *e.Decodes
	}
	return value
}

func withoutEmpty(values map[string]any) map[string]any {
	maps.DeleteFunc(values, func(_ string, value any) bool { return value == "" })
	return values
}

func listed[T any](items []T, convert func(T) any) []any {
	values := make([]any, len(items))
	for i, item := range items {
		values[i] = convert(item)
	}
	return values
}

// signature is the same for expectations that check the same, whatever their versions.
func signature(e scenario.Expectation) string {
	e.Kubernetes = release.Range{}
	value := written(e)
	for _, entry := range value {
		if items, isList := entry.([]any); isList {
			slices.SortFunc(items, func(a, b any) int { return strings.Compare(object.JSON(a), object.JSON(b)) })
		}
	}
	return object.JSON(value)
}

func same(a, b []scenario.Expectation) bool {
	return slices.EqualFunc(a, b, func(a, b scenario.Expectation) bool {
		return a.Kubernetes == b.Kubernetes && signature(a) == signature(b)
	})
}
