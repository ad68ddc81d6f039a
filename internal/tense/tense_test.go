package tense

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"laggard/topics"
)

func TestOnlyARecoveryIsToldInThePast(t *testing.T) {
	const (
		present = "w2 runs tasks 3.8x slower than 4 peers; disk sdb is 98% busy (peers 12%); it is mine (pid 7), outside YARN, reads and writes 9.0 MiB/s"
		past    = "w2 ran tasks 3.8x slower than 4 peers; disk sdb was 98% busy (peers 12%); it is mine (pid 7), outside YARN, read and wrote 9.0 MiB/s"
	)
	for change, want := range map[topics.Change]string{topics.Opened: present, topics.Updated: present, topics.Withdrawn: present, topics.Resolved: past} {
		assert.Equal(t, want, Sentence(topics.Incident{Change: change, Reason: present}), change)
	}
}
