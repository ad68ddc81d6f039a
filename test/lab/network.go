package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// The master has the sandbox's own network, with a bridge. Each worker has
// another, with a link to that bridge. Nothing leads out of the sandbox.

func address(host string) string { return fmt.Sprint("10.0.0.", 10+slices.Index(hosts(), host)) }

// network is the file that holds a host's network namespace.
func (l lab) network(host string) string { return l.cache.work(host + ".net") }

func (l lab) buildNetwork(ctx context.Context) error {
	var errs []error
	for _, host := range hosts() {
		errs = append(errs, writeFile(l.network(host), ""))
	}
	commands := []string{
		"mount --bind /proc/self/ns/net " + l.network(master),
		"ip link set lo up",
		"ip link add name switch up type bridge",
		"ip address add " + address(master) + "/24 dev switch",
	}
	for _, host := range workers() {
		inside := "nsenter --net=" + l.network(host)
		commands = append(commands,
			"unshare --net="+l.network(host)+" ip link set lo up",
			"ip link add name "+host+" up master switch type veth peer name eth0 netns "+l.network(host),
			inside+" ip address add "+address(host)+"/24 dev eth0",
			inside+" ip link set eth0 up",
		)
	}
	for _, command := range commands {
		if err := execute(ctx, strings.Fields(command)...); err != nil {
			return errors.Join(append(errs, err)...)
		}
	}
	return errors.Join(errs...)
}

// throttle limits what the bridge sends to a worker. Limited both ways, the link
// would delay every reader of that worker's shuffle files as much as the worker.
func throttle(ctx context.Context, host string, kbit int) (lift func() error, _ error) {
	lift = func() error { return execute(ctx, "tc", "qdisc", "del", "dev", host, "root") }
	return lift, execute(ctx, "tc", "qdisc", "add", "dev", host, "root", "tbf", "rate", fmt.Sprint(kbit, "kbit"), "burst", "16k", "latency", "200ms")
}

// offerKafka opens Kafka, which listens on the master's loopback, on a worker's too.
func (l lab) offerKafka(host string) error {
	namespace, err := os.Open(l.network(host))
	if err != nil {
		return err
	}
	defer namespace.Close()
	opened := make(chan error)
	go func() {
		runtime.LockOSThread() // and never unlocked, so that the thread ends with us
		if err := unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err != nil {
			opened <- err
			return
		}
		listener, err := net.Listen("tcp", broker)
		if err == nil {
			go forwardAll(listener)
		}
		opened <- err
	}()
	return <-opened
}

func listens(address string) bool {
	conn, err := net.Dial("tcp", address)
	return err == nil && conn.Close() == nil
}
