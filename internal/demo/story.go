package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	"laggard/internal/bus"
	"laggard/internal/terminal"
	"laggard/topics"
)

var errTheEnd = errors.New("the recording is over")

// story follows the public topics, as any consumer could.
type story struct {
	out        io.Writer
	begin, end time.Time

	mu     sync.Mutex
	latest map[string]topics.Verdict
	open   map[string]string // incident id to host
}

func newStory(events iter.Seq2[topics.TaskEvent, error], out io.Writer) (*story, error) {
	s := &story{out: out, latest: map[string]topics.Verdict{}, open: map[string]string{}}
	for e, err := range events {
		if err != nil {
			return nil, err
		}
		if s.end = topics.WindowEnd(e.Time); s.begin.IsZero() {
			s.begin = e.Time.Truncate(topics.Window)
		}
	}
	return s, nil
}

// tell prints each change until the last window has been judged and diagnosed.
func (s *story) tell(ctx context.Context, cluster topics.Cluster, b *bus.Bus) error {
	listening, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err := b.Consume(listening, cluster.Name("story"), []string{cluster.Verdicts(), cluster.Incidents()}, func(_ context.Context, f bus.Fetch) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, m := range f.Messages {
			if err := s.read(f.Topic == cluster.Incidents(), m.Value); err != nil {
				stop(err)
			}
		}
		if s.over() {
			stop(errTheEnd)
		}
		return nil
	})
	if cause := context.Cause(listening); !errors.Is(cause, errTheEnd) {
		return errors.Join(err, cause)
	}
	fmt.Fprintln(s.out, "\nThe last verdicts:")
	var rows [][]string
	for _, host := range slices.Sorted(maps.Keys(s.latest)) {
		v := s.latest[host]
		rows = append(rows, []string{
			host, string(v.State), terminal.Slowdown(v.Slowdown),
			fmt.Sprintf("%.1f", v.Count), fmt.Sprintf("%.1f", v.Expected), fmt.Sprintf("%.1f", v.Score), fmt.Sprintf("%.1f", v.Threshold),
		})
	}
	if err := terminal.Table(s.out, []string{"HOST", "STATE", "SLOWDOWN", "COUNT", "EXPECTED", "T-SCORE", "THRESHOLD"}, rows); err != nil {
		return err
	}
	return errTheEnd
}

func (s *story) read(isIncident bool, value []byte) error {
	if isIncident {
		i, err := topics.DecodeIncident(value)
		if err != nil {
			return err
		}
		words := fmt.Sprintf("incident %s, cause %s: %s", i.Change, i.Cause, i.Reason)
		if s.open[i.ID] = i.Host; i.Change == topics.Resolved {
			delete(s.open, i.ID)
			words = "incident resolved: " + i.Host + " keeps up with its peers again"
		}
		s.say(i.Time, words)
		return nil
	}
	v, err := topics.DecodeVerdict(value)
	if err != nil {
		return err
	}
	if s.latest[v.Host] = v; v.Changed && v.State != topics.Unknown {
		s.say(v.Time, v.Host+" is "+string(v.State))
	}
	return nil
}

func (s *story) say(at time.Time, words string) {
	since := at.Sub(s.begin)
	fmt.Fprintf(s.out, "%2d:%02d  %s\n", int(since.Minutes()), int(since.Seconds())%60, terminal.Safe(words))
}

// over reports whether every node has its last verdict, and the incidents agree with them.
func (s *story) over() bool {
	open := slices.Collect(maps.Values(s.open))
	for host, v := range s.latest {
		if v.Time.Before(s.end) || v.State.Faulty() != slices.Contains(open, host) {
			return false
		}
	}
	return len(s.latest) > 0
}
