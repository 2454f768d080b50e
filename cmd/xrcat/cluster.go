package main

import (
	"errors"
	"strings"

	"github.com/xrcat/xrcat/internal/collect/cluster"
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
		Server: tidyURL(c.Server), Timeout: c.Timeout, Version: version(), Log: a.log,
	}
	switch {
	case c.clusterFlags == clusterFlags{}:
		return nil, nil
	case !strings.HasPrefix(c.DB, "postgres://") && !strings.HasPrefix(c.DB, "postgresql://"):
		return nil, wrongCall(errors.New("a cluster needs PostgreSQL, since machines cannot share a SQLite file: " +
			"give --db postgres://…, or drop the --cluster flags"))
	case c.Server == "":
		return nil, wrongCall(errors.New("a member of a cluster makes calls: " +
			"give it --server and --client, or drop the --cluster flags for a lister alone"))
	}
	return config, wrongCall(config.Check())
}
