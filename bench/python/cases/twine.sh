# packages: twine=6.2.0 cmarkgfm
# app: twine
mkdir dist
python - <<'P'
import zipfile
for name, kind, text in [("anvil", "x-rst", "Anvil\n=====\n\n*Heavy*, see `this <https://shop.example>`_.\n\n.. code:: python\n\n   drop(1)\n"),
                         ("whisk", "markdown", "# Whisk\n"), ("tongs", "x-rst", "Broken `link\n")]:
    with zipfile.ZipFile(f"dist/{name}-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}-1.0.dist-info/METADATA",
                       f"Metadata-Version: 2.4\nName: {name}\nVersion: 1.0\nLicense-Expression: MIT\nRequires-Python: >=3.9\n"
                       f"Requires-Dist: iron[cast]>=1; os_name == 'posix'\nDescription-Content-Type: text/{kind}\n\n{text}")
P
python -u - > server.log 2>&1 <<'P' &
from http.server import BaseHTTPRequestHandler, HTTPServer
class Index(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(503 if b"whisk" in body else 200)
        self.end_headers()
server = HTTPServer(("127.0.0.1", 0), Index)
print("port", server.server_port)
server.serve_forever()
P
trap "kill $!" EXIT
for _ in $(seq 100); do grep -q port server.log && break; sleep 0.1; done
printf '[distutils]\nindex-servers = shop\n[shop]\nrepository = http://127.0.0.1:%s/\nusername = shop\n' \
  "$(grep -oP 'port \K\d+' server.log)" > pypirc
twine --version
twine check --strict dist/anvil* dist/whisk*
if twine check dist/tongs*; then exit 1; fi
twine upload --config-file pypirc -r shop -p secret --verbose dist/anvil*
if twine upload --config-file pypirc -r shop -p secret dist/whisk*; then exit 1; fi
# With no password given, the keyring's backends are asked for one.
if twine upload --config-file pypirc -r shop --non-interactive dist/anvil*; then exit 1; fi
