package bus

import (
	"net"
	"time"
)

const (
	// dialTimeout leaves time to try other brokers when one is down.
	dialTimeout = 3 * time.Second
	// deadAfter is how long a connection's packets may go unacknowledged. Left to the libraries,
	// connections that were lost together are found out one after another, at 30 s each.
	deadAfter = 10 * time.Second
)

// tcp makes connections that the kernel ends when their packets are lost, whether they are busy or idle.
var tcp = net.Dialer{
	Timeout: dialTimeout, Control: limitUnacknowledged,
	KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: deadAfter / 2, Interval: deadAfter / 10, Count: 5},
}
