package bus

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"
)

// headStart is how long a broker has to answer before the next is tried beside it.
const headStart = 500 * time.Millisecond

// anyBroker is the address of whichever broker answers first. kafka-go would try
// them in turn, and spend a request's whole time on one that is gone or hung.
type anyBroker []string

func (anyBroker) Network() string  { return "any broker" }
func (a anyBroker) String() string { return strings.Join(a, " ") } // kafka-go splits at commas

// bootstrap is where a new client asks for the cluster's layout.
func (b *Bus) bootstrap() net.Addr {
	if len(b.cfg.Brokers) < 2 {
		return kafka.TCP(b.cfg.Brokers...)
	}
	return anyBroker(b.cfg.Brokers)
}

func (b *Bus) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if brokers := anyBroker(b.cfg.Brokers); network == brokers.Network() {
		return brokers.dial(ctx, b.security)
	}
	return b.security.dial(ctx, network, address)
}

// dial returns the earliest error if none answers, since a refusal says more than a timeout.
func (a anyBroker) dial(ctx context.Context, s *security) (_ net.Conn, earliest error) {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	type result struct {
		conn net.Conn
		err  error
	}
	results, over := make(chan result), make(chan struct{})
	defer close(over)
	try := func(address string) {
		conn, err := s.connect(ctx, "tcp", address, true)
		select {
		case results <- result{conn, err}:
		case <-over:
			if err == nil {
				_ = conn.Close() // it was never used
			}
		}
	}
	untried := rand.Perm(len(a))
	for failed := 0; failed < len(a); {
		var next <-chan time.Time
		if len(untried) > 0 {
			go try(a[untried[0]])
			untried, next = untried[1:], time.After(headStart)
		}
		select {
		case <-next:
		case r := <-results:
			if r.err == nil {
				return r.conn, nil
			}
			failed, earliest = failed+1, cmp.Or(earliest, r.err)
		}
	}
	return nil, earliest
}
