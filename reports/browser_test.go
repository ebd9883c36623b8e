package reports_test

import (
	"encoding/json"
	"html"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/kubequirks/kubequirks/internal/testbed"
	"github.com/kubequirks/kubequirks/reports"
)

// visitor uses the page as a person would, and leaves what they saw in an element.
const visitor = `<script>
const visible = () => [...document.querySelectorAll("tbody")].filter((s) => s.checkVisibility()).map((s) => s.id).join();
const type = (text) => { search.value = text; search.dispatchEvent(new Event("input")); };
const seen = {all: visible()};
type("STEADY"); seen.searched = visible(); type("");
differs.click(); seen.differing = visible();
const cells = [...document.querySelectorAll("#first button")];
seen.changes = cells.flatMap((c, i) => getComputedStyle(c).boxShadow === "none" ? [] : [i + ":" + c.textContent]).join();
cells[0].click(); seen.evidence = dialog.open ? dialog.innerText : "";
seen.injected = [...document.querySelectorAll("img, [href^=javascript], [src]")].length + " " + document.title;
document.body.append(Object.assign(document.createElement("pre"), {id: "seen", textContent: JSON.stringify(seen)}));
</script>`

func TestPageInABrowser(t *testing.T) {
	browser, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("chromium is not on PATH")
	}
	page := testbed.WriteFile(t, "matrix.html", rendered(t, reports.WriteHTML, twentyVersions(hostile))+visitor)
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=" + t.TempDir(), "--dump-dom", "file://" + page,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	dom, err := exec.CommandContext(t.Context(), browser, args...).Output()
	match := regexp.MustCompile(`<pre id="seen">(.*)</pre>`).FindSubmatch(dom)
	if err != nil || match == nil {
		t.Fatalf("the page's script did not finish: %v", err)
	}
	var seen map[string]string
	if err := json.Unmarshal([]byte(html.UnescapeString(string(match[1]))), &seen); err != nil {
		t.Fatal(err)
	}
	for what, want := range map[string]string{
		"all": "first,second,third", "searched": "third", "differing": "first,second", "changes": "8:!deny 422",
		"injected": "0 kubequirks: what the Kubernetes API server does",
	} {
		if seen[what] != want {
			t.Errorf("%s: saw %q, want %q", what, seen[what], want)
		}
	}
	for _, want := range []string{"POST /api/v1/x", `"sent": 1`, "because </script><img", "mend it", "kubequirks run first"} {
		if !strings.Contains(seen["evidence"], want) {
			t.Errorf("a click did not show %q, but:\n%s", want, seen["evidence"])
		}
	}
}
