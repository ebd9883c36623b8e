package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var (
	shellBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	exitNote   = regexp.MustCompile(`# exit (\d)`)
	localLink  = regexp.MustCompile(`\]\(([^):#]+)[)#]`)
)

// Each command in an sh block must exit 0, or as its "# exit N" says. Console blocks are not run.
func TestTheManual(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md", "../../CONTRIBUTING.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			for _, link := range localLink.FindAllStringSubmatch(string(text), -1) {
				if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
					t.Errorf("a broken link: %v", err)
				}
			}
			root := t.TempDir()
			if err := os.CopyFS(filepath.Join(root, "docs", "examples"), os.DirFS("../../docs/examples")); err != nil {
				t.Fatal(err)
			}
			for _, block := range shellBlock.FindAllStringSubmatch(string(text), -1) {
				for command := range strings.Lines(strings.ReplaceAll(block[1], "\\\n", "")) {
					runDocumented(t, root, command)
				}
			}
		})
	}
}

func runDocumented(t *testing.T, dir, command string) {
	want := 0
	if note := exitNote.FindStringSubmatch(command); note != nil {
		want, _ = strconv.Atoi(note[1])
	}
	shell := exec.CommandContext(t.Context(), "bash", "-o", "pipefail", "-c", command)
	shell.Dir = dir
	if out, err := shell.CombinedOutput(); shell.ProcessState.ExitCode() != want {
		t.Errorf("%s%v, want exit code %d:\n%s", command, err, want, out)
	}
}

func TestEachCommandsHelpHasAnExample(t *testing.T) {
	var visit func(path ...string)
	visit = func(path ...string) {
		help, err := exec.Command("kubequirks", append(path, "--help")...).Output()
		if err != nil || !strings.Contains(string(help), "Examples:\n") {
			t.Errorf("the help of %v has no example (%v)", path, err)
		}
		_, commands, _ := strings.Cut(string(help), "Available Commands:\n")
		commands, _, _ = strings.Cut(commands, "\n\n")
		for line := range strings.Lines(commands) {
			if name := strings.Fields(line)[0]; name != "help" && name != "completion" {
				visit(append(path[:len(path):len(path)], name)...)
			}
		}
	}
	visit()
}
