//go:build real

package e2e

import (
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// server is a real one that only one scenario uses, and may therefore stop.
type server struct {
	t         *testing.T
	name      string
	firstPort int
}

// ownServer takes kafka or elasticsearch. Its ports are 50 above the shared one's.
func ownServer(t *testing.T, name string) server {
	t.Helper()
	shared, err := netip.ParseAddrPort(sharedPeers(t, "ELASTICSEARCH").kafka)
	require.NoError(t, err)
	s := server{t, name, int(shared.Port()) + 50}
	t.Cleanup(func() { s.do("clean") })
	s.do("start")
	return s
}

func (s server) do(verb string) {
	s.t.Helper()
	cmd := exec.Command("../servers/servers", verb, s.name)
	cmd.Env = append(os.Environ(), "LAGGARD_SERVERS_DIR="+filepath.Join(scratch, s.name), fmt.Sprint("LAGGARD_SERVERS_PORT=", s.firstPort))
	out, err := cmd.CombinedOutput()
	require.NoError(s.t, err, "%s", out)
}

func (s server) address() string {
	if s.name == "kafka" {
		return fmt.Sprint("127.0.0.1:", s.firstPort)
	}
	return fmt.Sprint("http://127.0.0.1:", s.firstPort+2)
}
