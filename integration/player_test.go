//go:build integration

package integration

import (
	"slices"
	"strings"

	"github.com/laurel/laurel/internal/testclient"
)

// A player is a pair that sends random commands, and keeps to those that it can judge.
type player struct {
	pair
	name    string
	queuing bool       // it is in a transaction
	events  *eventFeed // nil unless notifications are compared
}

var endTransaction = compile("(EXEC | EXEC | EXEC | EXEC | EXEC | DISCARD)")

// rebuildsSet lists the commands after which Redis may have a small set in the order of a hash table.
var rebuildsSet = []string{"SUNIONSTORE", "SINTERSTORE", "SDIFFSTORE", "SPOP"}

// choose draws commands until it has one with a single right outcome.
func (p *player) choose(g *generator) []string {
	if p.queuing && g.oneIn(4) {
		return g.expand(endTransaction)
	}
	for {
		if args := g.command(); p.canJudge(args) {
			return args
		}
	}
}

// canJudge refuses, in a transaction, whatever takes a look at the data: there is no room for one.
func (p *player) canJudge(args []string) bool {
	name := strings.ToUpper(args[0])
	if key, byName := lexSource(args); byName {
		return !p.queuing && p.scoresAreEqual(key)
	}
	if isSort(args) {
		return !p.queuing && p.sortsOneWay(args)
	}
	return !p.queuing || unspecified[name] == nil && !slices.Contains(rebuildsSet, name)
}

// play sends a command, which is args or a script that runs args.
func (p *player) play(sent, args []string) {
	if isSort(args) {
		// The SORT of Redis takes a range error left by an earlier command for its own. Parsing a score clears it.
		p.do("ZADD", "absent", "XX", "0", "ada")
	}
	p.events.take() // those of the looks that the test itself took
	got, want := p.exchange(sent)
	gotEvents, wantEvents := p.events.take()
	outcome := p.judge(args, got, want)
	p.events.compare(args, gotEvents, wantEvents)

	name := strings.ToUpper(args[0])
	if outcome.Kind != testclient.Error && !p.queuing {
		switch {
		case slices.Contains(rebuildsSet, name):
			p.alignSet(args[1])
		case name == "SET":
			// Redis counts a key that was set with a past deadline until something touches it.
			p.do("EXISTS", args[1])
		}
	}

	switch ok := outcome.Text == "OK"; strings.ToUpper(sent[0]) {
	case "MULTI":
		p.queuing = p.queuing || ok
	case "DISCARD":
		p.queuing = p.queuing && !ok
	case "EXEC":
		p.queuing = false // even one with the wrong arguments ends the transaction
	}
}

// alignSet compares a set in any order. If the servers then differ in its order or
// its encoding, it writes the set anew on both, so that later commands can be held to them.
func (p *player) alignSet(key string) {
	args := []string{"SMEMBERS", key}
	got, want := p.exchange(args)
	encoding := p.redis.encoding(key)
	aligned := p.laurel.encoding(key) == encoding && (encoding == "hashtable" || got.Equal(want))
	got, want = anyOrder(1)(p.pair, args, got, want)
	p.compare(args, got, want)
	if aligned {
		return
	}
	deadline := p.do("PEXPIRETIME", key).Text
	refill := []string{"SADD", key}
	for _, member := range want.Items {
		refill = append(refill, member.Text)
	}
	p.do("DEL", key)
	p.do(refill...)
	if deadline != "-1" {
		p.do("PEXPIREAT", key, deadline)
	}
}

// lexSource returns the key that a command ranges over by name, if it does.
func lexSource(args []string) (key string, ok bool) {
	name, at := strings.ToUpper(args[0]), 1
	if name == "ZRANGESTORE" {
		at = 2
	}
	if at < len(args) && (strings.Contains(name, "LEX") || hasOption(args, "BYLEX")) {
		return args[at], true
	}
	return "", false
}

func (p *player) scoresAreEqual(key string) bool {
	lowest := p.redis.do("ZRANGE", key, "0", "0", "WITHSCORES")
	entry := cells(&lowest)
	if len(entry) != 2 {
		return true // there is no set
	}
	return p.redis.do("ZCOUNT", key, "("+entry[1].Text, "+inf").Text == "0"
}

func isSort(args []string) bool {
	return strings.HasPrefix(strings.ToUpper(args[0]), "SORT")
}

// sortsOneWay reports whether a SORT has only one right order. Redis breaks ties between
// numbers by the elements, but leaves ties between texts to its sorting routine.
func (p *player) sortsOneWay(args []string) bool {
	if len(args) < 2 {
		return true
	}
	key, by := args[1], "#"
	for i := 2; i+1 < len(args); i++ {
		if !strings.EqualFold(args[i], "BY") {
			continue
		}
		if by = args[i+1]; !strings.Contains(by, "*") {
			// This asks for no sorting, but a set that is stored or that a script reads gets sorted as text.
			if p.redis.do("TYPE", key).Text != "set" {
				return true
			}
			return (p.redis.encoding(key) != "hashtable" || hasOption(args, "STORE")) && !p.textsTie(key, "#")
		}
	}
	return !hasOption(args, "ALPHA") || !p.textsTie(key, by)
}

// textsTie reports whether a pattern finds the same text for two different elements.
func (p *player) textsTie(key, pattern string) bool {
	owners := map[string]string{}
	for entry := range slices.Chunk(p.redis.do("SORT_RO", key, "BY", "nosort", "GET", pattern, "GET", "#").Items, 2) {
		text, _, _ := strings.Cut(entry[0].Text, "\x00") // Redis collates no further
		if owner, taken := owners[text]; taken && owner != entry[1].Text {
			return true
		}
		owners[text] = entry[1].Text
	}
	return false
}
