package follow

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

// outbox acknowledges at once, unless it is down. Then it has room for a few.
type outbox struct {
	events     []topics.TaskEvent
	acked      int
	down       bool
	room       int
	spills     int
	diskFault  error
	correction time.Duration
}

func (o *outbox) Add(e topics.TaskEvent) uint64 {
	o.events = append(o.events, e)
	return uint64(len(o.events))
}

func (o *outbox) Spill() error {
	o.spills++
	return o.diskFault
}

func (o *outbox) Safe() uint64 {
	if !o.down {
		o.acked = len(o.events)
	}
	return uint64(o.acked)
}

func (o *outbox) Full() bool                { return o.down && len(o.events)-o.acked >= o.room }
func (o *outbox) Correction() time.Duration { return o.correction }

// node is a log folder, a follower, and a clock that the test moves.
type node struct {
	*testing.T
	opts     Options
	follower *Follower
	out      *outbox
	now      time.Time
	log      bytes.Buffer
}

func newNode(t *testing.T) *node {
	t.Helper()
	n := &node{T: t, now: time.Now().UTC().Truncate(topics.Window)}
	n.opts = Options{Dirs: []string{t.TempDir(), t.TempDir()}, Zone: time.UTC, Checkpoint: filepath.Join(t.TempDir(), "state.json")}
	return n
}

func (n *node) start() *node {
	n.out = &outbox{}
	var err error
	n.follower, err = New(n.opts, n.out, slog.New(slog.NewTextHandler(&n.log, nil)), n.now)
	require.NoError(n, err)
	n.follower.Poll(n.now)
	return n
}

func (n *node) stop() { require.NoError(n, n.follower.Close()) }

func (n *node) pass(d time.Duration) {
	for end := n.now.Add(d); n.now.Before(end); {
		n.now = n.now.Add(Tick)
		n.follower.Poll(n.now)
	}
}

func (n *node) path(app, container int, name string) string {
	return filepath.Join(n.opts.Dirs[app%2], fmt.Sprintf("application_1_%04d/container_1_%04d_01_%06d", app, app, container), name)
}

func (n *node) append(path string, lines ...string) {
	require.NoError(n, os.MkdirAll(filepath.Dir(path), 0o710))
	file, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o640)
	require.NoError(n, err)
	defer file.Close()
	_, err = file.WriteString(strings.Join(lines, ""))
	require.NoError(n, err)
}

func (n *node) line(logger, message string) string {
	return n.now.Format("2006-01-02 15:04:05,000") + " INFO [main] org.apache.hadoop." + logger + ": " + message + "\n"
}

func (n *node) opening() string {
	return n.line("MRAppMaster", "Created MRAppMaster for application appattempt_1_0001_000001")
}

func (n *node) launch(task int) string {
	id := fmt.Sprintf("attempt_1_0001_m_%06d_0", task)
	return n.line("TaskAttemptImpl", "TaskAttempt: ["+id+"] using containerId: [container_1_0001_01_000002 on NM: [w1:8041]") +
		n.line("TaskAttemptImpl", id+" TaskAttempt Transitioned from ASSIGNED to RUNNING")
}

// sent lists the events other than heartbeats: a task's number for its start, or "end".
func (n *node) sent() string {
	var names []string
	for _, e := range n.out.events {
		switch e.Action {
		case topics.Heartbeat:
		case topics.SourceEnded:
			names = append(names, "end")
		default:
			names = append(names, strings.TrimLeft(e.Task[len("task_1_0001_m_"):], "0"))
		}
	}
	return strings.Join(names, " ")
}

func (n *node) beats() (times []time.Time) {
	for _, e := range n.out.events {
		if e.Action == topics.Heartbeat {
			times = append(times, e.Time)
		}
	}
	return times
}

// running starts a follower on a job that has launched task 1.
func running(t *testing.T) (n *node, syslog string) {
	t.Helper()
	n = newNode(t).start()
	syslog = n.path(1, 1, "syslog")
	n.append(syslog, n.opening(), n.line("RMCommunicator", "queue: root.etl"), n.launch(1))
	n.pass(Tick)
	require.Equal(t, "1", n.sent())
	return n, syslog
}

func TestALineIsReadOnlyOnceItIsWhole(t *testing.T) {
	n, syslog := running(t)
	text := strings.ReplaceAll(n.launch(2), "\n", "\r\n")
	n.append(syslog, text[:len(text)-6])
	n.pass(Tick)
	assert.Equal(t, "1", n.sent())
	n.append(syslog, text[len(text)-6:], strings.Repeat("x", 3*maxLine), "\n", n.launch(3))
	n.pass(Tick)
	assert.Equal(t, "1 2 3", n.sent())
}

func TestSeveralRollsBetweenTwoPollsLoseNothing(t *testing.T) {
	n, syslog := running(t)
	n.append(syslog, n.launch(2))
	require.NoError(t, os.Rename(syslog, syslog+".2"))
	n.append(syslog+".1", n.launch(3))
	n.append(syslog, n.launch(4))
	n.pass(Tick)
	assert.Equal(t, "1 2 3 4", n.sent())

	n.stop()
	n.append(syslog, n.launch(5))
	assert.Equal(t, "5", n.start().sent(), "a restart reads the backups, and repeats none of them")
}

func TestTheGapInARollIsNotADeletion(t *testing.T) {
	n, syslog := running(t)
	require.NoError(t, os.Rename(syslog, syslog+".1"))
	n.pass(time.Second)
	n.append(syslog, n.launch(2))
	n.pass(5 * time.Second)
	assert.Equal(t, "1 2", n.sent())
}

func TestATruncatedLogIsReadFromItsStart(t *testing.T) {
	n, syslog := running(t)
	require.NoError(t, os.WriteFile(syslog, []byte(n.launch(2)), 0o600))
	n.pass(Tick)
	require.NoError(t, os.WriteFile(syslog, []byte(n.launch(3)+n.launch(4)), 0o600)) // already longer than before
	n.pass(Tick)
	assert.Equal(t, "1 2 3 4", n.sent())
	require.NoError(t, os.WriteFile(syslog, []byte(n.launch(5)+n.launch(6)), 0o600)) // just as long
	require.NoError(t, os.Chtimes(syslog, n.now, n.now))
	n.pass(Tick)
	assert.Equal(t, "1 2 3 4 5 6", n.sent())
}

func TestALogDeletedDuringAnOutageIsDrainedAfterIt(t *testing.T) {
	n, syslog := running(t)
	n.out.down, n.out.room = true, 1
	second := n.path(2, 1, "syslog")
	n.append(syslog, n.launch(2), n.launch(3), strings.TrimSpace(n.launch(4)))
	n.pass(Tick)
	n.append(second, n.opening(), n.launch(5))
	n.pass(Tick)
	for _, path := range []string{syslog, second} {
		require.NoError(t, os.RemoveAll(filepath.Dir(filepath.Dir(path))))
	}
	n.pass(time.Minute)
	assert.Equal(t, "1 2", n.sent(), "reading pauses while the outbox is full")
	n.out.down = false
	n.pass(5 * time.Second)
	assert.Equal(t, "1 2 3 5 4 end end", n.sent())
	assert.Empty(t, n.follower.sources)
	assert.Len(t, n.follower.folders, 2, "only the log folders are left")
}

func TestTooManyDeletedLogsAreGivenUpAndCounted(t *testing.T) {
	n := newNode(t).start()
	n.out.down = true
	for app := range maxDeleted + 3 {
		n.append(n.path(2*app, 1, "syslog"), n.opening(), n.launch(1))
	}
	n.pass(Tick)
	require.NoError(t, os.RemoveAll(n.opts.Dirs[0]))
	n.pass(Tick)
	assert.EqualValues(t, 3, n.follower.Stats().DroppedEvents)
	assert.Equal(t, "end end end", n.sent())
	assert.Len(t, n.follower.sources, maxDeleted)
	n.stop()
}

func TestARestartResumesAfterWhatWasAcknowledged(t *testing.T) {
	n, syslog := running(t)
	n.append(syslog, n.launch(2))
	same := n.launch(3) // in the same millisecond as task 2
	n.pass(Tick)
	n.out.down, n.out.room = true, 10
	n.append(syslog, same)
	n.pass(Tick)
	n.stop()
	n.append(syslog, n.line("TaskAttemptImpl", "attempt_1_0001_m_000001_0 TaskAttempt Transitioned from RUNNING to SUCCESS_FINISHING_CONTAINER"))

	assert.Equal(t, "3 1", n.start().sent())
	assert.Equal(t, "w1", n.out.events[1].Host, "the parser remembers a start from before the restart")
	assert.Equal(t, "root.etl", n.out.events[0].Queue)
}

func TestARestartReadsTheLogsThatItKnowsFirst(t *testing.T) {
	n, syslog := running(t)
	n.stop()
	n.append(syslog, n.launch(2))
	for app := 2; app < 10; app++ {
		n.append(n.path(app, 1, "syslog"), n.opening(), n.launch(3))
	}
	assert.Equal(t, "2 3 3 3 3 3 3 3 3", n.start().sent())

	n.stop()
	n.append(syslog, n.launch(4))
	n.opts.Dirs = n.opts.Dirs[:1]
	assert.Empty(t, n.start().sent(), "its folder has left log_dirs")
}

func TestAFinishedLogIsClosedAndNeverSentAgain(t *testing.T) {
	n, syslog := running(t)
	n.append(syslog, n.line("MRAppMaster", "Exiting MR AppMaster..GoodBye!"), n.launch(2))
	n.pass(10 * time.Second)
	assert.Equal(t, "1 end", n.sent())
	assert.Empty(t, n.follower.sources)
	assert.Empty(t, n.start().out.events, "saved without a clean stop")
}

func TestALogDeletedWhileTheShipperWasAwayIsEnded(t *testing.T) {
	n, syslog := running(t)
	n.stop()
	require.NoError(t, os.Remove(syslog))
	require.Equal(t, "end", n.start().sent())
	assert.Equal(t, "appattempt_1_0001_000001", n.out.events[0].Source)
	assert.EqualValues(t, 1, n.follower.Stats().Vanished)
}

func TestAnotherZoneSendsAgain(t *testing.T) {
	n, _ := running(t)
	n.stop()
	n.opts.Zone = time.FixedZone("east", 3600)
	assert.Equal(t, "1", n.start().sent())
}

func TestAStateDiskThatTakesNothingStopsNothingAndIsTriedSeldom(t *testing.T) {
	n, syslog := running(t)
	state := filepath.Dir(n.opts.Checkpoint)
	require.NoError(t, os.RemoveAll(state))
	require.NoError(t, os.WriteFile(state, nil, 0o600))
	n.out.diskFault, n.out.spills = syscall.ENOSPC, 0
	n.append(syslog, n.launch(2))
	n.pass(time.Minute)
	assert.Equal(t, "1 2", n.sent())
	assert.Equal(t, 12, n.out.spills)
	assert.EqualValues(t, 24, n.follower.Stats().StateFailures)
	assert.Equal(t, 1, strings.Count(n.log.String(), "cannot write to state_dir"))

	require.NoError(t, os.Remove(state))
	n.pass(saveEvery)
	assert.Empty(t, n.start().sent(), "the checkpoint is saved once there is room")
}

func TestLogsFromBeforeTheFirstStartWaitUntilTheyGrow(t *testing.T) {
	n := newNode(t)
	syslog, old := n.path(1, 1, "syslog"), n.now.Add(-time.Hour)
	n.append(syslog, n.opening(), n.launch(1))
	require.NoError(t, os.Chtimes(syslog, old, old))
	require.NoError(t, os.Chtimes(filepath.Dir(syslog), old, old))
	n.start().pass(5 * time.Minute)
	assert.Empty(t, n.out.events)
	assert.Zero(t, n.follower.Stats())
	n.append(syslog, n.launch(2))
	n.pass(time.Minute)
	assert.Equal(t, "1 2", n.sent())
}

func TestADormantFolderShowsANewLogInAMinuteAndAnOldOneInTen(t *testing.T) {
	n := newNode(t)
	woken, other, old := n.path(1, 1, "syslog"), n.path(2, 1, "stdout"), n.now.Add(-24*time.Hour)
	for _, path := range []string{woken, other} {
		n.append(path, "\n")
		require.NoError(t, os.Chtimes(path, old, old))
		require.NoError(t, os.Chtimes(filepath.Dir(path), old, old))
	}
	n.start()
	n.append(woken, n.opening(), n.launch(1))
	n.append(n.path(2, 1, "syslog"), n.opening(), n.launch(2))
	n.pass(time.Minute)
	assert.Equal(t, "2", n.sent())
	n.pass(9 * time.Minute)
	assert.Equal(t, "2 1", n.sent())
}

func TestAQuietLogBeatsOnceAWindowForFifteenMinutes(t *testing.T) {
	n, _ := running(t)
	first := n.now.Add(-Tick)
	n.pass(topics.Window - Tick)
	assert.Equal(t, []time.Time{first}, n.beats(), "not at the boundary itself")
	n.pass(Tick)
	assert.Equal(t, []time.Time{first, first.Add(topics.Window)}, n.beats())
	n.pass(time.Hour)
	assert.Len(t, n.beats(), 1+int(longestSilence/topics.Window))
}

func TestAHeartbeatNeverFollowsALaterEvent(t *testing.T) {
	n, syslog := running(t)
	n.pass(topics.Window - Tick)
	n.now = n.now.Add(time.Millisecond)
	n.append(syslog, n.launch(2))
	n.pass(2 * time.Second)
	assert.Equal(t, topics.Started, n.out.events[len(n.out.events)-1].Action)
}

func TestHeartbeatsFallOnTheCorrectedClocksWindows(t *testing.T) {
	n, _ := running(t)
	n.out.correction, n.out.events = 62*time.Second, nil
	n.pass(10 * time.Second)
	require.Len(t, n.beats(), 2)
	assert.Zero(t, n.beats()[1].Add(n.out.correction).UnixMilli()%topics.Window.Milliseconds())
}

func TestALogThatIsNotCurrentGetsNoHeartbeat(t *testing.T) {
	for _, shift := range []time.Duration{-11 * time.Minute, 5 * time.Minute, time.Hour} {
		n, recording := newNode(t).start(), &node{}
		recording.now = n.now.Add(shift)
		n.append(n.path(1, 1, "syslog"), recording.opening())
		for task := 1; task <= 3; task++ {
			recording.now = recording.now.Add(time.Second)
			n.append(n.path(1, 1, "syslog"), recording.launch(task))
			n.pass(10 * time.Second)
		}
		assert.Equal(t, "1 2 3", n.sent())
		assert.Empty(t, n.beats(), shift)
		assert.Equal(t, shift.Abs() > currentWithin, strings.Contains(n.log.String(), "set zone"), shift)
	}
}

func TestAMsThatAreNotUnderstoodAreCounted(t *testing.T) {
	n, _ := running(t)
	n.append(n.path(1, 2, "syslog"), n.line("YarnChild", "Executing with tokens"))
	n.append(n.path(2, 1, "jobmanager.log"), "Flink\n")
	n.append(n.path(3, 1, "stdout"), "a shell script\n")
	n.pass(Tick)
	require.NoError(t, os.RemoveAll(filepath.Dir(n.path(3, 1, ""))))
	n.pass(3 * time.Minute)
	assert.Equal(t, Stats{Understood: 1, NotUnderstood: 2}, n.follower.Stats())
	assert.Equal(t, 2, strings.Count(n.log.String(), "not a log that Laggard reads"))
	assert.Len(t, n.follower.sources, 1)
}

func TestARecognisedLogIsUnderstoodOnlyOnceItTellsOfATask(t *testing.T) {
	n := newNode(t).start()
	syslog := n.path(1, 1, "syslog")
	n.append(syslog, n.opening())
	n.pass(3 * time.Minute)
	assert.Equal(t, Stats{NotUnderstood: 1}, n.follower.Stats())
	assert.Contains(t, n.log.String(), "no task started")
	n.append(syslog, n.launch(0))
	n.pass(Tick)
	assert.Equal(t, Stats{Understood: 1}, n.follower.Stats())
}

func TestALinkInAContainersFolderIsNotFollowed(t *testing.T) {
	n, syslog := running(t)
	require.NoError(t, os.Symlink(syslog, n.path(1, 1, "stdout")))
	n.pass(time.Second)
	assert.Equal(t, "1", n.sent())
}

func TestAMissingLogDirIsReportedAgainAndAgain(t *testing.T) {
	n := newNode(t)
	require.NoError(t, os.Remove(n.opts.Dirs[0]))
	n.start().pass(2 * time.Minute)
	assert.Equal(t, 3, strings.Count(n.log.String(), "level=ERROR"))
	assert.Equal(t, 1, n.follower.Stats().Unreadable)
	require.NoError(t, os.Mkdir(n.opts.Dirs[0], 0o700))
	n.pass(time.Second)
	assert.Zero(t, n.follower.Stats().Unreadable)

	require.NoError(t, os.Remove(n.opts.Dirs[0]))
	require.NoError(t, os.Remove(n.opts.Dirs[1]))
	_, err := New(n.opts, n.out, nil, n.now)
	assert.ErrorContains(t, err, "yarn.nodemanager.log-dirs")
}
