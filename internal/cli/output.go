package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubequirks/kubequirks/internal/plain"
	"github.com/kubequirks/kubequirks/internal/progress"
	"github.com/kubequirks/kubequirks/reports"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   *string
	choices []string
}

func (c choice) String() string { return *c.value }

func (c choice) Type() string { return strings.Join(c.choices, "|") }

func (c choice) Set(value string) error {
	if !slices.Contains(c.choices, value) {
		return fmt.Errorf("choose from %s", strings.Join(c.choices, ", "))
	}
	*c.value = value
	return nil
}

// choiceFlag adds a flag whose default is the first choice.
func choiceFlag(cmd *cobra.Command, value *string, name, usage string, choices ...string) {
	*value = choices[0]
	cmd.Flags().Var(choice{value, choices}, name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

func formatFlag(cmd *cobra.Command, format *string) {
	choiceFlag(cmd, format, "format", "what to print", "text", "json")
}

func (a *app) print(text string) error {
	_, err := io.WriteString(a.Out, text)
	return cannotRun(err)
}

func (a *app) printJSON(value any) error { return cannotRun(plain.JSON(a.Out, value)) }

func (a *app) colour() bool { return progress.IsTerminal(a.Out) && os.Getenv("NO_COLOR") == "" }

// resultFlags say where a matrix goes.
type resultFlags struct {
	format, out string
	strict      bool
}

// add takes the help text of --strict, which depends on the command.
func (f *resultFlags) add(cmd *cobra.Command, strict string) {
	formatFlag(cmd, &f.format)
	cmd.Flags().StringVar(&f.out, "out", "", "write results.json, matrix.html, matrix.md and junit.xml into this `folder`")
	cmd.Flags().BoolVar(&f.strict, "strict", false, strict)
}

// prepare finds a bad --out before the work is done.
func (f *resultFlags) prepare() error {
	if f.out == "" {
		return nil
	}
	if err := os.MkdirAll(f.out, 0o755); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return nil
}

// publish writes the files and the matrix, each even if the other fails.
func (a *app) publish(f resultFlags, results *reports.Results) error {
	var filesErr error
	if f.out != "" {
		if filesErr = reports.WriteDir(f.out, results); filesErr == nil {
			defer a.log.Linef("wrote results.json, matrix.html, matrix.md and junit.xml in %s", f.out)
		}
	}
	if f.format == "json" {
		return cannotRun(errors.Join(filesErr, reports.WriteJSON(a.Out, results)))
	}
	return cannotRun(errors.Join(filesErr, reports.WriteText(a.Out, results, a.colour())))
}

// conclude publishes the results and ends the command with their exit code.
func (a *app) conclude(f resultFlags, results *reports.Results) error {
	if err := a.publish(f, results); err != nil {
		return err
	}
	return exitWith(results.ExitCode(f.strict))
}
