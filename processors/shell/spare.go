package shell

import "time"

// spareLife is longer than a deleted topic stays missing. An older spare has missed what another instance read.
const spareLife = 10 * time.Minute

// spare is a process's last checkpoint, kept from one life of a processor to the
// next. With it, a table or an input that is deleted meanwhile loses no state.
type spare struct {
	data  []byte
	place Place
	kept  time.Time
}

func (s *spare) keep(data []byte, place Place, now time.Time) { *s = spare{data, place, now} }

// after returns it if it has come further than a place, and else nil.
func (s *spare) after(p Place, now time.Time) []byte {
	further := s.place.Newest.After(p.Newest) || s.place.Newest.Equal(p.Newest) && s.place.Next > p.Next
	if !further || now.Sub(s.kept) > spareLife {
		return nil
	}
	return s.data
}
