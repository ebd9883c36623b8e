// Command oracle keeps one API server for all the workers of a fuzz run. It prints the path of its socket,
// answers until its standard input closes, and then prints what it counted.
//
// It is a process of its own so that the fuzzer neither instruments client-go nor takes HTTP for coverage.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"hash/crc64"
	"io"
	"log"
	"net"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/kubequirks/kubequirks/fuzz/internal/wire"
	"github.com/kubequirks/kubequirks/harness"
	"github.com/kubequirks/kubequirks/harness/binaries"
	"github.com/kubequirks/kubequirks/internal/poison"
	"github.com/kubequirks/kubequirks/internal/poison/batch"
	"github.com/kubequirks/kubequirks/internal/scratch"
	"github.com/kubequirks/kubequirks/internal/testbed"
	"github.com/kubequirks/kubequirks/release"
)

// Edits of the input, and of good values, ride along with each input. They cost little more than the request does.
// Without the second, a strict grammar such as a time's would see little but what it refuses at once.
const editsOfInput, editsOfValid = 10, 20

func main() {
	spec := flag.String("k8s", testbed.Recent, "the server's `version`")
	flag.Parse()
	// Ctrl-C is for the fuzzer, which then closes our input.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGPIPE)
	if err := serve(context.Background(), *spec); err != nil {
		log.Fatal(err)
	}
}

func serve(ctx context.Context, spec string) error {
	h, err := harness.New(harness.Options{Binaries: binaries.OptionsFromEnv(), Log: os.Stderr})
	if err != nil {
		return err
	}
	versions, err := h.Resolve(ctx, spec)
	if err != nil {
		return err
	}
	if len(versions) != 1 {
		return fmt.Errorf("%q stands for %d versions; name one", spec, len(versions))
	}
	cluster, err := h.Start(ctx, versions[0], nil)
	if err != nil {
		return err
	}
	defer func() { _ = cluster.Stop() }()
	o := &oracle{version: cluster.Version, subjects: poison.Subjects()}
	if o.checker, err = batch.Install(ctx, cluster.Config); err != nil {
		return err
	}
	dir, err := scratch.New(os.TempDir())
	if err != nil {
		return err
	}
	defer dir.Remove()
	listener, err := net.Listen("unix", dir.Join("oracle"))
	if err != nil {
		return err
	}
	defer listener.Close()
	go o.accept(ctx, listener)
	fmt.Println(listener.Addr())
	_, _ = io.Copy(io.Discard, os.Stdin)
	return o.tally.write(os.Stdout, cluster.Version)
}

type oracle struct {
	checker  *batch.Checker
	version  release.Version
	subjects []poison.Subject
	tally    tally
}

func (o *oracle) accept(ctx context.Context, listener net.Listener) {
	for {
		connection, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer connection.Close()
			var question wire.Question
			var answer wire.Answer
			err := json.NewDecoder(connection).Decode(&question)
			if err == nil {
				answer, err = o.answer(ctx, question)
			}
			if err != nil {
				answer.Error = err.Error()
			}
			_ = json.NewEncoder(connection).Encode(answer) // a worker that has gone needs none
		}()
	}
}

func (o *oracle) answer(ctx context.Context, question wire.Question) (answer wire.Answer, err error) {
	i := slices.IndexFunc(o.subjects, func(s poison.Subject) bool { return s.Name == question.Subject })
	if i < 0 {
		return answer, fmt.Errorf("no subject is named %q", question.Subject)
	}
	values := around(question.Text, poison.Valid(o.subjects[i].Guards[0].Type))
	outcomes, err := o.checker.Survey(ctx, o.subjects[i].Guards, values)
	if err != nil {
		return answer, err
	}
	for ofGuard := range slices.Chunk(outcomes, len(values)) {
		answer.Admitted = append(answer.Admitted, ofGuard[0].Admitted)
	}
	o.tally.add(outcomes, len(values), o.version)
	answer.Surprises, err = o.checker.Surprises(ctx, outcomes, o.version)
	return answer, err
}

// around gives the text as a string first, and then what depends on the text alone, so that a failure replays.
func around(text string, valid []poison.Value) []poison.Value {
	values := poison.Spellings(text)
	if again, ok := values[0].Reencoded(); ok {
		values = append(values, again)
	}
	seed := crc64.Checksum([]byte(text), crc64.MakeTable(crc64.ISO))
	return slices.Concat(values, poison.Generate(values, editsOfInput, seed), poison.Generate(valid, editsOfValid, seed))
}
