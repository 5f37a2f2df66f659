package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/zeebo/xxh3"
)

// An identity is what a node remembers besides its log and snapshot.
type identity struct {
	Name string

	// Nonce is drawn when the folder has no data, so it tells this life of the node from its earlier ones.
	Nonce string
	// Founders are the nonces of the nodes that formed the cluster, and so tell it from any other.
	Founders []string
	Members  map[string]string // addresses by name, as last known
	// Unproven is set while the node is alone in a cluster that it founded with no data, and no peer to ask.
	Unproven bool

	// VoteAfter is the entry that took the node's vote away when it last lost its data. Earlier ones still call it a voter.
	VoteAfter uint64
	Unsound   string // why its data must be replaced, if it must

	Numbers map[string]uint64 // Raft's term and vote
	Texts   map[string]string
}

func clusterID(founders []string) string {
	if len(founders) == 0 {
		return ""
	}
	return fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprint(slices.Sorted(slices.Values(founders)))))
}

// The names under which Raft keeps its term, and the term of its vote.
const (
	termKey = "CurrentTerm"
	voteKey = "LastVoteTerm"
)

// An identityFile keeps the identity durable. It is Raft's StableStore.
type identityFile struct {
	ctx   context.Context
	write func([]byte) error
	log   *logStore

	writing sync.Mutex
	mu      sync.Mutex
	current identity // its maps are replaced, and never changed
}

func (f *identityFile) get() identity {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.current
}

func (f *identityFile) change(edit func(*identity)) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	next := f.get()
	edit(&next)
	text, err := json.Marshal(next)
	if err == nil {
		err = f.write(text)
	}
	if err == nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.current = next
	}
	return err
}

// insist outwaits a full disk, as Raft panics at an error. Once the node is stopping, nobody hears what Raft goes on to say.
func (f *identityFile) insist(edit func(*identity)) {
	for f.change(edit) != nil && sleep(f.ctx, time.Second) {
		continue
	}
}

func with[V any](m map[string]V, key string, value V) map[string]V {
	next := map[string]V{}
	maps.Copy(next, m)
	next[key] = value
	return next
}

var errNoVote = errors.New("this node lost its data, and does not vote until it has caught up")

func (f *identityFile) SetUint64(key []byte, value uint64) error {
	// Raft casts no vote that it cannot store, not even for itself.
	if id := f.get(); string(key) == voteKey && f.log.lastIndex() < id.VoteAfter {
		return errNoVote
	} else if id.Numbers[string(key)] != value {
		f.insist(func(id *identity) { id.Numbers = with(id.Numbers, string(key), value) })
	}
	return nil
}

func (f *identityFile) Set(key, value []byte) error {
	f.insist(func(id *identity) { id.Texts = with(id.Texts, string(key), string(value)) })
	return nil
}

func (f *identityFile) GetUint64(key []byte) (uint64, error) {
	return f.get().Numbers[string(key)], nil
}

func (f *identityFile) Get(key []byte) ([]byte, error) {
	if text, ok := f.get().Texts[string(key)]; ok {
		return []byte(text), nil
	}
	return nil, nil
}
