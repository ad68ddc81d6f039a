package sim

// dispatch offers free slots, drawn at random, for as many attempts as jobs want.
func (w *world) dispatch() {
	wanted, gap := 0, launchGap
	if w.Work.Format.spark() {
		gap = sparkGap
	}
	for _, j := range w.jobs {
		wanted += j.maps.queued + j.reducesWanted()
	}
	for w.offered < wanted && w.taken < w.capacity && len(w.free) > 0 {
		i, last := w.dice.IntN(len(w.free)), len(w.free)-1
		n := w.free[i]
		w.free[i], w.free = w.free[last], w.free[:last]
		if !n.open {
			n.parked++
			continue
		}
		w.offered++
		w.taken++
		w.after(seconds(w.dice.within(gap)), func() { w.offer(n) })
	}
}

// offer gives a slot of n to the job that holds fewest, as a fair scheduler does.
func (w *world) offer(n *node) {
	w.offered--
	var neediest *job
	for _, j := range w.jobs {
		if (neediest == nil || j.running() < neediest.running()) &&
			j.maps.queued+j.reducesWanted() > 0 && !j.shuns(n, len(w.nodes)) {
			neediest = j
		}
	}
	if neediest == nil || !n.open {
		w.vacate(n)
		return
	}
	w.launch(neediest.next(n), n)
}

func (w *world) vacate(n *node) {
	w.taken--
	w.free = append(w.free, n)
}

// reducesWanted lets reduces start early, but hold no more of the job's slots
// than its share of finished maps, while other maps are still queued.
func (j *job) reducesWanted() int {
	done := j.maps.share()
	switch {
	case done < j.slowStart:
		return 0
	case j.maps.queued == 0:
		return j.reduces.queued
	}
	allowed := int(min(done, reduceRampUp) * float64(j.running()+1))
	return max(0, min(j.reduces.queued, allowed-len(j.reduces.running)))
}

func (j *job) shuns(n *node, nodes int) bool {
	return j.blacklisted > 0 && j.failures[n] >= blacklistAfter && float64(j.blacklisted) < blacklistLimit*float64(nodes)
}

// next takes the task that j would rather run on n.
func (j *job) next(n *node) *task {
	if j.reducesWanted() > 0 {
		return j.reduces.take()
	}
	for _, t := range j.local[n] {
		if t.queued && t.tries == 0 {
			t.dequeue()
			return t
		}
	}
	s := &j.maps
	t := s.take()
	if s.run > 0 && t.index%s.run == 0 {
		j.local[n] = j.local[n][:0]
		for i := t.index + 1; i < min(t.index+s.run, len(s.tasks)); i++ {
			j.local[n] = append(j.local[n], &s.tasks[i])
		}
	}
	return t
}
