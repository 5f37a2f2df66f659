package cluster

import "github.com/laurel/laurel/internal/command"

const (
	readOnly = "READONLY You can't write against a read only replica. " // clients know Redis's words
	noLeader = "no leader is known; a majority of the voters must be up, and able to reach each other"
	removed  = "this node has been removed from its cluster; to add it again, empty its data folder and start it with --join"
)

func unavailable(code, why string) *command.Refusal {
	return &command.Refusal{Follows: true, Writes: command.Error(readOnly + "Also, " + why), Reads: command.Error(code + " " + why)}
}

func unsound(cause string) *command.Refusal {
	return unavailable("LOADING", "this node's data is not sound, and is to be replaced: "+cause)
}

var (
	whileLoading = unavailable("LOADING", "this node is loading the cluster's data")
	whileRemoved = unavailable("MASTERDOWN", removed)
	whileStale   = unavailable("MASTERDOWN", "this node has not kept up with a leader within --max-staleness: it is catching up, or cannot reach a majority")
)

// Leads reports whether the node takes writes.
func (n *Node) Leads() bool {
	t := n.machine.office.Load()
	return t != nil && t.serving.Load() && n.fault.Load() == nil
}

// Admit is part of engine.Log, as is Durable. The ledger has the rest.
func (n *Node) Admit() error {
	if n.Leads() {
		return n.journal.Admit()
	}
	return n.standing()
}

// Durable returns the number of the last batch that has been committed and applied here. A node that reloads serves nothing until it is that far again.
func (n *Node) Durable() uint64 { return max(n.machine.number.Load(), n.machine.shown.Load()) }

// standing returns what a node that does not lead refuses.
func (n *Node) standing() *command.Refusal {
	switch fault := n.fault.Load(); {
	case fault != nil:
		return fault
	case n.machine.loading.Load() || n.machine.office.Load() != nil: // one that hands over still has uncommitted writes
		return whileLoading
	case n.removed.Load():
		return whileRemoved
	case !n.machine.fresh(n.config.MaxStaleness) || n.machine.number.Load() < n.machine.shown.Load():
		return whileStale
	}
	return n.following.Load()
}
