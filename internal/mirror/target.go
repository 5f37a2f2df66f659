package mirror

import (
	"context"
	"errors"
	"iter"
	"time"
)

// A target is one connection to a mirror. Each write is one transaction, and fails with errOvertaken
// unless the mirror is held under the claim. After any error but an unfit, the target must be closed.
type target interface {
	prepare(ctx context.Context) error // creates what is missing
	keepsHistory() bool                // it has past periods too, and not only the current one

	holder(ctx context.Context) (claim, error)
	handOver(ctx context.Context, from, to claim) error

	inventory(ctx context.Context) (map[key]*holding, error)
	define(ctx context.Context, c claim, k key, definition string) error
	replace(ctx context.Context, c claim, k key, l *list, rows batches) error
	remove(ctx context.Context, c claim, k key, s slot) error
	forget(ctx context.Context, c claim, k key) error // a board that has no lists left

	// read gives visit each board, as it stood at one moment, with its periods but not its windows.
	read(ctx context.Context, visit func(*contents) error) error

	close()
}

// One statement may take this long. Long work is cut into many.
const stallTimeout = 30 * time.Second

var errOvertaken = errors.New("another server has taken the mirror over, or it has been emptied")

// An unfit is a fault of one board, such as a name that is too long for the mirror.
type unfit struct{ error }

// A key is a board or a sorted set. Its name is escaped, as is all text in these types.
type key struct {
	db   int
	name string
}

// A slot is where a board's list lies in a mirror. One that keeps no history ignores the period.
type slot struct{ window, period string }

// A holding is what a mirror has of one board.
type holding struct {
	definition string // empty for a sorted set
	versions   map[slot]string
}

// newHolding has a definition that equals no real one.
func newHolding() *holding { return &holding{definition: "unknown", versions: map[slot]string{}} }

// A list is the standings of one period or window.
type list struct {
	Window string     `json:"window,omitempty"`
	Period string     `json:"period,omitempty"`
	Start  *time.Time `json:"starts_at,omitempty"`
	End    *time.Time `json:"ends_at,omitempty"`
	Total  int        `json:"total_rows"`
	Held   int        `json:"held_rows"`
	AsOf   time.Time  `json:"as_of"` // by the server's clock

	state, version string
}

// A row is one member's standing. A sorted set's has no time, and no arrival.
type row struct {
	Place     int               `json:"place"`
	Member    string            `json:"member"`
	Score     string            `json:"score"`
	ReachedAt *time.Time        `json:"reached_at,omitempty"`
	Arrival   int64             `json:"arrival,omitempty"`
	Segments  map[string]string `json:"segments,omitempty"`
	Meta      *string           `json:"meta,omitempty"`
}

// batches are a list's rows, the best first.
type batches = iter.Seq2[[]row, error]

// A batch ends at either of these, so that making one is brief, and any server takes it.
const (
	batchRows  = 1000
	batchBytes = 256 << 10
)

func batchesOf(all ...[]row) batches {
	return func(yield func([]row, error) bool) {
		for _, batch := range all {
			if !yield(batch, nil) {
				return
			}
		}
	}
}

// contents are a board as a restore reads it.
type contents struct {
	key
	definition string
	periods    []*list
	rows       func(*list) batches
}
