# packages: jupyter_server=2.21.1
# app: jupyter_server
mkdir notes
port=$(python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
url=http://127.0.0.1:$port
jupyter-server --ip 127.0.0.1 --port "$port" --allow-root --no-browser --IdentityProvider.token=secret \
  --ServerApp.root_dir=notes > server.log 2>&1 &
server=$!
trap 'kill $server 2>/dev/null || true' EXIT
curl -fsS -o /dev/null --retry 90 --retry-delay 1 --retry-connrefused "$url/api"
expect() {
  status=$(curl -sS -b jar -c jar -o page -w '%{http_code}' "$url$2" "${@:3}")
  test "$status" = "$1" || { echo "$2: $status, not $1"; tail server.log; exit 1; }
}
api() { expect "$@" -H 'Authorization: token secret'; }
expect 403 /api/contents
expect 200 /login
xsrf=$(awk '$6 == "_xsrf" {print $7}' jar)
expect 401 /login -d password=wrong -d "_xsrf=$xsrf"
expect 302 /login -F password=secret -F "_xsrf=$xsrf"
api 201 /api/contents/a.ipynb -X PUT -d '{"type": "notebook", "content": {"nbformat": 4, "nbformat_minor": 5, "metadata": {},
  "cells": [{"id": "a", "cell_type": "markdown", "metadata": {}, "source": "# Shop\n*Anvils*, $x^2$ and [a link](b.txt)"},
            {"id": "b", "cell_type": "code", "metadata": {}, "source": "print(1)", "outputs": [], "execution_count": 1}]}}'
api 201 /api/contents/b.txt -X PUT -d '{"type": "file", "format": "text", "content": "anvil"}'
api 200 /api/contents/b.txt -X PATCH -d '{"path": "c.txt"}'
api 201 /api/contents/a.ipynb/checkpoints -X POST
for page in / /api/contents /api/contents/a.ipynb /files/c.txt /api/kernelspecs /api/sessions /api/me /api/status \
  /metrics /nbconvert/html/a.ipynb /static/style/index.css; do
  api 200 "$page"
done
api 200 /api/terminals -X POST
python - "$port" <<'P'
import sys, websocket
terminal = websocket.create_connection(f"ws://127.0.0.1:{sys.argv[1]}/terminals/websocket/1?token=secret", timeout=20)
terminal.send('["stdin", "echo $((6 * 7))nd\\r"]')
while "42nd" not in terminal.recv():
    pass
terminal.close()
P
api 204 /api/terminals/1 -X DELETE
api 204 /api/contents/c.txt -X DELETE
api 404 /absent
jupyter-server list
api 200 /api/shutdown -X POST
wait $server
