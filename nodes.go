package laurel

import (
	"github.com/laurel/laurel/internal/cluster"
	"github.com/laurel/laurel/internal/web"
)

// webCluster is a node as the HTTP port knows it.
type webCluster struct{ *cluster.Node }

func clusterForWeb(n *cluster.Node) web.Cluster {
	if n == nil {
		return nil
	}
	return webCluster{n}
}

func (c webCluster) Nodes() (all []web.Node) {
	for _, m := range c.Members() {
		all = append(all, web.Node{
			Name: m.Name, Address: m.HTTP, Role: m.Role, Voter: m.Voter, Self: m.Self, Version: m.Version,
			Term: m.Term, Position: m.Position, Lag: m.Lag, Problem: m.Problem,
		})
	}
	return all
}
