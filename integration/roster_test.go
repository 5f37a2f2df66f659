//go:build integration

package integration

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/laurel/laurel/internal/testclient"
)

// A roster knows a scenario's connections to one server. It turns their names into that server's
// IDs and addresses in commands, and takes IDs, addresses and times back out of replies.
type roster struct {
	observer client
	names    map[string]string // by ID
}

var (
	placeholder   = regexp.MustCompile(`^<(\w+)(\.\w+)?>$`)
	clientAddress = regexp.MustCompile(`127\.0\.0\.1:\d+`)
	monitorTime   = regexp.MustCompile(`^\d{10}\.\d{6} \[`)

	clientID        = regexp.MustCompile(`\b(id|redir)=\d+`)
	clientClock     = regexp.MustCompile(` (age|idle)=\d+`)
	clientInternals = regexp.MustCompile(` (fd|events|qbuf|qbuf-free|argv-mem|multi-mem|rbs|rbp|obl|oll|omem|tot-mem)=\w*`)
)

func newRoster(observer client) roster {
	r := roster{observer: observer, names: map[string]string{}}
	r.enrol("observer", observer)
	return r
}

func (r roster) enrol(name string, c client) {
	r.names[c.do("CLIENT", "ID").Text] = name
}

// fillIn replaces <name> with an ID, and <name.field> with that field of CLIENT LIST.
func (r roster) fillIn(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		match := placeholder.FindStringSubmatch(arg)
		if match == nil {
			continue
		}
		args[i] = r.id(match[1])
		if field, ok := strings.CutPrefix(match[2], "."); ok {
			_, rest, _ := strings.Cut(r.observer.do("CLIENT", "LIST", "ID", args[i]).Text, " "+field+"=")
			args[i], _, _ = strings.Cut(rest, " ")
		}
	}
	return args
}

func (r roster) id(name string) string {
	for id, known := range r.names {
		if known == name {
			return id
		}
	}
	r.observer.t.Fatalf("%s has not connected yet", name)
	return ""
}

// name returns what stands for an ID, and leaves 0 and -1 alone.
func (r roster) name(id string) string {
	if name, ok := r.names[id]; ok {
		return "<" + name + ">"
	}
	return id
}

// mask takes out of a reply what is true of only one server.
func (r roster) mask(args []string, answer reply) reply {
	switch strings.ToUpper(strings.Join(args[:min(2, len(args))], " ")) {
	case "CLIENT ID", "CLIENT GETREDIR", "CLIENT TRACKINGINFO":
		r.maskIDs(&answer)
	case "CLIENT LIST", "CLIENT INFO":
		answer.Text = clientInternals.ReplaceAllString(answer.Text, "")
		answer.Text = clientClock.ReplaceAllString(answer.Text, " $1=")
		answer.Text = clientID.ReplaceAllStringFunc(answer.Text, func(field string) string {
			label, id, _ := strings.Cut(field, "=")
			return label + "=" + r.name(id)
		})
		answer.Text = sortClients(answer.Text)
	case "SLOWLOG GET":
		maskSlowLog(answer.Items)
	case "CONFIG GET":
		answer, _ = anyOrder(2)(pair{}, args, answer, reply{})
	case "PUBSUB CHANNELS", "PUBSUB SHARDCHANNELS":
		answer, _ = anyOrder(1)(pair{}, args, answer, reply{})
	}
	r.maskAnywhere(&answer)
	return answer
}

func (r roster) maskIDs(answer *reply) {
	if answer.Kind == testclient.Integer {
		answer.Text = r.name(answer.Text)
	}
	for i := range answer.Items {
		r.maskIDs(&answer.Items[i])
	}
}

// maskAnywhere deals with what can come unasked.
func (r roster) maskAnywhere(answer *reply) {
	answer.Text = clientAddress.ReplaceAllString(answer.Text, "<address>")
	answer.Text = monitorTime.ReplaceAllString(answer.Text, "<time> [")
	if len(answer.Items) > 0 && answer.Items[0].Text == "tracking-redir-broken" {
		r.maskIDs(answer)
	}
	for i := range answer.Items {
		r.maskAnywhere(&answer.Items[i])
	}
}

// maskSlowLog drops times, and counts entries from the oldest: a busy machine may have added others before.
func maskSlowLog(entries []reply) {
	for _, entry := range entries {
		if len(entry.Items) < 3 || len(entries[len(entries)-1].Items) == 0 {
			return // the comparison will show it
		}
		id, _ := strconv.Atoi(entry.Items[0].Text)
		oldest, _ := strconv.Atoi(entries[len(entries)-1].Items[0].Text)
		entry.Items[0].Text, entry.Items[1].Text, entry.Items[2].Text = strconv.Itoa(id-oldest), "<time>", "<duration>"
	}
}

// sortClients sorts the lines of CLIENT LIST, since Redis keeps rotating its own list.
func sortClients(text string) string {
	start := max(0, strings.Index(text, "id=")) // RESP3 puts a format first
	return text[:start] + strings.Join(slices.Sorted(strings.Lines(text[start:])), "")
}
