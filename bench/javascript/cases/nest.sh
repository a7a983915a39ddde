# app: a Nest server
port=$((20000 + $$ % 20000))
printf 'PORT=%s\nJWT_SECRET=only-for-port-${PORT}\n' $port > .env
node "$APP/dist/main" >&2 &
trap "kill -USR2 $!; wait" EXIT
ask() { curl -gs --noproxy '*' -o body -w '%{http_code}' -H "Authorization: Bearer ${token-}" "${@:2}" "http://127.0.0.1:$port$1"; }
expect() { test "$(ask "${@:2}")" = "$1" || { echo "$2 did not answer $1: $(cat body)" >&2; exit 1; }; }
for _ in $(seq 600); do ask / > /dev/null && break; sleep 0.1; done
json=(-H 'Content-Type: application/json' -d)
expect 401 /notes
expect 400 /auth/login "${json[@]}" '{"email": "a", "password": "b"}'
expect 400 /auth/login "${json[@]}" '{broken'
expect 201 /auth/login "${json[@]}" '{"email": "a@example.com", "password": "long enough"}'
token=$(cat body)
expect 401 /auth/login -d 'email=a@example.com&password=not+the+same'
expect 201 /notes "${json[@]}" '{"title": " a ", "due": "2030-01-02", "links": [{"url": "https://example.com/a"}], "extra": 1}'
expect 400 /notes "${json[@]}" '{"title": "", "links": [{"url": "b"}]}'
expect 200 '/notes?limit=1' -H 'Origin: http://localhost'
expect 200 /notes/1 -X PATCH "${json[@]}" '{"title": "b"}'
expect 404 /notes/2 -X PATCH "${json[@]}" '{"title": "b"}'
seq 500 > a.txt
expect 201 /notes/1/attachment -F file=@a.txt -F 'about[kind]=text'
expect 200 /notes/titles
expect 403 /notes -X DELETE
expect 204 /notes -X OPTIONS -H 'Origin: http://localhost' -H 'Access-Control-Request-Method: POST'
token=wrong expect 401 /notes
