package client_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/kubequirks/kubequirks/internal/client"
)

// post asks a stand-in, for the answers that a real server cannot be made to give on demand.
func post(t *testing.T, handler func(w http.ResponseWriter, call int)) (response *client.Response, calls int, err error) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls++
		handler(w, calls)
	}))
	c, err := client.New(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	response, err = c.Do(t.Context(), client.Request{Method: http.MethodPost, Path: "/api/v1/x"})
	server.Close()
	return response, calls, err
}

func TestOnlyThrottlingIsRetried(t *testing.T) {
	const eviction = `{"kind":"Status","details":{"causes":[{"reason":"DisruptionBudget"}]}}`
	for name, c := range map[string]struct {
		code       int
		retryAfter string
		body       string
		want       int
	}{
		"throttled":             {429, "0", "Too many requests", 200},
		"an eviction's 429":     {429, "0", eviction, 429},
		"a 429 with no header":  {429, "", "", 429},
		"a 500 with the header": {500, "0", "", 500},
		"a redirect":            {307, "", "", 307},
	} {
		response, _, err := post(t, func(w http.ResponseWriter, call int) {
			if call == 1 {
				w.Header().Set("Retry-After", c.retryAfter)
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(c.code)
				_, _ = w.Write([]byte(c.body))
			}
		})
		if err != nil || response.Code != c.want {
			t.Errorf("%s: got %+v (%v), want %d", name, response, err, c.want)
		}
	}
}

func TestEndlessThrottlingIsNoAnswer(t *testing.T) {
	_, calls, err := post(t, func(w http.ResponseWriter, _ int) {
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	if err == nil || !strings.Contains(err.Error(), "still throttled") || calls != 8 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}

func TestAnOversizedAnswerIsRefused(t *testing.T) {
	_, _, err := post(t, func(w http.ResponseWriter, _ int) { _, _ = w.Write(make([]byte, client.MaxResponse+1)) })
	if err == nil || !strings.Contains(err.Error(), "over the limit of 64 MiB") {
		t.Errorf("got %v", err)
	}
}
