package boardmodel

import (
	"maps"
	"slices"
	"strings"
)

func (m *Model) hide(args *arguments) Reply { return m.setHidden(args, true) }

func (m *Model) show(args *arguments) Reply { return m.setHidden(args, false) }

func (m *Model) setHidden(args *arguments, hidden bool) Reply {
	key, member := args.next(), args.next()
	args.end()
	b := m.existing(key)
	was := b.hidden[parseName(member)]
	delete(b.hidden, member)
	if hidden {
		b.hidden[member] = true
	}
	b.trim()
	return boolean(was != hidden)
}

func (m *Model) hiddenMembers(args *arguments) Reply {
	key := args.next()
	args.end()
	var names []Reply
	if b := m.board(key); b != nil {
		for _, member := range slices.Sorted(maps.Keys(b.hidden)) {
			names = append(names, bulk(member))
		}
	}
	return array(names...)
}

func (b *board) profileKey(member string) string {
	return strings.ReplaceAll(b.Profile, "{member}", member)
}

// boards returns the real boards, by key.
func (m *Model) boards() map[string]*board {
	all := map[string]*board{}
	for key, value := range m.keys {
		if b, ok := value.(*board); ok && !b.sortedSet {
			all[key] = b
		}
	}
	return all
}

func (m *Model) erase(args *arguments) Reply {
	member, traces := args.next(), 0
	args.end()
	for _, b := range m.boards() {
		if !b.dossier(member).empty() {
			traces++
		}
		b.erase(member)
		if _, ok := m.keys[b.profileKey(member)].(hash); ok {
			delete(m.keys, b.profileKey(member))
		}
	}
	return integer(traces)
}

func (b *board) erase(member string) {
	for p := range b.periods {
		b.drop(p, member)
	}
	for _, l := range b.leagues {
		delete(l.seats, member)
	}
	delete(b.present, member)
	delete(b.hidden, member)
	delete(b.counted, member)
	maps.DeleteFunc(b.receipts, func(id [2]string, _ receipt) bool { return id[0] == member })
	for _, tables := range b.published {
		for _, t := range tables {
			t.all = slices.DeleteFunc(t.all, func(r row) bool { return r.member == member })
			delete(t.seats, member)
		}
	}
	for _, t := range b.sealed {
		if i := t.find(member); i >= 0 {
			t.all[i].blank, t.all[i].meta = true, nil
		}
		delete(t.seats, member)
	}
}

func (t *table) find(member string) int {
	return slices.IndexFunc(t.all, func(r row) bool { return r.is(member) })
}
