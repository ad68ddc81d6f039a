package diagnose

import (
	"fmt"

	"laggard/topics"
)

// advise suggests the next step. The host's name stays out of the commands,
// which an operator will paste into a shell.
func advise(i *topics.Incident) string {
	return fmt.Sprintf("%s To take the node out gracefully, add %s to YARN's exclude file and run `yarn rmadmin -refreshNodes -g 3600 -server`.", firstStep(i), i.Host)
}

func firstStep(i *topics.Incident) string {
	switch {
	case i.Kind == topics.Lost:
		return "Check that the host is up, and read its NodeManager's log."
	case i.Cause == topics.CauseCPU:
		return "See what uses its CPU with `top`; if nothing does, check its clock speed, cooling and hypervisor."
	case i.Cause == topics.CauseMemory:
		return "See what holds its memory with `top -o %MEM`, and whether YARN is given more than the node can spare."
	case i.Cause == topics.CauseIO:
		return "Find the busy disk with `iostat -x 1` and its user with `iotop -o`, and look for disk errors in `dmesg`."
	case i.Cause == topics.CauseNetwork:
		return "Check its link's speed with `ethtool` and its errors with `ip -s link`, and then the cable and the switch port."
	case i.Kind == topics.Failing:
		return "Read the logs of its failed containers, and check its local disks and its Java installation."
	}
	return "Read `dmesg` and the NodeManager's log on it, and compare its settings with a peer's."
}
