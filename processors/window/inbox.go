package window

import (
	"iter"
	"slices"
	"time"

	"laggard/topics"
)

// clockStep is how far the present must be behind what was read, to show that a clock was set back.
const clockStep = 10 * time.Second

// Inbox puts the batches of all partitions back into the order in which they
// reached Kafka. So a backlog is judged exactly as it would have been live,
// however unevenly its partitions are caught up on.
type Inbox struct {
	Read map[string][]time.Time // by topic and partition: the arrival time read up to
	Held []Tick                 // in order
	// Beat is the arrival time up to which everything has been given out.
	Beat time.Time
}

// Tick is what reached Kafka in the [topics.Tick] before End.
type Tick struct {
	End   time.Time
	Loads []*topics.Load
}

// Take holds a batch until its turn.
func (in *Inbox) Take(batch topics.Batch) {
	if in.Read == nil {
		in.Read = map[string][]time.Time{}
	}
	mark := batch.Mark
	read := in.Read[mark.Topic]
	read = append(read, make([]time.Time, max(mark.Partitions-len(read), 0))...)
	read = read[:mark.Partitions] // fewer, if the topic was made anew
	if at := &read[mark.Partition]; mark.Through.After(*at) || mark.Current && at.Sub(mark.Through) > clockStep {
		*at = mark.Through
	}
	in.Read[mark.Topic] = read
	if batch.Load == nil {
		return
	}
	// What is sent again after its tick has gone joins the next.
	end := later(mark.Arrived, in.Beat).Add(topics.Tick)
	i, found := slices.BinarySearchFunc(in.Held, end, func(t Tick, end time.Time) int { return t.End.Compare(end) })
	if !found {
		in.Held = slices.Insert(in.Held, i, Tick{End: end})
	}
	in.Held[i].Loads = append(in.Held[i].Loads, batch.Load)
}

// setBack follows a clock that was set back, once every partition is behind the
// beat. What is held then joins the next tick.
func (in *Inbox) setBack() bool {
	newest := in.Newest()
	if in.Beat.Sub(newest) <= clockStep {
		return false
	}
	in.Beat = newest.Truncate(topics.Tick)
	next := Tick{End: in.Beat.Add(topics.Tick)}
	for _, tick := range in.Held {
		next.Loads = append(next.Loads, tick.Loads...)
	}
	in.Held = []Tick{next}
	return true
}

// Newest returns the arrival time up to which the foremost partition has been read.
func (in *Inbox) Newest() (newest time.Time) {
	for _, read := range in.Read {
		newest = later(newest, slices.MaxFunc(read, time.Time.Compare))
	}
	return newest
}

// Ticks gives out, in order, the ticks that every partition of the inputs has
// passed. Of a row of empty ones it gives only the last.
func (in *Inbox) Ticks(inputs ...string) iter.Seq[Tick] {
	return func(yield func(Tick) bool) {
		for through := in.Through(inputs...).Truncate(topics.Tick); in.Beat.Before(through); {
			tick := Tick{End: through}
			if len(in.Held) > 0 && !in.Held[0].End.After(through) {
				if tick.End = in.Held[0].End.Add(-topics.Tick); !tick.End.After(in.Beat) {
					tick = in.Held[0]
					in.Held = slices.Delete(in.Held, 0, 1)
				}
			}
			if in.Beat = tick.End; !yield(tick) {
				return
			}
		}
	}
}

// Through returns the arrival time up to which every partition of the inputs has been read.
func (in *Inbox) Through(inputs ...string) time.Time {
	var all []time.Time
	for _, topic := range inputs {
		if len(in.Read[topic]) == 0 {
			return time.Time{}
		}
		all = append(all, in.Read[topic]...)
	}
	return slices.MinFunc(all, time.Time.Compare)
}
