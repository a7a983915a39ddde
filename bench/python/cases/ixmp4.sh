# packages: ixmp4=0.14.0
# app: ixmp4
port=$(python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
url=http://127.0.0.1:$port/v1/shop
# The default is a public management service; an unmanaged server needs none.
export IXMP4_MANAGED=false IXMP4_MANAGER_URL=http://127.0.0.1:$port/manager
ixmp4 --help
echo y | ixmp4 platforms add shop
# A background process ignores SIGINT unless it is reset.
env --default-signal=INT ixmp4 server start --host 127.0.0.1 --port "$port" > server.log 2>&1 &
server=$!
trap 'kill $server 2>/dev/null || true' EXIT
curl -fsS -o /dev/null --retry 120 --retry-delay 1 --retry-connrefused "$url/"
expect() {
  status=$(curl -sS -o page -w '%{http_code}' -H 'Content-Type: application/json' -H 'Origin: http://localhost' \
    -X "$2" "$url$3" "${@:4}")
  test "$status" = "$1" || { echo "$2 $3: $status, not $1"; cat page; tail server.log; exit 1; }
}
expect 200 POST /units/ -d '{"name": "kg"}'
expect 409 POST /units/ -d '{"name": "kg"}'
expect 422 POST /units/ -d '{"title": 1}'
expect 200 POST /runs/ -d '{"model_name": "Shop", "scenario_name": "Sale"}'
expect 200 POST /runs/1/set-as-default-version/
expect 200 POST /meta/ -d '{"run__id": 1, "key": "price", "value": 9.5}'
expect 200 PATCH /runs/ -d '{"model": {"name__like": "Sh*"}}'
expect 200 PATCH '/meta/?table=true' -d '{}'
expect 200 DELETE /units/1/
expect 404 GET /runs/7/
expect 401 GET /runs/1/ -H 'Authorization: Bearer expired'
expect 200 OPTIONS /runs/ -H 'Access-Control-Request-Method: POST'
expect 200 GET /docs/
expect 200 GET /openapi.json
kill -INT $server
wait $server
