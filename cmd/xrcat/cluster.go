package main

import (
	"context"
	"errors"
	"strings"

	"github.com/xrcat/xrcat/actors"
	"github.com/xrcat/xrcat/internal/collect/cluster"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

type clusterFlags struct {
	ClusterListen    string `group:"Cluster" placeholder:"HOST:PORT" help:"Join the cluster on this PostgreSQL database, and listen here for the other members."`
	ClusterAdvertise string `group:"Cluster" placeholder:"HOST:PORT" help:"Address that the others dial, if not that one."`
	ClusterCA        string `group:"Cluster" name:"cluster-ca" placeholder:"FILE" help:"Certificate (PEM) of the CA that signs the members'."`
	ClusterCert      string `group:"Cluster" placeholder:"FILE" help:"This member's certificate (PEM), naming the host that the others dial."`
	ClusterKey       string `group:"Cluster" placeholder:"FILE" help:"Its private key (PEM)."`
}

// clusterConfig is nil for a process on its own.
func (c *serveCmd) clusterConfig(a *app) (*cluster.Config, error) {
	config := &cluster.Config{
		Listen: c.ClusterListen, Advertise: c.ClusterAdvertise, CAFile: c.ClusterCA, CertFile: c.ClusterCert, KeyFile: c.ClusterKey,
		Server: strings.TrimRight(c.Server, "/"), Timeout: c.Timeout, Version: version(), Log: a.log,
	}
	switch {
	case c.clusterFlags == clusterFlags{}:
		return nil, nil
	case !strings.HasPrefix(c.DB, "postgres://") && !strings.HasPrefix(c.DB, "postgresql://"):
		return nil, wrongCall(errors.New("a cluster needs PostgreSQL, since machines cannot share a SQLite file: give --db postgres://…, or drop the --cluster flags"))
	case c.Server == "":
		return nil, wrongCall(errors.New("a member of a cluster makes calls: give it --server and --client, or drop the --cluster flags for a lister alone"))
	}
	return config, wrongCall(config.Check())
}

// lead is collect for the member that has just got the lease. It first takes up what the
// last leader left unfinished.
func (s *service) lead(ctx context.Context, collector *actors.Collector) {
	runs, err := s.store.Runs(ctx, 0, 1)
	if err == nil && len(runs) > 0 && !runs[0].Good() {
		var control runstate.Control
		if control, err = s.store.Control(ctx); err == nil && control.Cancel != runs[0].ID {
			err = s.lister.Desk.Start(ctx, runs[0].Scope)
		}
	}
	if err != nil {
		s.log.Error("the lease is given up", "error", err)
		return
	}
	s.collect(ctx, collector)
}
