package shippers

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyPagesThatEqualTheBinaryAreDropped(t *testing.T) {
	const smaps = `00400000-00500000 r-xp 00000000 fe:00 7    /opt/my tools/laggard
Rss:                6720 kB
Anonymous:             0 kB
00500000-00600000 r--p 00100000 fe:00 7    /opt/my tools/laggard
Anonymous:            12 kB
00600000-00700000 rw-p 00200000 fe:00 7    /opt/my tools/laggard
Anonymous:             0 kB
00700000-00800000 r--p 00000000 00:00 0
Anonymous:             0 kB
`
	assert.Equal(t, []mapping{{0x400000, 0x500000}}, untouched(smaps, "/opt/my tools/laggard"))
}
