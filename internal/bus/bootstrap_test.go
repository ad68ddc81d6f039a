package bus_test

import (
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/internal/porttest"
)

func TestBrokersThatAreHungOrDownFailNoRequest(t *testing.T) {
	t.Parallel()
	fake, _ := kafkaWithTopics(t)
	hung, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer hung.Close()
	b := connect(t, hung.Addr().String(), porttest.Reserve(t), fake.ListenAddrs()[0])
	require.NoError(t, b.Reach(t.Context(), fake.ListenAddrs()[0]))

	var asking sync.WaitGroup
	for range 20 { // each tries the brokers in an order of its own
		asking.Go(func() { assert.NoError(t, b.Ping(t.Context(), tasks)) })
	}
	asking.Wait()
}

func TestWithAllBrokersDownOneIsNamed(t *testing.T) {
	t.Parallel()
	b := connect(t, porttest.Reserve(t), porttest.Reserve(t))
	assert.Regexp(t, `127\.0\.0\.1:\d+.*connection refused`, b.Ping(t.Context(), tasks))
}
