"""Usage: trace.py SITE OUT. Runs app.py, and lists the functions in SITE that ran."""
import inspect
import os
import runpy
import site
import sys
import threading

packages, out = sys.argv[1:]
ran = set()


def record(frame, event, _):
    code = frame.f_code
    is_def = code.co_flags & inspect.CO_OPTIMIZED and "<" not in code.co_qualname
    if event == "call" and is_def and code.co_filename.startswith(packages):
        ran.add(os.path.relpath(code.co_filename, packages) + " " + code.co_qualname)


sys.argv = ["app.py"]
sys.path.insert(0, os.getcwd())
threading.setprofile(record)
sys.setprofile(record)
site.addsitedir(packages)
runpy.run_path("app.py", run_name="__main__")
sys.setprofile(None)
with open(out, "w") as file:
    file.writelines(line + "\n" for line in sorted(ran))
