package depfiles

import (
	"archive/zip"
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/pydist"
	"salve/internal/vuln"
)

// Formats returns the ways in which a project holds copies of Python packages
// outside an environment. Each is read by itself, unlike what [Scan] reads.
func Formats() []lockfile.Format {
	return []lockfile.Format{
		{Ecosystem: ecosystem.PyPI, Matches: isMetadata, Folder: true, Read: readTarget},
		{Ecosystem: ecosystem.PyPI, Matches: lockfile.Named("site-packages", "dist-packages", "__pypackages__"), Folder: true, Read: readSite},
		{Ecosystem: ecosystem.PyPI, Matches: lockfile.Ending(".whl", ".egg", ".zip", ".pyz", ".pex", ".tar.gz"), Probe: true, Unopened: true, Read: readArchive},
		{Ecosystem: ecosystem.PyPI, Matches: isPackageInfo, Probe: true, Read: readPackageInfo},
		{Ecosystem: ecosystem.PyPI, Matches: isVendoredModule, Probe: true, Read: readVendored},
	}
}

var isMetadata = lockfile.Ending(".dist-info", ".egg-info")

func copyAt(file, name, version, how string) vuln.Package {
	return vuln.Package{Ecosystem: ecosystem.PyPI, Name: ecosystem.PyPI.Normalize(name), Version: version, File: file, Line: 1, Unmanaged: how, Dev: lockfile.IsTestInput(file)}
}

// releaseName matches the name of a wheel, an sdist, an egg or a metadata folder.
var releaseName = regexp.MustCompile(`^([A-Za-z0-9][\w.-]*?)-(\d[\w.!+]*?)(-.*)?\.(whl|egg|zip|tar\.gz|dist-info|egg-info)$`)

// readTarget reads a package that "pip install --target" put among the project's own files.
func readTarget(f lockfile.File) (lockfile.Result, error) {
	var result lockfile.Result
	// An egg-info with no version in its name is what building the project leaves behind.
	named := releaseName.FindStringSubmatch(path.Base(f.Path))
	if named == nil {
		return result, nil
	}
	pkg := copyAt(f.Path, named[1], named[2], "it is installed into a folder of the project")
	for _, name := range []string{"PKG-INFO", "METADATA"} {
		text, _ := f.Open(path.Join(f.Path, name)) // the folder's name says enough
		if stated, version := pydist.Identify(string(text)); stated != "" && version != "" {
			pkg.Name, pkg.Version, pkg.File = stated, version, path.Join(f.Path, name)
		}
	}
	origin, _ := f.Open(path.Join(f.Path, "direct_url.json"))
	switch text := string(origin); {
	case strings.Contains(text, `"dir_info"`):
	case strings.Contains(text, `"vcs_info"`):
		result.Unchecked = append(result.Unchecked, vuln.Unchecked{File: pkg.File, Line: 1, Name: pkg.Name, Dev: pkg.Dev, Why: "installed from version control" + pinARelease})
	default:
		result.Packages = append(result.Packages, pkg)
	}
	return result, nil
}

// isPackageInfo matches the metadata of an unpacked egg, of what distutils installed,
// and of an sdist that was unpacked into a folder such as vendor.
func isPackageInfo(file string) bool {
	return strings.HasSuffix(file, ".egg/EGG-INFO/PKG-INFO") || strings.HasSuffix(file, ".egg-info") ||
		path.Base(file) == "PKG-INFO" && lockfile.VendorFolder(file) != ""
}

func readPackageInfo(f lockfile.File) (result lockfile.Result, _ error) {
	if name, version := pydist.Identify(string(f.Text)); name != "" && version != "" {
		result.Packages = []vuln.Package{copyAt(f.Path, name, version, "a copy of it lies in the project")}
	}
	return result, nil
}

// readSite reads a folder of installed packages that is no part of an environment,
// such as a Lambda layer's.
func readSite(f lockfile.File) (lockfile.Result, error) {
	var result lockfile.Result
	site, err := fs.Sub(f.FS, f.Path)
	if err != nil {
		return result, err
	}
	for _, pattern := range []string{"*-info", "*.egg", "*/lib/*-info"} {
		matches, _ := fs.Glob(site, pattern) // the patterns are valid
		for _, match := range matches {
			metadata := f
			metadata.Path = path.Join(f.Path, match)
			one, _ := readTarget(metadata)
			result.Copies, result.Unchecked = append(result.Copies, one.Packages...), append(result.Unchecked, one.Unchecked...)
		}
	}
	return result, nil
}

// readArchive reads a wheel, an egg or an sdist, and the packages in a zipped
// bundle. The project's own, in its dist folder, are passed over.
func readArchive(f lockfile.File) (lockfile.Result, error) {
	const how = "the project holds it as an archive"
	var result lockfile.Result
	named := releaseName.FindStringSubmatch(path.Base(f.Path))
	if named != nil && path.Base(path.Dir(f.Path)) == "dist" && slices.ContainsFunc([]string{"pyproject.toml", "setup.py"}, func(name string) bool {
		_, err := f.Open(f.Beside("..", name))
		return err == nil
	}) {
		return result, nil
	}
	isTopInfo := func(name string) bool { return path.Base(name) == "PKG-INFO" && strings.Count(name, "/") == 1 }
	// An archive that cannot be opened is most likely something else.
	switch ext := path.Ext(f.Path); {
	case named != nil && (ext == ".whl" || ext == ".egg"):
		result.Copies = append(result.Copies, copyAt(f.Path, named[1], named[2], how))
	case named != nil && ext == ".gz":
		text, _ := f.TarMember(isTopInfo)
		if name, version := pydist.Identify(string(text)); name != "" && version != "" {
			result.Copies = append(result.Copies, copyAt(f.Path, name, version, how))
		}
	case ext != ".gz":
		_ = f.ReadZip(func(archive *zip.Reader) {
			for _, member := range archive.File {
				folder := releaseName.FindStringSubmatch(path.Base(path.Dir(member.Name)))
				if folder != nil && path.Base(member.Name) == "METADATA" {
					result.Copies = append(result.Copies, copyAt(f.Path, folder[1], folder[2], how))
				} else if named != nil && isTopInfo(member.Name) {
					result.Copies = append(result.Copies, copyAt(f.Path, named[1], named[2], how))
				}
			}
		})
	}
	return result, nil
}

// versionFiles are where a package states its version.
var versionFiles = []string{"__init__.py", "__version__.py", "_version.py", "version.py", "__about__.py"}

// isVendoredModule matches a module, or a package's __init__.py, at the top of a
// folder such as vendor.
func isVendoredModule(file string) bool {
	if path.Ext(file) != ".py" {
		return false
	}
	vendor := lockfile.VendorFolder(file)
	if path.Base(file) == "__init__.py" {
		file = path.Dir(file)
	}
	return vendor == path.Dir(file)
}

var (
	statedVersion = regexp.MustCompile(`(?m)^__version__\s*(?::\s*str\s*)?=\s*(?:version\s*=\s*)?["'](\d[\w.]*)["']`)
	// distributions gives the packages whose modules have another name.
	distributions = map[string]string{
		"yaml": "pyyaml", "PIL": "pillow", "jwt": "pyjwt", "bs4": "beautifulsoup4", "dateutil": "python-dateutil", "attr": "attrs",
		"Crypto": "pycryptodome", "OpenSSL": "pyopenssl", "git": "gitpython", "jose": "python-jose", "dotenv": "python-dotenv", "dns": "dnspython",
	}
)

// readVendored reads a package that was copied in without its metadata, by its
// module's name and __version__.
func readVendored(f lockfile.File) (lockfile.Result, error) {
	var result lockfile.Result
	module, files, vendor := stem(f.Path), []string{f.Path}, lockfile.VendorFolder(f.Path)
	// Metadata or a list beside the copies says more than they do.
	if slices.ContainsFunc(f.List(vendor), func(entry fs.DirEntry) bool { return isMetadata(entry.Name()) || stem(entry.Name()) == "vendor" }) {
		return result, nil
	}
	if module == "__init__" {
		module, files = path.Base(path.Dir(f.Path)), nil
		for _, name := range versionFiles {
			files = append(files, f.Beside(name))
		}
	}
	for _, file := range files {
		text, _ := f.Open(file)
		if span := statedVersion.FindSubmatchIndex(text); span != nil {
			pkg := copyAt(file, cmp.Or(distributions[module], module), string(text[span[2]:span[3]]), "a copy of it lies in the project")
			pkg.Line, pkg.Unpublished = lockfile.IndexLines(text).At(span[0]), true
			return lockfile.Result{Packages: []vuln.Package{pkg}}, nil
		}
	}
	// A folder called "external" often holds the project's own clients of other services.
	if !strings.HasPrefix(path.Base(vendor), "extern") {
		result.Unchecked = append(result.Unchecked, vuln.Unchecked{File: vendor,
			Why: "it holds copied Python code that states no version; list its releases in a vendor.txt there to have them checked"})
	}
	return result, nil
}
