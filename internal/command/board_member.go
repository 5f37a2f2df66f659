package command

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/keyspace"
)

var memberCommands = []Command{
	{Name: "lb.member", Arity: 2, Flags: AllKeys | Slow | Recalls, Run: describeMember},
	{Name: "lb.erase", Arity: 2, Flags: deletes | AllKeys | Slow | Recalls, Run: eraseMember},
}

// allBoards returns the keys of the database's boards, in order, once each is up to date and has its history at hand.
func (s *Session) allBoards() (keys [][]byte, err error) {
	for i := range keyspace.StripeCount {
		for _, key := range s.shard(i).Boards() {
			if e := s.find(key); e.exists() {
				if err := s.update(e); err != nil {
					return nil, err
				}
				keys = append(keys, key)
			}
		}
	}
	m := s.moment()
	for _, key := range keys {
		err = cmp.Or(err, s.find(key).Board().Fetch(m))
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(keys, bytes.Compare)
	return keys, nil
}

// eachBoard visits every board of the database, and then each hash that one of them names as a member's profile.
func (s *Session) eachBoard(member []byte, visitBoard, visitProfile func(*entry)) error {
	s.reading = false // these are no hits or misses of the client's
	keys, err := s.allBoards()
	profiles := map[string]bool{}
	for _, key := range keys {
		e := s.find(key)
		if def := e.Board().Definition(); def.Profile != nil {
			profiles[string(def.AppendProfileKey(nil, member))] = true
		}
		e.shard.Edit(&e.Value)
		visitBoard(e)
	}
	for key := range profiles {
		if e := s.find([]byte(key)); e.Type == keyspace.Hash {
			visitProfile(e)
		}
	}
	return err
}

func describeMember(s *Session, args [][]byte) error {
	type named struct {
		Board string `json:"board"`
		*board.Record
	}
	all := struct {
		Member   string                       `json:"member"`
		Boards   []named                      `json:"boards"`
		Profiles map[string]map[string]string `json:"profiles"`
	}{string(args[1]), []named{}, map[string]map[string]string{}}
	err := s.eachBoard(args[1], func(e *entry) {
		if record := e.Board().Record(s.moment(), args[1]); record != nil {
			all.Boards = append(all.Boards, named{string(e.key), record})
		}
	}, func(e *entry) {
		profile := map[string]string{}
		for row := range e.Rows(&s.scratch).All() {
			profile[string(row.Name)] = string(row.Value)
		}
		all.Profiles[string(e.key)] = profile
	})
	if err == nil {
		text, _ := json.Marshal(all)
		s.Out.Bulk(text)
	}
	return err
}

func eraseMember(s *Session, args [][]byte) error {
	held := 0
	err := s.eachBoard(args[1], func(e *entry) {
		if e.Board().Erase(s.moment(), args[1]) {
			held++
			s.changed(e, zsetEvent, "lb.erase")
		}
	}, s.remove)
	if err == nil {
		// Even a member that no board holds now may be in the log, or in a snapshot.
		s.dirty, s.written = true, keyspace.AllStripes
		s.store.Erasures.Add(1)
		s.Out.Int(held)
	}
	return err
}
