// Package cli is the command line: one file for each command, which parses flags, calls the package
// that does the job, and prints. Data goes to stdout and progress to stderr.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/kubequirks/kubequirks/internal/buildinfo"
	"github.com/kubequirks/kubequirks/internal/progress"
)

// Streams are the standard streams.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// app is what every command shares.
type app struct {
	Streams
	log *progress.Printer
}

// Main runs the process's own command line and gives its exit code.
func Main() int {
	ctx, interrupt := context.WithCancelCause(context.Background())
	defer interrupt(nil)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		<-signals
		signal.Stop(signals) // a second Ctrl-C does not wait for the clean-up
		interrupt(errors.New("interrupted"))
	}()
	// A closed stdout is then a write error, and not the end of the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return Run(ctx, Streams{os.Stdin, os.Stdout, os.Stderr}, os.Args[1:])
}

// Run runs one command line and gives its exit code.
func Run(ctx context.Context, streams Streams, args []string) int {
	a := &app{Streams: streams, log: progress.New(streams.Err)}
	root := a.rootCommand()
	root.SetArgs(args)
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)
	code, err := exitCodeOf(root.ExecuteContext(ctx))
	if err != nil {
		fmt.Fprintf(a.log, "kubequirks: %v\n", err)
	}
	if err != nil && ctx.Err() != nil {
		return exitCannotRun
	}
	return code
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "kubequirks",
		Short: `"Can I use" for the Kubernetes API server`,
		Long: `kubequirks starts real Kubernetes API servers of many versions, replays scenarios
on them, and prints what each one did.

Exit codes: 0 all as expected; 1 a deviation or a finding; 2 bad usage or input;
3 something could not be run, or nothing ran.`,
		Example: `  kubequirks run --tag classic
  kubequirks explain 'updates to parameters are forbidden'
  kubequirks try manifests/ --k8s 1.29..1.34`,
		Version:       buildinfo.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(
		a.runCommand(), a.listCommand(), a.explainCommand(), a.bisectCommand(), a.reproCommand(),
		a.tryCommand(), a.auditCommand(), a.reportCommand(), a.serversCommand(), a.cleanCommand(), a.versionCommand(),
	)
	return root
}

// groupCommand only holds subcommands. Cobra would answer a mistyped one with help and exit code 0.
func groupCommand(cmd *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(subcommands...)
	return cmd
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print this program's version",
		Example: "  kubequirks version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return a.print("kubequirks " + buildinfo.Version() + "\n")
		},
	}
}
