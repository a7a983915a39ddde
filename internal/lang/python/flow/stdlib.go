package flow

import (
	_ "embed"
	"strings"
	"sync"
)

// A behaviour is what a function of the standard library does with its arguments.
// The default is the cautious one: it may keep and call them, and return anything.
type behaviour uint8

const (
	_ behaviour = iota
	inspects
	makesText
	readsSignature
	findsModule
	makesData
	returnsFirst
	returnsSecond
	makesWrapper
	mayMakeWrapper
	makesDataclass
	makesStatic
	makesClassMethod
	makesProperty
	returnsType
	allocates
	getsAttribute
	testsAttribute
	makesTuple
	makesGetter
	setsAttribute
	readsNamespace
	listsMembers
	importsModule
	runsCode
	findsEntryPoints
	makesLogger
	chooses
	// The rest make a container.
	makesList
	makesDict
	makesDefaultDict
	chains
	enumerates
	zips
	mapsItems
	filters
)

// logger is the path of the objects that logging.getLogger returns.
const logger = "logging.Logger()"

// passThrough is the path of a decorator that returns what it is given.
const passThrough = "functools.wraps()"

var behaviours = byWord(map[behaviour]string{
	inspects: `builtins.isinstance builtins.issubclass builtins.len builtins.callable builtins.id builtins.hash builtins.bool
		builtins.int builtins.float builtins.ord builtins.chr builtins.range builtins.delattr
		inspect.isclass inspect.isfunction inspect.ismethod inspect.iscoroutinefunction inspect.isgeneratorfunction inspect.isawaitable
		inspect.isgenerator inspect.iscoroutine inspect.ismodule asyncio.iscoroutinefunction asyncio.iscoroutine`,
	makesText: `builtins.str builtins.print builtins.repr builtins.format builtins.ascii builtins.any builtins.all builtins.hex re.escape os.fspath os.path.join
		os.path.abspath os.path.dirname os.path.basename os.path.exists os.path.isfile os.path.isdir os.path.normpath os.path.realpath
		logging.Logger().debug logging.Logger().info logging.Logger().warning logging.Logger().warn logging.Logger().error
		logging.Logger().exception logging.Logger().critical logging.Logger().log logging.Logger().isEnabledFor`,
	makesLogger:      `logging.getLogger`,
	chooses:          `builtins.next builtins.min builtins.max`,
	makesList:        `builtins.list builtins.set builtins.frozenset builtins.tuple builtins.sorted collections.deque itertools.islice itertools.cycle`,
	makesDict:        `builtins.dict collections.OrderedDict weakref.WeakKeyDictionary weakref.WeakValueDictionary`,
	makesDefaultDict: `collections.defaultdict`,
	chains:           `itertools.chain builtins.reversed builtins.iter`,
	enumerates:       `builtins.enumerate`,
	zips:             `builtins.zip`,
	mapsItems:        `builtins.map`,
	filters:          `builtins.filter itertools.filterfalse itertools.takewhile itertools.dropwhile`,
	readsSignature:   `inspect.signature inspect.getfullargspec inspect.get_annotations typing.get_type_hints dataclasses.fields`,
	findsModule:      `inspect.getmodule`,
	makesData: `builtins.bytes builtins.bytearray builtins.object builtins.slice re.compile struct.Struct threading.Lock threading.RLock
		datetime.timedelta typing.TypeVar`,
	returnsFirst: passThrough + ` abc.abstractmethod typing.final typing.override typing.no_type_check typing.runtime_checkable typing.overload
		contextlib.contextmanager contextlib.asynccontextmanager functools.cache functools.total_ordering functools.update_wrapper enum.unique`,
	returnsSecond:    `typing.cast`,
	makesWrapper:     `functools.wraps typing.dataclass_transform`,
	mayMakeWrapper:   `functools.lru_cache`,
	makesDataclass:   `dataclasses.dataclass`,
	makesStatic:      `builtins.staticmethod`,
	makesClassMethod: `builtins.classmethod`,
	makesProperty:    `builtins.property functools.cached_property abc.abstractproperty`,
	returnsType:      `builtins.type`,
	allocates:        `builtins.object.__new__`,
	getsAttribute:    `builtins.getattr inspect.getattr_static builtins.object.__getattribute__`,
	testsAttribute:   `builtins.hasattr`,
	makesTuple:       `collections.namedtuple typing.NamedTuple`,
	makesGetter:      `operator.attrgetter operator.methodcaller`,
	setsAttribute:    `builtins.setattr builtins.object.__setattr__`,
	readsNamespace:   `builtins.vars`,
	listsMembers:     `inspect.getmembers inspect.getmembers_static inspect.classify_class_attrs`,
	importsModule: `importlib.import_module importlib.__import__ builtins.__import__ runpy.run_module pydoc.locate pkgutil.resolve_name
		importlib.resources.files pkgutil.get_data`,
	runsCode:         `builtins.exec builtins.eval builtins.execfile timeit.timeit timeit.repeat timeit.Timer cProfile.run`,
	findsEntryPoints: `importlib.metadata.entry_points`,
}, func(behaviours ...behaviour) behaviour { return behaviours[0] })

// externalTraits gives the trait that code shows by using a function at all.
var externalTraits = byWord(map[trait]string{
	importsComputed: `logging.config.dictConfig logging.config.fileConfig unittest.mock.patch unittest.main imp.load_module zipimport.zipimporter
		importlib.util.module_from_spec importlib.util.LazyLoader importlib.machinery.SourceFileLoader imp.load_source runpy.run_path`,
	listsFolders:      `pkgutil.iter_modules pkgutil.walk_packages os.listdir os.scandir os.walk glob.glob glob.iglob`,
	unpickles:         `pickle.load pickle.loads pickle.Unpickler cPickle.load cPickle.loads shelve.open`,
	startsInterpreter: `sys.executable`,
	readsEnvironment:  `os.environ os.environb os.getenv sys.argv argparse.ArgumentParser configparser.ConfigParser`,
	listsModules:      `pkgutil.iter_modules pkgutil.walk_packages`,
	startsPrograms: `subprocess.run subprocess.call subprocess.check_call subprocess.check_output subprocess.Popen subprocess.getoutput
		subprocess.getstatusoutput os.system os.popen os.execv os.execve os.execvp os.execvpe os.execl os.execlp os.spawnvp os.execle os.spawnv os.spawnl os.posix_spawn pty.spawn
		asyncio.create_subprocess_exec asyncio.create_subprocess_shell`,
}, func(traits ...trait) (all trait) {
	for _, h := range traits {
		all |= h
	}
	return all
})

// byWord turns lists of words inside out, joining the keys that share a word.
func byWord[K comparable](lists map[K]string, join func(...K) K) map[string]K {
	keys := map[string][]K{}
	for key, words := range lists {
		for word := range strings.FieldsSeq(words) {
			keys[word] = append(keys[word], key)
		}
	}
	joined := make(map[string]K, len(keys))
	for word, all := range keys {
		joined[word] = join(all...)
	}
	return joined
}

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// replaceable are the standard library's variables that programs put their own
// objects in.
var replaceable = wordSet(`sys.stdin sys.stdout sys.stderr sys.stdin.buffer sys.excepthook sys.displayhook sys.meta_path logging.root`)

// isMarkerBase reports whether a base class adds nothing that calls the subclass.
func isMarkerBase(path string) bool {
	return path == "builtins.object" || path == "abc.ABC" || path == "typing.Generic" || path == "typing.Protocol"
}

// isPassiveBase reports whether a base class calls only those of a subclass's
// methods that the standard library is known to call on any object.
func isPassiveBase(path string) bool {
	top, _, _ := strings.Cut(path, ".")
	return top == "builtins" && path != "builtins.type" || top == "typing" || top == "collections" || top == "enum" ||
		top == "io" || path == "types.ModuleType" || path == "abc.ABC" || path == "datetime.tzinfo" || path == "threading.local" || path == "contextlib.AbstractContextManager"
}

// commonNames are methods of built-in types. A call of one is weak evidence that
// a library's method of the same name is meant.
var commonNames = wordSet(`get set add append extend insert pop remove clear copy update items keys values setdefault index count sort
	join split strip format replace encode decode lower upper find read write open close flush seek name value group match search
	start end run send next data type path text parse load save filter`)

func isCommonName(name string) bool { return commonNames[name] }

var builtinNames = wordSet(`abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile complex
	delattr dict dir divmod enumerate eval exec execfile filter float format frozenset getattr globals hasattr hash help hex id input int
	isinstance issubclass iter len list locals map max memoryview min next object oct open ord pow print property range raw_input repr
	reversed round set setattr slice sorted staticmethod str sum super tuple type vars zip __import__ NotImplemented Ellipsis
	basestring unicode long xrange unichr Exception BaseException ExceptionGroup BaseExceptionGroup GeneratorExit KeyboardInterrupt
	StopIteration StopAsyncIteration SystemExit Warning BytesWarning DeprecationWarning EncodingWarning FutureWarning ImportWarning
	PendingDeprecationWarning ResourceWarning RuntimeWarning SyntaxWarning UnicodeWarning UserWarning ArithmeticError AssertionError
	AttributeError BlockingIOError BrokenPipeError BufferError ConnectionError ConnectionResetError EOFError EnvironmentError
	FileExistsError FileNotFoundError IOError ImportError IndexError InterruptedError KeyError LookupError MemoryError
	ModuleNotFoundError NameError NotImplementedError OSError OverflowError PermissionError RecursionError RuntimeError SyntaxError
	SystemError TimeoutError TypeError UnicodeDecodeError UnicodeEncodeError UnicodeError ValueError ZeroDivisionError`)

func isBuiltin(name string) bool { return builtinNames[name] }

// stdlibTable has a line for each module of the standard library, and for some
// of their classes: the name, then the attributes that it reads from objects that it is given.
//
//go:generate python3 stdlib_table.py
//go:embed stdlib.txt
var stdlibTable string

var standardModules = sync.OnceValue(func() map[string]string {
	modules := map[string]string{}
	for line := range strings.Lines(stdlibTable) {
		name, attributes, _ := strings.Cut(strings.TrimSpace(line), " ")
		modules[name] = attributes
	}
	return modules
})

func isStandard(top string) bool {
	_, ok := standardModules()[top]
	return ok
}

// protocolNames are the methods that the interpreter and the standard library's
// compiled parts call on objects, by module.
var protocolNames = map[string]string{
	"builtins": `read read1 readinto readline readlines write writelines flush close closed fileno isatty seek tell encoding keys
		readable writable seekable truncate peek send throw next find_spec find_module load_module create_module exec_module
		invalidate_caches find_distributions get_source get_code get_filename is_package get_data get_resource_reader
		items values get add discard insert append pop popitem clear update _missing_ _generate_next_value_ encode decode`,
	"io":       `readall readinto1 detach getvalue getbuffer errors newlines name mode`,
	"datetime": `utcoffset dst tzname fromutc timetuple`,
	"pickle":   `persistent_id persistent_load find_class reducer_override extend`,
	"sqlite3":  `step finalize inverse value`,
	"xml":      `start end data comment pi doctype start_ns end_ns`,
	"asyncio":  `add_done_callback remove_done_callback result exception cancel cancelled done get_loop`,
}

// useStandard records that code imports a module of the standard library, which
// may then use any object that has escaped.
func (s *Solver) useStandard(top string, at site) {
	if s.standardUsed[top] {
		return
	}
	s.standardUsed[top] = true
	at = s.junction(at).as(byFramework)
	for name := range strings.FieldsSeq(standardModules()[top] + " " + protocolNames[top]) {
		s.use(name, at, nil)
	}
}
