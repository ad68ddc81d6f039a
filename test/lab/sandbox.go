package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// sandboxVariable is set inside the sandbox.
const sandboxVariable = "LAGGARD_LAB_SANDBOX"

// sandbox runs this program again in namespaces of its own. YARN runs anyone's
// code, so it must not be reachable. And however the lab ends, the kernel then
// ends its processes and drops its mounts and loop devices, which leaves only
// the cgroups to remove.
func sandbox(ctx context.Context, opts options, runs []run) (err error) {
	if err := checkMachine(opts); err != nil {
		return err
	}
	lock, err := lockMachine()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	if err := opts.cache.install(ctx, opts.eventLogs || slices.ContainsFunc(runs, func(r run) bool { return r.job == spark })); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	groups, err := labCgroups()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, groups.remove(context.WithoutCancel(ctx))) }()
	if err := groups.create(); err != nil {
		return err
	}

	// The shell is process 1, and reaps the orphans that containers leave.
	cmd := exec.CommandContext(ctx, "setpriv", append([]string{
		"--pdeathsig", "KILL", "unshare", "--net", "--mount", "--pid", "--kill-child", "--mount-proc",
		"sh", "-c", `"$@"; exit $?`, "sh", self,
	}, os.Args[1:]...)...)
	cmd.Env = append(os.Environ(), sandboxVariable+"=1")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C is ours to handle
	if opts.watch {
		socket, err := listenOutside()
		if err != nil {
			return err
		}
		defer socket.Close()
		cmd.ExtraFiles = []*os.File{socket}
	}
	err = cmd.Run()
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted: finished runs are kept, and the same command goes on from there")
	case err != nil:
		return fmt.Errorf("stopped (%w): the servers' logs are in %s", err, opts.cache.logs())
	}
	return nil
}

// lockMachine keeps a second lab from sharing this one's cgroups and cores.
func lockMachine() (*os.File, error) {
	lock, err := os.Create("/run/laggard-lab.lock")
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(fmt.Errorf("another lab is running on this machine, so wait for it: %w", err), lock.Close())
	}
	return lock, nil
}
