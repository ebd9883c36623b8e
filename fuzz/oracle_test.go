package fuzz

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/kubequirks/kubequirks/fuzz/internal/wire"
)

// socketVariable hands the oracle's socket to the workers, which inherit the environment.
const socketVariable = "KUBEQUIRKS_FUZZ_ORACLE"

var (
	k8s        = flag.String("k8s", "", "the server's `version` (default the newest that the tests use)")
	stopOracle = func() error { return nil }
)

func TestMain(m *testing.M) {
	// The default is a minute for each input that adds coverage, and the oracle shrinks findings anyway.
	_ = flag.Set("test.fuzzminimizetime", "10x")
	code := m.Run()
	if err := stopOracle(); err != nil {
		fmt.Fprintln(os.Stderr, "the oracle:", err)
		code = 1
	}
	os.Exit(code)
}

// needOracle gives the oracle's socket. The first target starts it, so that go test -list boots nothing.
func needOracle(f *testing.F) string {
	if os.Getenv(socketVariable) == "" {
		socket, err := startOracle()
		if err := errors.Join(err, os.Setenv(socketVariable, socket)); err != nil {
			f.Fatal("starting the oracle: ", err)
		}
	}
	return os.Getenv(socketVariable)
}

func startOracle() (string, error) {
	cmd := exec.Command("go", "run", "./internal/oracle")
	if *k8s != "" {
		cmd.Args = append(cmd.Args, "-k8s", *k8s)
	}
	cmd.Stderr = os.Stderr
	// However this process ends, the pipe closes, and the oracle takes its server down.
	lifeline, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return "", err
	}
	output := bufio.NewReader(stdout)
	socket, err := output.ReadString('\n')
	if err != nil {
		return "", errors.Join(err, cmd.Wait())
	}
	stopOracle = func() error {
		closeErr := lifeline.Close()
		_, copyErr := io.Copy(os.Stdout, output)
		return errors.Join(closeErr, copyErr, cmd.Wait())
	}
	return strings.TrimSpace(socket), nil
}

func ask(t *testing.T, socket string, question wire.Question) wire.Answer {
	t.Helper()
	connection, err := net.Dial("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	defer connection.Close()
	var answer wire.Answer
	if err := errors.Join(json.NewEncoder(connection).Encode(question), json.NewDecoder(connection).Decode(&answer)); err != nil {
		t.Fatal(err)
	}
	if answer.Error != "" {
		t.Fatal(answer.Error)
	}
	return answer
}
