package deps

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"salve/internal/inventory"
	"salve/internal/lists"
	"salve/internal/secret"
	"salve/internal/skill/deps/command"
	"salve/internal/skill/deps/manager"
	"salve/internal/skill/deps/scratch"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

// minToolLimit keeps a short limit on the tests from cutting an install off.
const minToolLimit = 30 * time.Minute

// A workspace is the scratch copy, and what is known of each state that it was in.
type workspace struct {
	Config
	copy *scratch.Copy
	// before is the triage of the user's tree, and start the copy's first state.
	before *Triage
	start  scratch.State
	units  []*unit

	readings    []*reading
	resolutions []resolution
	// drift has the fault that any resolution in a unit brings, where that has been seen.
	drift map[Place]*manager.Blocked
}

// A Place names one ecosystem's packages in one (sub)project.
type Place struct {
	Ecosystem vuln.Ecosystem `json:"ecosystem"`
	Dir       string         `json:"dir"`
}

// A unit is a Place with its package manager, which is nil if salve has none for it.
type unit struct {
	Place
	manager.Manager
	group inventory.Group
	// installed is the state from which its environment was made.
	installed scratch.State
}

// A reading is the packages and the findings of one state.
type reading struct {
	state    scratch.State
	packages map[Place][]vuln.Package
	findings map[Place][]vuln.Finding
}

func newWorkspace(ctx context.Context, config Config) (_ *workspace, err error) {
	ws := &workspace{Config: config, drift: map[Place]*manager.Blocked{}}
	if ws.before, err = config.Triage(ctx, config.Dir); err != nil {
		return nil, err
	}
	ws.before.Inventory = managedInventory{ws.before.Inventory, config.Tools}.joined()
	task := config.Status.Begin("Copying the project", 0, 0)
	ws.copy, err = scratch.New(ctx, config.Dir, config.Private...)
	if task.Done(); err != nil {
		return nil, err
	}
	ws.Secrets = ws.withProjectSecrets()
	for i, group := range ws.before.Inventory.Groups {
		u := &unit{Place: Place{group.Ecosystem, group.Dir}, group: group}
		runner := ws.runner(max(config.Limit, minToolLimit))
		runner.Dir = filepath.Join(runner.Dir, group.Dir)
		project := managedInventory{ws.before.Inventory, config.Tools}.projectOf(group)
		project.Files, project.Runner, project.Test = folder(ws.copy.Dir), runner, config.Test
		project.Root, project.Origin, project.Spare = ws.copy.Dir, ws.copy.Origin, filepath.Join(ws.copy.Spare, strconv.Itoa(i))
		project.Major, project.Harmless, project.Consent = config.Major, harmless(config.Advisories), config.Consent
		project.Flawed = flawed(config.Advisories)
		project.Packages = func(ctx context.Context) ([]vuln.Package, error) {
			r, err := ws.read(ctx)
			if err != nil {
				return nil, err
			}
			return r.packages[u.Place], nil
		}
		u.Manager = config.Tools.New(project)
		if ws.units = append(ws.units, u); u.Manager != nil {
			ws.copy.Track(u.Tracked()...)
		}
	}
	if ws.start, err = ws.copy.State(); err == nil {
		_, err = ws.read(ctx)
	}
	if err != nil {
		ws.copy.Close()
		return nil, err
	}
	return ws, nil
}

func (ws *workspace) unit(place Place) *unit {
	if i := slices.IndexFunc(ws.units, func(u *unit) bool { return u.Place == place }); i >= 0 {
		return ws.units[i]
	}
	return nil
}

// read takes the inventory of the copy as it is, and matches it.
func (ws *workspace) read(ctx context.Context) (*reading, error) {
	state, err := ws.copy.State()
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(ws.readings, func(r *reading) bool { return r.state.Equal(state) }); i >= 0 {
		return ws.readings[i], nil
	}
	inv, err := ws.Inventory(ctx, ws.copy.Dir)
	if errors.Is(err, inventory.ErrNoDependencyFiles) {
		inv = &inventory.Inventory{} // an environment was all that the project had
	} else if err != nil {
		return nil, err
	} else {
		inv = managedInventory{inv, ws.Tools}.joined()
	}
	// A file that cannot be read has no findings, which must not pass for a cure.
	for _, file := range inv.Unreadable {
		if state[file] != ws.start[file] {
			return nil, manager.Block(manager.Conflict, "salve cannot read %s after the change", file)
		}
	}
	r := &reading{state: state, packages: map[Place][]vuln.Package{}, findings: map[Place][]vuln.Finding{}}
	for _, group := range inv.Groups {
		place := Place{group.Ecosystem, group.Dir}
		r.packages[place] = group.Packages
		if r.findings[place], err = ws.Advisories.Match(ctx, group.Packages); err != nil {
			return nil, err
		}
	}
	ws.readings = append(ws.readings, r)
	return r, nil
}

// first returns the reading of the copy before any change.
func (ws *workspace) first() *reading { return ws.readings[0] }

// withProjectSecrets adds those that the tests are given by the user's commands or
// by a .env file, and may print with nothing to mark them.
func (ws *workspace) withProjectSecrets() *secret.Masker {
	secrets := ws.Secrets.Learn(ws.Test).Learn(ws.Setup)
	dirs := []string{"."}
	for _, group := range ws.before.Inventory.Groups {
		dirs = append(dirs, group.Dir)
	}
	for _, dir := range lists.Set(dirs) {
		entries, _ := os.ReadDir(filepath.Join(ws.copy.Dir, dir)) // nor could the tests read it
		for _, entry := range entries {
			if name := entry.Name(); strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env") || name == ".npmrc" {
				data, _ := folder(ws.copy.Dir).Read(path.Join(dir, name))
				secrets = secrets.Learn(string(textfile.Decode(data)))
			}
		}
	}
	return secrets
}

func (ws *workspace) runner(limit time.Duration) command.Runner {
	r := ws.copy.Runner(limit)
	r.Secrets = ws.Secrets
	return r
}

// testRunner returns the runner for the user's commands, in the units' environments.
// Of one ecosystem's, that of the first unit is in force.
func (ws *workspace) testRunner(units []*unit) command.Runner {
	r := ws.runner(ws.Limit)
	for _, u := range slices.Backward(units) {
		r = u.Activate(r)
	}
	return r
}

// A folder is the [manager.Files] of the scratch copy.
type folder string

func (f folder) Read(name string) ([]byte, error) {
	return os.ReadFile(filepath.Join(string(f), filepath.FromSlash(name)))
}

func (f folder) Write(name string, data []byte) error {
	if !filepath.IsLocal(name) {
		return manager.Block(manager.Unsupported, "%s is outside the project; run salve fix on a folder that holds both", name)
	}
	name = filepath.Join(string(f), filepath.FromSlash(name))
	if data != nil {
		return os.WriteFile(name, data, 0o666)
	}
	if err := os.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
