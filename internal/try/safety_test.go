package try

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kubequirks/kubequirks/internal/object"
	"github.com/kubequirks/kubequirks/reports"
)

func (b bench) secretsStayOut(t *testing.T) {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	secret := func(name, fields string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: " + name + "}, " + fields + "}"
	}
	usingIt := func(value string) string { return swap(job, "image: v1", "image: v1, args: ['"+value+"']") }
	old := docs(
		secret("frozen", "immutable: true, data: {a: "+encode("QZold-value")+"}, stringData: {b: QZo}"),
		secret("typo", "stringData: {a: QZkept-value}"), secret("number", "stringData: {a: QZ}"), secret("raw", "data: {a: "+encode("QZ1")+"}"), usingIt("QZold-value"),
	)
	faulty := []string{
		secret("frozen", "immutable: true, data: {a: "+encode("QZnew-value")+"}, stringData: {b: QZn}"),
		secret("typo", `stringdata: {a: "QZ<\"two\"\nQZlines>"}`),
		secret("number", "stringData: {a: 90817, b: QZnext}"),
		secret("raw", "data: {a: 'QZ not base64!'}"),
		secret("list", "stringData: [QZitem]"),
		secret("docker", "type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: QZjson}"),
		usingIt("QZnew-value"),
	}
	for _, via := range everyVia {
		results := b.try(t, via, old, docs(faulty...))
		if failed := results.Tally().Deviates; failed != len(faulty) {
			t.Errorf("via %s, %d of %d objects failed", via, failed, len(faulty))
		}
		var out strings.Builder
		if err := errors.Join(reports.WriteJSON(&out, results), reports.WriteHTML(&out, results)); err != nil {
			t.Fatal(err)
		}
		for _, trace := range []string{"QZ", "'Q'", "90817", "UVp", "UVo"} { // the last two are QZ in base64
			if strings.Contains(out.String(), trace) {
				t.Errorf("via %s, the reports hold %s:\n%s", via, trace, strings.Join(findings(results), "\n"))
			}
		}
		if want := "data.a changes from (redacted) to (redacted)"; !strings.Contains(out.String(), want) {
			t.Errorf("via %s, the reports lack %q", via, want)
		}
	}
}

func TestAValueIsHiddenHoweverItIsQuoted(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 1))
	marshal := func(text string) string { data, _ := json.Marshal(text); return string(data) }
	quotings := []func(string) string{strconv.Quote, marshal, func(text string) string { return object.JSON(text) }}
	for range 300 {
		value := "QZ"
		for range 4 + random.IntN(8) {
			value += string([]rune("a1 \"\\\n<é\x01")[random.IntN(9)])
		}
		value += "QZ"
		key, stored := "stringData", value
		if random.IntN(2) == 0 {
			key, stored = "data", base64.StdEncoding.EncodeToString([]byte(value))
		}
		s := secretsOf(read(t, object.JSON(stub("v1", "Secret", "s", map[string]any{key: map[string]any{"a": stored}})), ""))
		text := value + " " + base64.StdEncoding.EncodeToString([]byte(value))
		for range random.IntN(4) {
			text = quotings[random.IntN(3)](text)
		}
		if got := s.hide(text); strings.Trim(got, `"\`) != hidden+" "+hidden {
			t.Fatalf("%q became %q", text, got)
		}
	}
}

func (b bench) nothingIsCalled(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	var calls atomic.Int64
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			calls.Add(1)
			_ = connection.Close()
		}
	}()
	target := "clientConfig: {url: 'https://" + listener.Addr().String() + "'}"
	validating := "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: $id}, webhooks: [{name: a.example.com, " + target +
		", sideEffects: None, admissionReviewVersions: [v1], rules: [{apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*']}]}]}"
	apiService := "{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.$id.example.org}, spec: {group: $id.example.org, version: v1, " +
		"groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: true, service: {namespace: $id, name: s}}}"
	// Only the webhook could keep the second version's field.
	v2 := swap(widgetV1, "v1", "v2", "storage: true", "storage: false", "ttl", "timeout")
	converted := swap(widgetCRD, "versions: [", "conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], "+target+"}}, versions: ["+v2+", ")
	release := docs(validating, swap(validating, "Validating", "Mutating"), apiService, converted, widget,
		swap(widget, "/v1", "/v2", "name: w", "name: x", "ttl", "timeout"), swap(widget, ".com", ".org"), configMap)
	for _, via := range everyVia {
		results := b.try(t, via, release, release)
		expect(t, results, 0, "skipped: the APIService that would serve it was left out")
		notes := strings.Join(results.Notes, "\n")
		for _, want := range []string{"APIService v1.", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "conversion webhook is left out"} {
			if !strings.Contains(notes, want) {
				t.Errorf("the notes lack %q:\n%s", want, notes)
			}
		}
	}
	expect(t, b.try(t, ViaApply, "", swap(validating, "sideEffects: None, ", "")), 1, "sideEffects: Required value")
	withoutV1 := swap(converted, ", "+widgetV1, "", "storage: false", "storage: true")
	expect(t, b.try(t, ViaApply, converted, withoutV1), 1, `status.storedVersions[1]: Invalid value: "v1"`)
	if calls.Load() > 0 {
		t.Errorf("the server called out %d times", calls.Load())
	}
}
