package run

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/scenario"
)

const (
	maxEvidence = 64 << 10
	redacted    = "(redacted)"
)

// A JSON Web Token, plain or in base64.
var token = regexp.MustCompile(`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}|ZXlK[\w+/]{100,}=*`)

// Evidence is an observation that is fit to be stored: bodies are cut to 64 KiB, and tokens
// and the values of Secrets that the scenario did not send itself are taken out.
func Evidence(observation *scenario.Observation) *scenario.Observation {
	o := *observation
	var secrets []string
	if strings.Contains(o.Body, `"kind":"Secret`) && o.Request.Body == "" {
		body, _ := object.Decode([]byte(o.Body))
		for _, secret := range append(object.At[[]any](body, "items"), body) {
			delete(object.At[map[string]any](secret, "metadata", "annotations"), "kubectl.kubernetes.io/last-applied-configuration")
			data := object.At[map[string]any](secret, "data")
			for key, value := range data {
				secrets, data[key] = append(secrets, object.Text(value)), redacted
			}
		}
		o.Body = object.JSON(body)
	}
	hide := func(text string) any {
		if slices.Contains(secrets, text) {
			return redacted
		}
		return withoutTokens(text)
	}
	o.Shown, o.Variables = object.MapStrings(o.Shown, hide).(map[string]any), object.MapStrings(o.Variables, hide).(map[string]any)
	o.Body, o.Request.Body, o.Message = stored(o.Body), stored(o.Request.Body), stored(o.Message)
	return &o
}

func withoutTokens(text string) string {
	if !strings.Contains(text, "eyJ") && !strings.Contains(text, "ZXlK") {
		return text
	}
	return token.ReplaceAllString(text, redacted)
}

func stored(text string) string {
	if text = withoutTokens(text); len(text) <= maxEvidence {
		return text
	}
	return strings.ToValidUTF8(text[:maxEvidence], "") + fmt.Sprintf("… (%d bytes in all)", len(text))
}
