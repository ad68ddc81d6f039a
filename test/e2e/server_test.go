//go:build real

package e2e

import (
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// server is a real one that only one scenario uses, and may therefore stop.
type server struct {
	t         *testing.T
	name      string
	firstPort int
	env       []string
}

// ownServer takes kafka or elasticsearch. Its ports are 50 above the shared one's.
func ownServer(t *testing.T, name string) server {
	t.Helper()
	return server{t: t, name: name, firstPort: sharedPort(t) + 50}.started()
}

// searchCluster starts two nodes of Elasticsearch. The first is their master.
func searchCluster(t *testing.T) (master, other server) {
	t.Helper()
	port := sharedPort(t) + 80
	join := []string{fmt.Sprint("LAGGARD_SERVERS_JOIN=", port+3)}
	return server{t, "elasticsearch", port, join}.started(), server{t, "elasticsearch", port + 2, join}.started()
}

func sharedPort(t *testing.T) int {
	t.Helper()
	shared, err := netip.ParseAddrPort(sharedKafka(t))
	require.NoError(t, err)
	return int(shared.Port())
}

func (s server) started() server {
	s.t.Helper()
	s.t.Cleanup(func() { s.do("clean") })
	s.do("start")
	return s
}

func (s server) dir() string { return filepath.Join(scratch, fmt.Sprint(s.name, s.firstPort)) }

func (s server) do(verb string) {
	s.t.Helper()
	cmd := exec.Command("../servers/servers", verb, s.name)
	cmd.Env = append(append(os.Environ(), s.env...), "LAGGARD_SERVERS_DIR="+s.dir(), fmt.Sprint("LAGGARD_SERVERS_PORT=", s.firstPort))
	out, err := cmd.CombinedOutput()
	require.NoError(s.t, err, "%s", out)
}

func (s server) kill() {
	s.t.Helper()
	text, err := os.ReadFile(filepath.Join(s.dir(), s.name, "pid"))
	require.NoError(s.t, err)
	group, err := strconv.Atoi(strings.TrimSpace(string(text)))
	require.NoError(s.t, err)
	require.NoError(s.t, syscall.Kill(-group, syscall.SIGKILL))
}

func (s server) address() string {
	if s.name == "kafka" {
		return fmt.Sprint("127.0.0.1:", s.firstPort)
	}
	return fmt.Sprint("http://127.0.0.1:", s.firstPort+2)
}
