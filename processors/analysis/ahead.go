package analysis

import (
	"iter"

	"laggard/topics"
)

// Ahead yields the same events, but reads them on another core while the rules run.
func Ahead(events iter.Seq2[topics.TaskEvent, error]) iter.Seq2[topics.TaskEvent, error] {
	type item struct {
		event topics.TaskEvent
		err   error
	}
	const batches, batchSize = 4, 1024
	return func(yield func(topics.TaskEvent, error) bool) {
		full, empty := make(chan []item, batches), make(chan []item, batches)
		for range batches - 1 {
			empty <- nil
		}
		go func() {
			defer close(full)
			var batch []item
			for e, err := range events {
				if batch = append(batch, item{e, err}); len(batch) == batchSize {
					full <- batch
					var wanted bool
					if batch, wanted = <-empty; !wanted {
						return
					}
				}
			}
			full <- batch
		}()
		defer func() { // the caller may close the input once the reader has gone
			close(empty)
			for range full { //nolint:revive // it only drains
			}
		}()
		for batch := range full {
			for i := range batch {
				if !yield(batch[i].event, batch[i].err) {
					return
				}
			}
			empty <- batch[:0]
		}
	}
}
