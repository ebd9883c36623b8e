package main

import (
	"cmp"
	"os"
	"runtime"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/kubequirks/kubequirks/harness/binaries"
)

// These tests run the command as a process of its own. testscript puts it on PATH.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"kubequirks": main})
}

func cacheDir(t *testing.T) string {
	t.Helper()
	store, err := binaries.Open(binaries.OptionsFromEnv())
	if err != nil {
		t.Fatal(err)
	}
	return store.CacheDir()
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("GOOS", runtime.GOOS)
			env.Setenv("GOARCH", runtime.GOARCH)
			env.Setenv("KUBEQUIRKS_CACHE", cacheDir(t))
			env.Setenv("KUBEQUIRKS_OFFLINE", cmp.Or(os.Getenv("KUBEQUIRKS_OFFLINE"), "0"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE ARGS... runs kubequirks and checks its exit code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				script := `want=$1; shift; kubequirks "$@"; got=$?; test $got = $want || { echo "exit code $got" >&2; false; }`
				ts.Check(ts.Exec("sh", append([]string{"-c", script, "sh"}, args...)...))
			},
		},
	})
}
