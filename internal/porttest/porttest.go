// Package porttest finds ports for servers that a test starts, or pretends are down.
package porttest

import (
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

// Reserve returns an address on loopback at which nothing listens. A server can take it by name,
// but for a minute Linux gives it to nobody who asks for any port, since a connection lingers there.
func Reserve(tb testing.TB) string {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(tb, err)
	defer client.Close()
	server, err := listener.Accept()
	require.NoError(tb, err)
	require.NoError(tb, server.Close()) // the side that closes first is the one that lingers
	return listener.Addr().String()
}
