package alert

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync/atomic"
	"time"
)

const (
	// headStart is how long a post holds up the next. A prompt receiver gets them
	// one by one and in order, and a slow one gets them side by side.
	headStart = time.Second
	// stopGrace is how long a stop waits for the answers that are outstanding.
	stopGrace = 10 * time.Second
	// A message that failed waits twice as long each time, up to these. One with no
	// answer may have paged, but is still tried often enough to show in a rate over 5 minutes.
	longestPause           = 15 * time.Second
	longestUnansweredPause = 4 * time.Minute
)

// A try is one post of a message.
type try struct {
	message
	err  error
	took time.Duration
	// unanswered is set if it failed, and yet the receiver may have acted on it.
	unanswered bool
}

// A setback is a message's run of failed tries.
type setback struct {
	message
	tries int
	pause time.Duration
	until time.Time
}

// setbacks lets no message that keeps failing take another's turn.
type setbacks map[subject]setback

func (s setbacks) of(m message) setback {
	if last := s[m.Labels.subject()]; last.Status == m.Status && last.Labels == m.Labels {
		return last
	}
	return setback{}
}

func (s setbacks) note(t try, now time.Time) {
	if t.err == nil {
		delete(s, t.Labels.subject())
		return
	}
	last := s.of(t.message)
	pause := min(max(2*last.pause, roundEvery), longestPause)
	if t.unanswered {
		pause = min(max(2*last.pause, roundEvery, t.took), longestUnansweredPause)
	}
	s[t.Labels.subject()] = setback{t.message, last.tries + 1, pause, now.Add(pause)}
}

// ready returns those of the due messages that may be posted now, the least tried
// first. It forgets the rest of its subjects.
func (s setbacks) ready(due []message, now time.Time) []message {
	isDue := map[subject]bool{}
	for _, m := range due {
		isDue[m.Labels.subject()] = true
	}
	for subject := range s {
		if !isDue[subject] {
			delete(s, subject)
		}
	}
	due = slices.DeleteFunc(due, func(m message) bool { return now.Before(s.of(m).until) })
	slices.SortStableFunc(due, func(a, b message) int { return cmp.Compare(s.of(a).tries, s.of(b).tries) })
	return due
}

// round posts what is due, and what falls due meanwhile, until no answer is outstanding.
// So the next leader cannot begin between a post and its record.
func (w *webhook) round(ctx context.Context) error {
	posting, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, abort) })()
	var (
		answers          = make(chan try)
		outstanding      = map[subject]bool{}
		queue            []message
		listed, nextPost time.Time
		latest           subject
	)
	unsaved := w.save(ctx)
	for {
		now := time.Now()
		if ctx.Err() == nil && unsaved == nil && (!outstanding[latest] || !now.Before(nextPost)) {
			if now.Sub(listed) >= roundEvery {
				queue = slices.DeleteFunc(w.setbacks.ready(w.due(now), now), func(m message) bool { return outstanding[m.Labels.subject()] })
				listed = now
			}
			if len(queue) > 0 {
				m := queue[0]
				queue, latest, nextPost = queue[1:], m.Labels.subject(), now.Add(headStart)
				outstanding[latest] = true
				go func() { answers <- w.post(posting, m) }()
			}
		}
		if len(outstanding) == 0 {
			return unsaved
		}
		select {
		case t := <-answers:
			delete(outstanding, t.Labels.subject())
			unsaved = cmp.Or(w.record(t), w.save(context.WithoutCancel(ctx)))
		case <-time.After(roundEvery):
			if unsaved != nil {
				unsaved = w.save(ctx)
			}
		}
	}
}

func (w *webhook) post(ctx context.Context, m message) try {
	var written atomic.Bool
	trace := &httptrace.ClientTrace{WroteRequest: func(info httptrace.WroteRequestInfo) { written.Store(info.Err == nil) }}
	began := time.Now()
	err := w.client.post(httptrace.WithClientTrace(ctx, trace), w.url, m)
	status, refused := errors.AsType[refusedError](err)
	return try{m, err, time.Since(began), err != nil && written.Load() && (!refused || status == http.StatusGatewayTimeout)}
}

// record takes in the result of a try.
func (w *webhook) record(t try) error {
	now := time.Now()
	w.setbacks.note(t, now)
	if t.err == nil {
		w.sent.Inc()
		if len(w.setbacks) == 0 && !w.warned.IsZero() {
			w.warned = time.Time{}
			w.log.Info("working again", "what", "post to the webhook")
		}
		return w.enter(journalEntry{message: t.message})
	}
	w.errors.Inc()
	if now.Sub(w.warned) >= remindEvery {
		w.warned = now
		w.log.Warn("failed, and will keep trying", "what", "post to the webhook", "key", t.Key, "failing", len(w.setbacks), "error", t.err)
	}
	switch last, told := w.told[t.Labels.subject()]; {
	case !t.unanswered || last.Unanswered:
		return nil
	case told: // it may have ended the alert, so a relapse must page again
		return w.enter(journalEntry{last.message, true})
	}
	return w.enter(journalEntry{t.message, true})
}
