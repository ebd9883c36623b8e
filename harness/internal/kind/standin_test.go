package kind_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"text/template"

	"github.com/kubequirks/kubequirks/harness"
)

// standInCommand hands its name, arguments and input to the standIn, and relays the answer.
const standInCommand = `#!%s
exec 3<>/dev/tcp/127.0.0.1/%d
input=
if [ "$1 $3" = "exec -i" ]; then input=$(cat); fi
printf '%%s\0' "${0##*/}" "$input" "$#" "$@" >&3
read -r code <&3
if [ "$code" = 0 ]; then cat <&3; else cat <&3 >&2; fi
exit "${code:-125}"
`

const clusterLabel = "io.x-k8s.kind.cluster"

// standIn is a container engine for the real kind library. It keeps a list of containers, evaluates
// --format templates on them as an engine does, and gives a real control plane as every node.
// It knows the calls in kind's pkg/cluster/internal/{providers,create/actions}; any other fails the test.
type standIn struct {
	t    *testing.T
	node *harness.Cluster
	// What the test must find empty afterwards, and the user's kubeconfig, which it must find unchanged.
	claims, kubeconfig string

	mutex      sync.Mutex
	calls      []string
	images     []string
	containers map[string]*container
	faults     map[string]fault
}

// fault takes the place of each call that contains its key.
type fault func(call string) error

// container has the fields that kind's templates read.
type container struct {
	Names           string
	Config          struct{ Labels map[string]string }
	NetworkSettings struct {
		Ports    map[string][]map[string]string
		Networks map[string]map[string]string
	}

	files   map[string]string
	removed chan struct{}
}

func (c *container) Label(key string) string { return c.Config.Labels[key] }

const usersKubeconfig = "# the user's own\n"

// newStandIn leaves only the named engines on PATH, so that no real one can be reached.
func newStandIn(t *testing.T, engines ...string) *standIn {
	t.Helper()
	s := &standIn{t: t, node: node(t), containers: map[string]*container{}, faults: map[string]fault{}}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go s.serve(connection)
		}
	}()

	bin, home := t.TempDir(), t.TempDir()
	bash, err := exec.LookPath("bash")
	must(t, err)
	cat, err := exec.LookPath("cat")
	must(t, errors.Join(err, os.Symlink(cat, filepath.Join(bin, "cat"))))
	for _, engine := range engines {
		must(t, os.WriteFile(filepath.Join(bin, engine), fmt.Appendf(nil, standInCommand, bash, listener.Addr().(*net.TCPAddr).Port), 0o700))
	}
	s.claims, s.kubeconfig = filepath.Join(home, "cache", "kind"), filepath.Join(home, "kubeconfig")
	must(t, os.WriteFile(s.kubeconfig, []byte(usersKubeconfig), 0o600))
	for name, value := range map[string]string{
		"PATH": bin, "HOME": home, "KUBECONFIG": s.kubeconfig, "KUBEQUIRKS_CACHE": filepath.Dir(s.claims),
		"KUBEQUIRKS_OFFLINE": "", "KIND_EXPERIMENTAL_PROVIDER": "", "DOCKER_CONFIG": "",
	} {
		t.Setenv(name, value)
	}
	if len(engines) == 1 { // a search is in a hurry, which a busy machine is not
		t.Setenv("KIND_EXPERIMENTAL_PROVIDER", engines[0])
	}
	return s
}

func (s *standIn) serve(connection net.Conn) {
	defer func() { _ = connection.Close() }()
	reader := bufio.NewReader(connection)
	next := func() string {
		field, _ := reader.ReadString(0)
		return strings.TrimSuffix(field, "\x00")
	}
	engine, input := next(), next()
	count, _ := strconv.Atoi(next())
	var args []string
	for range count {
		args = append(args, next())
	}
	if count == 0 { // killed before it had said anything
		return
	}
	if out, err := s.call(engine, args, input); err != nil {
		_, _ = io.WriteString(connection, "1\n"+err.Error()+"\n")
	} else {
		_, _ = io.WriteString(connection, "0\n"+out)
	}
}

func (s *standIn) call(engine string, args []string, input string) (string, error) {
	call := engine + " " + strings.Join(args, " ")
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.calls = append(s.calls, call)
	for key, fault := range s.faults {
		if strings.Contains(call, key) {
			s.mutex.Unlock()
			defer s.mutex.Lock()
			return "", fault(call)
		}
	}
	last := args[len(args)-1]
	image := strings.TrimPrefix(last, "docker.io/")
	switch verb := args[0]; {
	case verb == "-v", verb == "--version":
		return strings.Replace(engine, "docker", "Docker", 1) + " version 5.6.0\n", nil
	case verb == "info":
		return `{"CgroupVersion": "2", "host": {"cgroupVersion": "v2"}}` + "\n", nil
	case verb == "network":
		return "kind\n", nil
	case verb == "version", verb == "volume", verb == "context", verb == "update", verb == "stop", verb == "wait":
		return "", nil
	case verb == "pull":
		s.images = append(s.images, image)
		return "", nil
	case verb == "inspect" && args[1] == "--type=image":
		if !slices.Contains(s.images, image) {
			return "", errors.New("No such image: " + image)
		}
		return "[{}]\n", nil
	case verb == "run":
		s.containers[args[2]] = s.newContainer(args)
		return "", nil
	case verb == "ps":
		return s.list(args[3], args[5])
	case verb == "exec":
		return s.exec(args, input)
	}
	c, ok := s.containers[last]
	switch {
	case !ok:
		return "", errors.New("No such container: " + last)
	case args[0] == "logs":
		return "Reached target Multi-User System.\n", nil
	case args[0] == "inspect" && len(args) == 2:
		return render("{{json .}}", c)
	case args[0] == "inspect":
		return render(args[2], c)
	case args[0] == "rm":
		close(c.removed)
		delete(s.containers, last)
		return "", nil
	}
	return s.unknown(args)
}

func (s *standIn) unknown(args []string) (string, error) {
	s.t.Errorf("the stand-in engine does not know the call %q", args)
	return "", errors.New("unknown call")
}

func (s *standIn) newContainer(args []string) *container {
	c := &container{Names: args[2], removed: make(chan struct{}), files: map[string]string{
		"/kind/version":                        s.node.GitVersion,
		"/kind/manifests/default-cni.yaml":     "# no pod runs",
		"/kind/manifests/default-storage.yaml": "# the control plane has its default class",
	}}
	c.Config.Labels = map[string]string{}
	for i, arg := range args {
		if arg == "--label" {
			key, value, _ := strings.Cut(args[i+1], "=")
			c.Config.Labels[key] = value
		}
	}
	address, _ := url.Parse(s.node.Config.Host)
	c.NetworkSettings.Ports = map[string][]map[string]string{"6443/tcp": {{"HostIp": address.Hostname(), "HostPort": address.Port()}}}
	c.NetworkSettings.Networks = map[string]map[string]string{"kind": {"IPAddress": "127.0.0.1", "GlobalIPv6Address": ""}}
	return c
}

func (s *standIn) list(filter, format string) (string, error) {
	key, value, byValue := strings.Cut(strings.TrimPrefix(filter, "label="), "=")
	all := ""
	for _, c := range s.containers {
		if label, ok := c.Config.Labels[key]; ok && (!byValue || label == value) {
			line, err := render(format, c)
			if err != nil {
				return "", err
			}
			all += line
		}
	}
	return all, nil
}

func (s *standIn) exec(args []string, input string) (string, error) {
	args = args[1+slices.IndexFunc(args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") }):]
	c, ok := s.containers[args[0]]
	if !ok {
		return "", errors.New("No such container: " + args[0])
	}
	switch args[1] {
	case "cat":
		if content, ok := c.files[args[2]]; ok {
			return content + "\n", nil
		}
		return "", errors.New("No such file: " + args[2])
	case "cp":
		c.files[args[3]] = input
	case "kubeadm":
		kubeconfig, err := s.node.Kubeconfig()
		// As in a real node, this address is of no use outside, so kind must ask for the published port.
		c.files["/etc/kubernetes/admin.conf"] = strings.ReplaceAll(string(kubeconfig), s.node.Config.Host, "https://127.0.0.1:0")
		return "", err
	case "journalctl":
		return "the node's journal\n", nil
	case "mkdir", "kubectl", "crictl", "sh":
	default:
		return s.unknown(args)
	}
	return "", nil
}

func render(format string, c *container) (string, error) {
	parsed, err := template.New("").Funcs(template.FuncMap{"json": func(value any) (string, error) {
		data, err := json.Marshal(value)
		return string(data), err
	}}).Parse(format)
	var out strings.Builder
	if err == nil {
		err = parsed.Execute(&out, c)
	}
	return out.String() + "\n", err
}

// on sets a fault; nil lifts it.
func (s *standIn) on(part string, f fault) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.faults[part] = f; f == nil {
		delete(s.faults, part)
	}
}

func failWith(message string) fault { return func(string) error { return errors.New(message) } }

// stall has a call hang until its container is removed or the test ends. The channel tells that it has begun.
func (s *standIn) stall(part string) <-chan struct{} {
	begun := make(chan struct{}, 1)
	s.on(part, func(call string) error {
		var removed chan struct{}
		for _, c := range s.running() {
			if strings.Contains(call, c.Names) {
				removed = c.removed
			}
		}
		begun <- struct{}{}
		select {
		case <-removed:
		case <-s.t.Context().Done():
		}
		return errors.New("killed")
	})
	return begun
}

// addForeign adds a cluster that something else created.
func (s *standIn) addForeign(name string) {
	_, err := s.call("docker", []string{"run", "--name", name + "-control-plane", "--label", clusterLabel + "=" + name}, "")
	must(s.t, err)
}

func (s *standIn) running() (containers []*container) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, c := range s.containers {
		containers = append(containers, c)
	}
	return containers
}

func (s *standIn) clusters() (names []string) {
	for _, c := range s.running() {
		names = append(names, c.Label(clusterLabel))
	}
	slices.Sort(names)
	return names
}

func (s *standIn) file(c *container, path string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return c.files[path]
}

// called gives the calls that contain part.
func (s *standIn) called(part string) []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(s.calls), func(call string) bool { return !strings.Contains(call, part) })
}

func (s *standIn) wantNothingLeft() {
	s.t.Helper()
	claims, _ := filepath.Glob(filepath.Join(s.claims, "*", "*"))
	if left := append(s.clusters(), claims...); len(left) > 0 {
		s.t.Errorf("left behind: %q", left)
	}
	if kubeconfig, _ := os.ReadFile(s.kubeconfig); string(kubeconfig) != usersKubeconfig {
		s.t.Errorf("the user's kubeconfig became %q", kubeconfig)
	}
}
