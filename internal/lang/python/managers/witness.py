# Records, for salve, this process's environment and the modules that it loaded.
# It runs in whatever Python the tests start, so it suits 2.7 too, and never fails.
import atexit
import os
import sys


def _watch():
    folder = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    # The tests may replace any of these before they end.
    create, write, close, getpid, real = os.open, os.write, os.close, os.getpid, os.path.realpath
    flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
    stem = os.path.join(folder, "%d-" % os.times()[4])
    prefix = real(sys.prefix)

    def record(files):
        try:
            log = create("%s%d.log" % (stem, getpid()), flags, 0o600)
            text = "".join("%s\n" % line for line in [prefix] + files)
            write(log, text if isinstance(text, bytes) else text.encode("utf-8", "replace"))
            close(log)
        except Exception:
            pass

    def finish():
        files = ["-c"] if getattr(sys, "argv", [])[:1] in (["-c"], ["-"], [""]) else []
        for name in list(getattr(sys, "argv", []))[:1]:
            if os.path.isfile(name):
                files.append(real(name))
        for module in list(sys.modules.values()):
            try:
                # Plain access would make a lazy module load.
                files.append(real(object.__getattribute__(module, "__dict__")["__file__"]))
            except Exception:
                pass
        record(files)

    record([])
    atexit.register(finish)
    # Byte code in this folder is to tell of the processes that keep no record.
    if (getattr(sys, "pycache_prefix", None) or "").startswith(folder):
        sys.pycache_prefix = None


_watch()
