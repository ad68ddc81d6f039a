package shippers

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"laggard/topics"
)

func (c Config) hostName(ctx context.Context) (string, error) {
	if c.Host != "" {
		return topics.HostName(c.Host), nil
	}
	name, err := os.Hostname()
	if err != nil {
		return "", fmt.Errorf("cannot tell this node's name: %w: set host", err)
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	return canonical(ctx, net.DefaultResolver, name), nil
}

type resolver interface {
	LookupIP(ctx context.Context, network, host string) ([]net.IP, error)
	LookupAddr(ctx context.Context, addr string) ([]string, error)
}

// canonical does as Java's getCanonicalHostName, which is how a NodeManager
// names itself: from the name to its address, and back.
func canonical(ctx context.Context, r resolver, name string) string {
	if addresses, _ := r.LookupIP(ctx, "ip4", name); len(addresses) > 0 {
		if names, _ := r.LookupAddr(ctx, addresses[0].String()); len(names) > 0 && !strings.HasPrefix(names[0], "localhost") {
			name = names[0]
		}
	}
	return topics.HostName(name)
}
