//go:build integration

package integration

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/laurel/laurel/internal/testclient"
)

// A settler takes out of two replies what two right servers may disagree on,
// having checked what can be checked of it. What it returns must match exactly.
type settler func(p pair, args []string, got, want reply) (reply, reply)

// unspecified lists every command whose reply is not compared to the byte.
var unspecified = map[string]settler{
	"KEYS":        anyOrder(1),
	"SUNION":      anyOrder(1),
	"SINTER":      anyOrder(1),
	"SDIFF":       anyOrder(1),
	"SMEMBERS":    unlessCompact(anyOrder(1)),
	"HKEYS":       unlessCompact(anyOrder(1)),
	"HVALS":       unlessCompact(anyOrder(1)),
	"HGETALL":     unlessCompact(anyOrder(2)),
	"SCAN":        wholeScan(1, scannedKeys),
	"ZSCAN":       wholeScan(2, scannedMembers),
	"SSCAN":       unlessCompact(wholeScan(2, scannedKeys)),
	"HSCAN":       unlessCompact(wholeScan(2, scannedFields)),
	"RANDOMKEY":   anyKey,
	"ZRANDMEMBER": anyMembers("ZMSCORE", "WITHSCORES"),
	"HRANDFIELD":  anyMembers("HMGET", "WITHVALUES"),
	"SRANDMEMBER": anyMembers("SMISMEMBER", ""),
	"SPOP":        anyPopped,
	"TTL":         aboutTheSame(time.Second),
	"PTTL":        aboutTheSame(time.Millisecond),
	"EXPIRETIME":  aboutTheSame(time.Second),
	"PEXPIRETIME": aboutTheSame(time.Millisecond),
	"OBJECT":      smallForm,
	"HELLO":       anyIdentity,
}

const (
	// clockSlack is how far apart the two servers may run one command on a busy machine.
	clockSlack = 5 * time.Second
	// year2100 is past the reach of the relative deadlines that tests set.
	// A later one was given as a time, and so owes nothing to a clock.
	year2100 = 4_102_444_800
)

// anyOrder sorts the entries of a reply, each of which is width items long.
func anyOrder(width int) settler {
	sorted := func(r reply) reply {
		entries := slices.Collect(slices.Chunk(r.Items, width))
		slices.SortFunc(entries, func(a, b []reply) int { return strings.Compare(a[0].Text, b[0].Text) })
		r.Items = slices.Concat(entries...)
		return r
	}
	return func(_ pair, _ []string, got, want reply) (reply, reply) { return sorted(got), sorted(want) }
}

// unlessCompact holds Laurel to the order of Redis wherever programs can lean on it.
func unlessCompact(settle settler) settler {
	return func(p pair, args []string, got, want reply) (reply, reply) {
		if p.redis.encoding(args[1]) != "hashtable" {
			return got, want
		}
		return settle(p, args, got, want)
	}
}

func (c client) encoding(key string) string {
	return c.do("OBJECT", "ENCODING", key).Text
}

// wholeScan follows each server's cursor to the end, and leaves the sets of what they gave.
func wholeScan(cursorAt int, entries func(page []reply) []string) settler {
	walk := func(c client, args []string, page reply) reply {
		args = slices.Clone(args)
		seen := map[string]bool{}
		for deadline := time.Now().Add(patience); ; page = c.do(args...) {
			if len(page.Items) != 2 || page.Items[0].Kind != testclient.Bulk || page.Items[1].Kind != testclient.Array {
				c.t.Fatalf("%s: %s gave the page %s", clip(join(args)), c.server, clip(page))
			}
			for _, entry := range entries(page.Items[1].Items) {
				seen[entry] = true
			}
			if args[cursorAt] = page.Items[0].Text; args[cursorAt] == "0" {
				break
			}
			if time.Now().After(deadline) {
				c.t.Fatalf("%s: the scan of %s does not end", clip(join(args)), c.server)
			}
		}
		all := reply{Kind: testclient.Set}
		for _, entry := range slices.Sorted(maps.Keys(seen)) {
			all.Items = append(all.Items, reply{Kind: testclient.Status, Text: entry})
		}
		return all
	}
	return func(p pair, args []string, got, want reply) (reply, reply) {
		return walk(p.laurel, args, got), walk(p.redis, args, want)
	}
}

func scannedKeys(page []reply) (keys []string) {
	for _, key := range page {
		keys = append(keys, key.String())
	}
	return keys
}

func scannedFields(page []reply) (fields []string) {
	for entry := range slices.Chunk(page, 2) {
		fields = append(fields, strings.Join(scannedKeys(entry), " "))
	}
	return fields
}

// scannedMembers respells scores, because the ZSCAN of Redis has two spellings:
// 0.1 in a small set is 0.10000000000000001 in a large one.
func scannedMembers(page []reply) []string {
	for entry := range slices.Chunk(page, 2) {
		score := &entry[len(entry)-1]
		if value, err := strconv.ParseFloat(score.Text, 64); err == nil {
			score.Text = strconv.FormatFloat(value+0, 'g', -1, 64) // adding 0 drops the sign of -0
		}
	}
	return scannedFields(page)
}

func anyKey(p pair, _ []string, got, want reply) (reply, reply) {
	if !got.Nil && p.redis.do("EXISTS", got.Text).Text == "1" {
		want.Text = got.Text
	}
	return got, want
}

// anyMembers rewrites the reply of Redis as if it had picked the members that Laurel did.
// lookUp is the command that reads several members, and withValues the option that adds their values.
func anyMembers(lookUp, withValues string) settler {
	return func(p pair, args []string, got, want reply) (reply, reply) {
		gotCells, wantCells := cells(&got), cells(&want)
		if len(gotCells) != len(wantCells) || len(wantCells) == 0 {
			return got, want
		}
		width := 1
		if hasOption(args[2:], withValues) {
			width = 2
		}
		var picked []string
		for i := 0; i < len(gotCells); i += width {
			picked = append(picked, gotCells[i].Text)
		}
		mayRepeat := len(args) > 2 && strings.HasPrefix(args[2], "-")
		seen := map[string]bool{}
		for i, value := range p.redis.do(with([]string{lookUp, args[1]}, picked...)...).Items {
			if value.Nil || value.String() == ":0" || seen[picked[i]] && !mayRepeat {
				p.t.Fatalf("%s: Laurel picked %q, which is no member or came twice", clip(join(args)), clip(picked[i]))
			}
			seen[picked[i]] = true
			wantCells[i*width].Text = picked[i]
			if width == 2 {
				wantCells[i*width+1].Text = value.Text
			}
		}
		return got, want
	}
}

// anyPopped has both servers remove what either popped, which leaves their sets equal again.
// The counts agree only if Laurel's picks were different members, and it removed them.
func anyPopped(p pair, args []string, got, want reply) (reply, reply) {
	gotCells, wantCells := cells(&got), cells(&want)
	if len(gotCells) != len(wantCells) || len(wantCells) == 0 {
		return got, want
	}
	remove := []string{"SREM", args[1]}
	for i, cell := range gotCells {
		remove = append(remove, cell.Text, wantCells[i].Text)
		wantCells[i].Text = cell.Text
	}
	a, b := p.exchange(remove)
	p.compare(remove, a, b)
	return got, want
}

// cells returns the strings and doubles of a reply, however they are nested.
func cells(r *reply) (found []*reply) {
	if !r.Nil && r.Kind != testclient.Array && r.Kind != testclient.Set {
		return []*reply{r}
	}
	for i := range r.Items {
		found = append(found, cells(&r.Items[i])...)
	}
	return found
}

// aboutTheSame allows for the clock in a deadline or a time to live, counted in the given unit.
func aboutTheSame(unit time.Duration) settler {
	return func(_ pair, args []string, got, want reply) (reply, reply) {
		a, errA := strconv.ParseInt(got.Text, 10, 64)
		b, errB := strconv.ParseInt(want.Text, 10, 64)
		fixed := strings.HasSuffix(strings.ToUpper(args[0]), "TIME") && b/int64(time.Second/unit) >= year2100
		if errA == nil && errB == nil && a >= 0 && b >= 0 && !fixed && max(a-b, b-a) <= int64(clockSlack/unit) {
			want.Text = got.Text
		}
		return got, want
	}
}

// smallForm lets Laurel name a sorted set by its size. Redis goes by its past as well:
// even a SORT_RO turns a small one into a skiplist for good. The manual says the same of a
// list, which Redis unpacks late after one long push, and packs again only once it is far shorter.
func smallForm(p pair, args []string, got, want reply) (reply, reply) {
	if pair := got.Text + " " + want.Text; pair == "listpack quicklist" || pair == "quicklist listpack" {
		size, packed := 0, 0
		for _, element := range p.redis.do("LRANGE", args[2], "0", "-1").Items {
			size, packed = size+len(element.Text), packed+len(element.Text)+2
		}
		if got.Text == "listpack" && size <= 8<<10 || got.Text == "quicklist" && packed > 8<<10 && size <= 16<<10 {
			want.Text = got.Text
		}
	}
	if got.Text == "listpack" && want.Text == "skiplist" {
		members := p.redis.do("ZRANGE", args[2], "0", "128").Items
		if len(members) <= 128 && !slices.ContainsFunc(members, func(m reply) bool { return len(m.Text) > 64 }) {
			want.Text = got.Text
		}
	}
	return got, want
}

// anyIdentity lets the servers differ in their version and in how they number clients.
func anyIdentity(_ pair, _ []string, got, want reply) (reply, reply) {
	for i := 1; i < min(len(got.Items), len(want.Items)); i += 2 {
		if field := want.Items[i-1].Text; field == "version" || field == "id" {
			want.Items[i].Text = got.Items[i].Text
		}
	}
	return got, want
}
