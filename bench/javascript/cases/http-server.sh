# app: http-server@14.1.1
mkdir -p www/folder && echo '<meta charset="utf-8"><p>é</p>' > www/a.html && seq 500 > 'www/folder/b & c.txt'
port=$((20000 + $$ % 20000))
node "$APP/bin/http-server" www -a 127.0.0.1 -p $((port + 1)) --silent &
behind=$!
node "$APP/bin/http-server" www/folder -a 127.0.0.1 -p $port --cors --username u --password p --proxy "http://127.0.0.1:$((port + 1))" > server.log &
trap "kill -USR2 $! $behind; wait" EXIT
ask() { curl -gs --noproxy '*' -o /dev/null -u u:p "${@:2}" "http://127.0.0.1:$port$1"; }
for _ in $(seq 300); do ask /a.html --fail && break; sleep 0.1; done
ask '/?sort[by]=name' --fail
ask '/b%20&%20c.txt' -r 0-9
ask /a.html -u u:wrong
ask /a.html -X OPTIONS -H 'Origin: http://localhost' -H 'Access-Control-Request-Method: GET'
ask /missing
node "$APP/bin/http-server" --help > /dev/null
