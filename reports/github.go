package reports

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/kubequirks/kubequirks/internal/plain"
)

// maxSummary stays under the 1 MiB past which GitHub drops a step's whole summary.
// The runner masks secrets first, which can make it longer.
const maxSummary = 1000 << 10

const summaryCut = "\n**The rest does not fit in a step summary. matrix.html and matrix.md have all of it.**\n"

// WriteGitHubSummary writes Markdown that fits in $GITHUB_STEP_SUMMARY.
// Tables are cut before problems are, since they come last.
func WriteGitHubSummary(w io.Writer, r *Results) error {
	var whole bytes.Buffer
	if err := WriteMarkdown(&whole, r); err != nil {
		return err
	}
	if whole.Len() > maxSummary {
		whole.Truncate(bytes.LastIndexByte(whole.Bytes()[:maxSummary-len(summaryCut)], '\n') + 1)
		whole.WriteString(summaryCut)
	}
	_, err := whole.WriteTo(w)
	return err
}

// WriteGitHubOutputs writes name=value lines for $GITHUB_OUTPUT.
func WriteGitHubOutputs(w io.Writer, r *Results) error {
	result := "passed"
	switch code := r.ExitCode(false); {
	case code == 3:
		result = "error"
	case code == 1:
		result = "deviates"
	case r.ExitCode(true) != 0:
		result = "partial"
	}
	t := r.Tally()
	var out strings.Builder
	fmt.Fprintf(&out, "result=%s\nsummary=%s\n", result, plain.Line(r.Summary()))
	fmt.Fprintf(&out, "as-expected=%d\ndeviations=%d\nerrors=%d\nskipped=%d\nunrecorded=%d\n", t.AsExpected, t.Deviates, t.Errors, t.Skipped, t.Unrecorded)
	_, err := io.WriteString(w, out.String())
	return err
}
