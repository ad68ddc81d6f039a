package explain

import "iter"

const pageSize = 4096

// attempts is a list that grows a page at a time. A slice of a million would be in memory twice whenever it grew.
type attempts struct {
	pages [][]attempt
	count int
}

// add returns its index.
func (l *attempts) add(a attempt) int32 {
	if l.count%pageSize == 0 {
		l.pages = append(l.pages, make([]attempt, 0, min(l.count, pageSize))) // most stages are small
	}
	last := &l.pages[len(l.pages)-1]
	*last, l.count = append(*last, a), l.count+1
	return int32(l.count - 1)
}

func (l *attempts) at(i int32) *attempt { return &l.pages[i/pageSize][i%pageSize] }

func (l *attempts) all() iter.Seq[*attempt] {
	return func(yield func(*attempt) bool) {
		for i := range int32(l.count) {
			if !yield(l.at(i)) {
				return
			}
		}
	}
}
