package report

import (
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

const (
	bufferSize    = 64 << 10
	maxCachedRows = 1 << 14
)

// A rowCache renders each distinct row once. The frames of a recursion share
// their calls, so a deep stack has few.
type rowCache struct {
	render func(Row) string
	texts  map[rowKey]string
}

type rowKey struct {
	call *unwind.Call
	pc   target.Addr
	via  unwind.Via
}

func (c *rowCache) text(row Row) string {
	key := rowKey{row.Call, row.Frame.PC, row.Frame.Via}
	text, known := c.texts[key]
	if !known {
		if c.texts == nil || len(c.texts) >= maxCachedRows {
			c.texts = map[rowKey]string{}
		}
		text = c.render(row)
		c.texts[key] = text
	}
	return text
}
