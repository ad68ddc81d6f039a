//go:build real

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"laggard/internal/porttest"
)

// The timeouts that decide how long a failover takes are left as Kafka has them.
const brokerProperties = `process.roles=broker,controller
node.id=%d
listeners=PLAINTEXT://%s,CONTROLLER://%s
controller.quorum.voters=%s
controller.listener.names=CONTROLLER
log.dirs=data
min.insync.replicas=2
offsets.topic.replication.factor=3
offsets.topic.num.partitions=4
group.initial.rebalance.delay.ms=0
auto.create.topics.enable=false
initial.broker.registration.timeout.ms=240000
log.cleaner.dedupe.buffer.size=2097152
`

// brokers are a real Kafka cluster of three, which only one scenario uses. A broker's id is its index.
type brokers struct {
	t     *testing.T
	all   [3]*member
	admin *kgo.Client
}

// member is one of the brokers.
type member struct {
	t            *testing.T
	address, dir string
	cmd          *exec.Cmd // nil while it is down
}

// oneCluster makes scenarios take turns, since nine brokers starve a small machine.
var oneCluster sync.Mutex

func startBrokers(t *testing.T) *brokers {
	t.Helper()
	oneCluster.Lock()
	t.Cleanup(oneCluster.Unlock)
	k := &brokers{t: t}
	var controllers, voters []string
	for id := range k.all {
		k.all[id] = &member{t: t, address: porttest.Reserve(t), dir: t.TempDir()}
		controllers = append(controllers, porttest.Reserve(t))
		voters = append(voters, fmt.Sprint(id, "@", controllers[id]))
	}
	for id, b := range k.all {
		properties := fmt.Appendf(nil, brokerProperties, id, b.address, controllers[id], strings.Join(voters, ","))
		require.NoError(t, os.WriteFile(filepath.Join(b.dir, "server.properties"), properties, 0o600))
		out, err := b.java("kafka.tools.StorageTool", "format", "-c", "server.properties", "-t", "bGFnZ2FyZC10ZXN0LWthZg").CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	for _, b := range k.all {
		b.start()
		t.Cleanup(func() { b.end(syscall.SIGKILL) })
	}
	var err error
	k.admin, err = kgo.NewClient(kgo.SeedBrokers(k.addresses()...))
	require.NoError(t, err)
	t.Cleanup(k.admin.Close)
	k.awaitSync()
	return k
}

func (k *brokers) addresses() []string {
	return []string{k.all[0].address, k.all[1].address, k.all[2].address}
}

func (b *member) java(args ...string) *exec.Cmd {
	cmd := exec.Command("java", append([]string{
		"-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", os.Getenv("LAGGARD_TEST_KAFKA_JARS") + "/*",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
	}, args...)...)
	// Linux shares the CPU among sessions, so each has its own, as the servers of test/servers do.
	cmd.Dir, cmd.SysProcAttr = b.dir, &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	return cmd
}

func (b *member) start() {
	b.t.Helper()
	log, err := os.Create(filepath.Join(b.dir, "log"))
	require.NoError(b.t, err)
	defer log.Close()
	b.cmd = b.java("kafka.Kafka", "server.properties")
	b.cmd.Stdout, b.cmd.Stderr = log, log
	require.NoError(b.t, b.cmd.Start())
}

func (b *member) end(signal syscall.Signal) {
	if b.cmd != nil {
		require.NoError(b.t, b.cmd.Process.Signal(signal))
		_ = b.cmd.Wait() // it reports the signal
		b.cmd = nil
	}
}

// awaitSync waits until all three are up, and every partition has three replicas in sync.
func (k *brokers) awaitSync() {
	k.t.Helper()
	require.EventuallyWithT(k.t, func(c *assert.CollectT) {
		for _, b := range k.all {
			log, err := os.ReadFile(filepath.Join(b.dir, "log"))
			require.NoError(c, err)
			require.Contains(c, string(log), "Kafka Server started")
		}
		layout, err := kmsg.NewPtrMetadataRequest().RequestWith(k.t.Context(), k.admin)
		require.NoError(c, err)
		require.Len(c, layout.Brokers, 3)
		for _, topic := range layout.Topics {
			for _, p := range topic.Partitions {
				require.Len(c, p.ISR, 3, *topic.Topic)
			}
		}
	}, patience, 2*glance, "waiting until all replicas are in sync")
}

// leader is that of a topic with one partition.
func (k *brokers) leader(topic string) *member {
	k.t.Helper()
	layout, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &topic}}}).RequestWith(k.t.Context(), k.admin)
	require.NoError(k.t, err)
	return k.all[layout.Topics[0].Partitions[0].Leader]
}

func (k *brokers) coordinator(group string) *member {
	k.t.Helper()
	found, err := (&kmsg.FindCoordinatorRequest{CoordinatorKeys: []string{group}}).RequestWith(k.t.Context(), k.admin)
	require.NoError(k.t, err)
	require.Zero(k.t, cmp.Or(found.ErrorCode, found.Coordinators[0].ErrorCode))
	return k.all[found.Coordinators[0].NodeID]
}
