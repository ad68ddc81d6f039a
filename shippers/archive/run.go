package archive

import (
	"slices"

	"laggard/topics"
)

// A run is one source's events, as one log told them.
type run struct {
	path, source, job  string
	chunks             []chunk[topics.TaskEvent]
	attempts, outcomes int
	progress           bool             // it has Progress events
	repeats            map[string]bool  // attempts that another run tells better
	sizes              map[string]int64 // input sizes that only another run knows
}

// A runWriter spools the events of one log, source by source.
type runWriter struct {
	archive *Archive
	pieces  *pieces
	run     *run
	err     error
}

func (w *runWriter) add(e topics.TaskEvent) {
	if w.err != nil {
		return
	}
	if w.run == nil {
		w.run = &run{source: e.Source, job: e.Job}
	}
	r, ended := w.run, e.Action == topics.SourceEnded
	if e.Action == topics.Started || e.Action.Ends() && e.Start.IsZero() {
		r.attempts++
	}
	if e.Action.Ends() {
		r.outcomes++
	}
	r.progress = r.progress || e.Action == topics.Progress
	a := w.archive
	if a.pending = append(a.pending, e); ended || len(a.pending) == chunkSize {
		var c chunk[topics.TaskEvent]
		c, w.err = a.spool.store(slices.Clone(a.pending))
		r.chunks, a.pending = append(r.chunks, c), a.pending[:0]
	}
	if ended {
		if r.path, w.run = w.pieces.path, nil; r.attempts > 0 {
			a.runs = append(a.runs, r)
		}
	}
}
