package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kubequirks/kubequirks/fixtures"
	"github.com/kubequirks/kubequirks/internal/explain"
	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/internal/yamlnode"
	"github.com/kubequirks/kubequirks/scenario"
)

const maxErrorText = 16 << 20

func (a *app) explainCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   `explain NAME|"ERROR TEXT"|-`,
		Short: "Look an error up: why it happens, the fix, and the versions affected",
		Long: `Look an error up: why it happens, the fix, and the versions affected.
Paste it as it is, or give - to read it from stdin. No server and no network is used.
The exit code is 1 if nothing matches.`,
		Example: `  kubequirks explain pvc-replace
  kubequirks explain 'no matches for kind "Widget" in version "example.com/v1"'
  helm upgrade shop ./chart 2>&1 | kubequirks explain -`,
		ValidArgsFunction: completeScenarios,
		RunE: func(_ *cobra.Command, args []string) error {
			text, err := a.errorText(args)
			if err != nil {
				return err
			}
			return a.explain(text, format)
		},
	}
	formatFlag(cmd, &format)
	return cmd
}

func (a *app) errorText(args []string) (string, error) {
	text := strings.Join(args, " ")
	if text == "-" {
		data, err := yamlnode.Read("stdin", transform.NewReader(a.In, unicode.BOMOverride(transform.Nop)), maxErrorText)
		if text = string(data); err != nil {
			return "", err
		}
	}
	if text = strings.TrimSpace(text); text == "" {
		return "", errors.New("there is nothing to explain; give a scenario's name, an error in quotes, or pipe one with 2>&1 into `kubequirks explain -`")
	}
	return text, nil
}

func (a *app) explain(text, format string) error {
	index, err := fixtures.Index()
	if err != nil {
		return err
	}
	matches := explain.Match(index, text)
	if i := slices.IndexFunc(index, func(s *scenario.Scenario) bool { return s.Name == text }); i >= 0 {
		matches = index[i : i+1]
	}
	entries := []explain.Entry{}
	for i := 0; i < len(matches) && (i == 0 || format == "json"); i++ {
		s, err := fixtures.Load(matches[i])
		if err != nil {
			return err
		}
		entries = append(entries, explain.Describe(s))
	}
	switch {
	case format == "json":
		err = a.printJSON(entries)
	case len(matches) == 0:
		err = a.print("Nothing in the catalogue matches that name or text. `kubequirks list` shows what is there.\n")
	default:
		err = a.print(entries[0].Text() + "\nSee it on real servers: kubequirks run " + matches[0].Name + "\n" + otherMatches(matches[1:]))
	}
	if err == nil && len(matches) == 0 {
		return exitWith(exitFinding)
	}
	return err
}

func otherMatches(matches []*scenario.Scenario) string {
	if len(matches) == 0 {
		return ""
	}
	out := "\nThe text also matches\n"
	for _, s := range matches {
		out += plain.Wrap("  ", s.Name, 80) + plain.Wrap("    ", s.Title, 80)
	}
	return out
}
