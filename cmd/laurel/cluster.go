package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/laurel/laurel/internal/cluster"
	"github.com/laurel/laurel/internal/journal"
	"github.com/laurel/laurel/internal/tabular"
)

type clusterCommand struct {
	Status   clusterStatus   `cmd:"" help:"List the nodes, as one of them sees them. It fails if there is no leader."`
	Transfer clusterTransfer `cmd:"" help:"Make another voter the leader."`
	Remove   clusterRemove   `cmd:"" help:"Take a node out of the cluster for good."`
	Check    clusterCheck    `cmd:"" help:"Compare the nodes' data, and repair any that differs from the majority. It fails if one differs."`
	Detach   clusterDetach   `cmd:"" help:"Make a stopped node's folder a lone server's, once a majority is gone for good."`
}

// steer runs LB.CLUSTER, which any node takes, and returns its reply.
func (c *client) steer(args ...any) ([]byte, error) {
	ctx := context.Background()
	server, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer server.Close()
	reply, err := server.Do(ctx, append([]any{"LB.CLUSTER"}, args...)...).Text()
	if isRefusal(err) {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "ERR "))
	} else if err != nil {
		return nil, fmt.Errorf("the server did not answer: %w; laurel cluster status shows how things stand", err)
	}
	return []byte(reply), nil
}

func (c *client) ask(subcommand string, answer any) error {
	reply, err := c.steer(subcommand)
	if err != nil {
		return err
	}
	return json.Unmarshal(reply, answer)
}

// printTable prints rows under their columns' names.
func printTable(columns []tabular.Column, rows [][]any) {
	lines := make([][][]byte, 1+len(rows))
	for i, column := range columns {
		lines[0] = append(lines[0], []byte(column.Name))
		for j, row := range rows {
			lines[1+j] = append(lines[1+j], fmt.Append(nil, row[i]))
		}
	}
	fmt.Print(align(columns, lines))
}

func textColumn(name string) tabular.Column { return tabular.Column{Name: name, Text: true} }

type clusterStatus struct{ client }

func (c *clusterStatus) Run() error {
	var members []cluster.Member
	if err := c.ask("STATUS", &members); err != nil {
		return err
	}
	var rows [][]any
	var problems []string
	led := false
	for _, m := range members {
		name, vote := m.Name, "no"
		var term, position, lag any = m.Term, m.Position, "-"
		if m.Self {
			name += " *"
		}
		if m.Voter {
			vote = "yes"
		}
		if m.Role == cluster.Unreachable {
			term, position = "-", "-"
		} else if m.Lag != nil {
			lag = *m.Lag
		}
		if m.Problem != "" {
			problems = append(problems, printable(m.Name+": "+m.Problem))
		}
		led = led || m.Role == cluster.Leader
		rows = append(rows, []any{name, m.Role, vote, term, position, lag, cmp.Or(m.RESP, "-"), cmp.Or(m.HTTP, "-"), m.Address, cmp.Or(m.Version, "-")})
	}
	printTable([]tabular.Column{
		textColumn("node"), textColumn("role"), textColumn("vote"), {Name: "term"}, {Name: "position"}, {Name: "lag"},
		textColumn("resp"), textColumn("http"), textColumn("cluster"), textColumn("version"),
	}, rows)
	if problems != nil {
		fmt.Printf("\n%s\n", strings.Join(problems, "\n"))
	}
	if !led {
		return errors.New("this node knows of no leader; a majority of the voters must be up and able to reach each other")
	}
	return nil
}

type clusterTransfer struct {
	Node string `arg:"" help:"The voter's name."`
	client
}

func (c *clusterTransfer) Run() error {
	_, err := c.steer("TRANSFER", c.Node)
	if err == nil {
		fmt.Printf("%s is the leader.\n", c.Node)
	}
	return err
}

type clusterRemove struct {
	Node string `arg:"" help:"The node's name. It may be down."`
	client
}

func (c *clusterRemove) Run() error {
	_, err := c.steer("REMOVE", c.Node)
	if err == nil {
		fmt.Printf("Removed %s.\n", c.Node)
		remark("Stop it, if it is running. To add it again, empty its data folder and start it with --join.")
	}
	return err
}

type clusterCheck struct{ client }

func (c *clusterCheck) Run() error {
	var check cluster.Check
	progress := newProgress("comparing", -1)
	err := c.ask("CHECK", &check)
	if _ = progress.Finish(); err != nil {
		return err
	}
	var rows [][]any
	named := map[string][]string{} // by verdict
	for _, f := range check.Nodes {
		rows, named[f.Verdict] = append(rows, []any{f.Name, f.Verdict, cmp.Or(f.Digest, "-")}), append(named[f.Verdict], f.Name)
	}
	printTable([]tabular.Column{textColumn("node"), textColumn("verdict"), textColumn("digest")}, rows)
	for _, f := range check.Nodes {
		if len(f.Keys) > 0 {
			fmt.Printf("\n%s differs in these keys at least, each after its database:\n", printable(f.Name))
		}
		for _, key := range f.Keys {
			fmt.Println(" ", printable(key))
		}
	}
	fmt.Printf("\nCompared %s on %s, at position %d.\n", counted(check.Keys, "key"), counted(len(rows)-len(named[cluster.Unchecked]), "node"), check.Position)
	if names := named[cluster.Unchecked]; names != nil {
		remark("Down or far behind, and so not checked: %s.", strings.Join(names, ", "))
	}
	if names := named[cluster.Differs]; names != nil {
		return fmt.Errorf("the data of %s is not the majority's, and is being replaced; check again once laurel cluster status shows no problem", strings.Join(names, ", "))
	} else if named[cluster.Undecided] != nil {
		return errors.New("the nodes differ, and no majority agrees, so nothing was changed; bring every voter up and check again")
	}
	return nil
}

type clusterDetach struct {
	Data string `required:"" placeholder:"DIR" help:"The data folder of a node that is stopped."`
}

func (c *clusterDetach) Run() error {
	if _, err := os.Stat(c.Data); err != nil { // the journal would create it
		return err
	}
	position, err := cluster.Detach(journal.Options{Dir: c.Data}, slog.Default())
	if err != nil {
		return err
	}
	fmt.Println(printable(fmt.Sprintf("Detached %s at position %d.", c.Data, position)))
	remark("Writes that only other nodes had are not in it. If more nodes are left, detach each, and keep the one at the highest position.")
	remark("Serve it with no cluster flags, or found a new cluster on it with --node NAME --peers NAME=ADDR, and --join the others with empty folders.")
	remark("Never start the old cluster's nodes on their old folders again.")
	return nil
}
