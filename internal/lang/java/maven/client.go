package maven

import (
	"context"
	"net/http"
	"sync"
	"time"

	"salve/internal/download"
	"salve/internal/status"
	"salve/internal/textfile"
)

// Config is what a [Client] is made from.
type Config struct {
	// CacheDir is salve's cache. The client takes one folder in it.
	CacheDir string
	Offline  bool
	// AllowIndexes are the repositories that may be contacted when a project names them.
	AllowIndexes []string
	Status       status.Sink
}

// A Client reads Maven repositories with the user's settings. It is safe for concurrent use.
type Client struct {
	config Config
	// load sets the fields below it, on first use.
	load     func() error
	user     Arguments
	system   map[string]string
	settings *settings
	download *download.Client

	slots chan struct{}
	// down holds the [outage] of each host that could not be reached.
	down sync.Map
	poms memo[*pom]
	// homes holds the [scope] in which each release's POM was found.
	homes sync.Map
}

// NewClient reads and contacts nothing.
func NewClient(config Config) *Client {
	c := &Client{config: config, slots: make(chan struct{}, maxParallelRequests)}
	c.load = sync.OnceValue(func() (err error) {
		c.user, c.system = userArguments(), systemProperties()
		if c.settings, err = loadSettings(c.user, c.system); err != nil {
			return err
		}
		transport := &http.Transport{Proxy: c.settings.proxyFor, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: maxParallelRequests, IdleConnTimeout: time.Minute}
		c.download = &download.Client{Offline: config.Offline, Status: config.Status, HTTP: &http.Client{Transport: authenticator{transport}}}
		return nil
	})
	return c
}

// A Resolver looks in the repositories of one build. It is safe for concurrent use.
//
// Its errors give the user's next step. They wrap [download.ErrNotFound] for what no
// repository has, and [download.ErrOffline] for what only a download could give.
type Resolver struct {
	client *Client
	scope  func() (scope, error)
	// project is nil outside a Maven build, and args are then empty.
	project  *Project
	args     Arguments
	models   sync.Map
	versions memo[[]string]
}

// Resolver returns one for a build that names these repositories. The user's own and the
// central one are always searched.
func (c *Client) Resolver(named ...Repository) *Resolver {
	return &Resolver{client: c, scope: sync.OnceValues(func() (scope, error) {
		if err := c.load(); err != nil {
			return scope{}, err
		}
		in, err := c.userScope()
		return in.with(named), err
	})}
}

// HomeOf returns a Resolver that looks where a release's POM was found, if it has been read, and else where the user's settings say.
func (c *Client) HomeOf(a Artifact) *Resolver {
	if in, known := c.homes.Load(a.String()); known {
		return &Resolver{client: c, scope: func() (scope, error) { return in.(scope), nil }}
	}
	return c.Resolver()
}

// Naming returns a Resolver that also looks in these repositories, if they are allowed.
func (r *Resolver) Naming(named ...Repository) *Resolver {
	return &Resolver{client: r.client, project: r.project, args: r.args, scope: func() (scope, error) {
		in, err := r.scope()
		if err != nil {
			return in, err
		}
		return in.with(named), nil
	}}
}

// File returns the path of an artifact's file on this machine, and downloads it if need be.
func (r *Resolver) File(ctx context.Context, a Artifact) (string, error) {
	in, err := r.scope()
	if err != nil {
		return "", err
	}
	file, err := r.client.file(ctx, a, in)
	return file, in.explain(err)
}

// pom returns the project's own module with these coordinates, or else the published POM.
func (r *Resolver) pom(ctx context.Context, a Artifact, in scope) (*pom, error) {
	if own := r.project.module(a); own != nil {
		return own, nil
	} else if kept, err := r.project.vendored(a, in.folders); kept != nil || err != nil {
		return kept, err
	}
	p, err := r.client.poms.get(ctx, a.String()+in.key, func() (*pom, error) {
		file, err := r.client.file(ctx, a.pom(), in)
		if err != nil {
			return nil, err
		}
		text, err := textfile.Read(file, maxPOMBytes)
		var p *pom
		if err == nil {
			p, err = parsePOM(text, "")
		}
		if err != nil {
			return nil, r.client.corrupt(file, err)
		}
		r.client.homes.Store(a.String(), in)
		return p, nil
	})
	return p, in.explain(err)
}

// activation returns the circumstances for a POM that is not the one being built.
func (r *Resolver) activation(p *pom) activation {
	on := activation{user: r.args.Properties, system: r.client.system}
	if p.file != "" {
		on.chosen, on.exists = append(on.chosen, r.args.Profiles...), r.project.existsBeside(p)
		on.chosen = append(on.chosen, r.client.settings.activeProfiles...)
	}
	return on
}
