# packages: locust=2.43.3
# app: locust
mkdir www
echo '{"price": 9}' > www/item.json
python -u -m http.server 0 --bind 127.0.0.1 --directory www > target.log 2>&1 &
target=$!
trap 'kill $target' EXIT
for _ in $(seq 100); do grep -q port target.log && break; sleep 0.1; done
host=http://127.0.0.1:$(grep -oP 'port \K\d+' target.log)
cat > locustfile.py <<'P'
from locust import FastHttpUser, HttpUser, constant, task

def browse(user):
    user.client.get("/item.json")
    user.client.get("/absent")

class Buyer(HttpUser):
    wait_time = constant(0.5)
    tasks = [browse]

class FastBuyer(FastHttpUser):
    wait_time = constant(0.5)
    tasks = [browse]
P
printf 'users = 2\nspawn-rate = 2\nexit-code-on-error = 0\n' > locust.conf
port=$(python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
url=http://127.0.0.1:$port
locust --help
locust --web-host 127.0.0.1 --web-port "$port" --csv stats > server.log 2>&1 &
server=$!
trap 'kill $target $server 2>/dev/null || true' EXIT
curl -fsS -o /dev/null --retry 90 --retry-delay 1 --retry-connrefused "$url/"
curl -fsS "$url/swarm" -d user_count=2 -d spawn_rate=2 -d "host=$host"
for _ in $(seq 40); do test "$(curl -fsS "$url/stats/failures/csv" | grep -c absent)" = 2 && break; sleep 0.5; done
for page in /stop /stats/requests /stats/requests/csv '/stats/report?download=1' /exceptions /tasks /logs /stats/reset; do
  curl -fsS -o /dev/null -H 'Origin: http://localhost' "$url$page"
done
test "$(curl -s -o /dev/null -w '%{http_code}' "$url/absent")" = 404
test "$(curl -s -o /dev/null -w '%{http_code}' "$url/swarm")" = 405
kill -TERM $server
wait $server
test -s stats_stats.csv
