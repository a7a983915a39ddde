# app: a Next.js server
rm -rf "$APP/.next/cache/images" # an earlier run's image would keep sharp from running
port=$((20000 + $$ % 20000))
JWT_SECRET=only-for-port-$port node "$APP/node_modules/next/dist/bin/next" start "$APP" --hostname 127.0.0.1 --port $port >&2 &
trap "kill -USR2 $!; wait" EXIT
ask() { curl -gs --noproxy '*' -o body -w '%{http_code}' "${@:2}" "http://127.0.0.1:$port$1"; }
expect() { test "$(ask "${@:2}")" = "$1" || { echo "$2 did not answer $1: $(cat body)" >&2; exit 1; }; }
for _ in $(seq 600); do ask / > /dev/null && break; sleep 0.1; done
json=(-H 'Content-Type: application/json' -d)
expect 200 / --compressed
expect 200 /notes/first -G --data-urlencode $'text=*a* [b](/c) `d`\n\n- e &amp; f\n\n<p style="color: red">g</p><script>h</script>'
expect 200 /n/second -H 'RSC: 1'
expect 200 /api/events "${json[@]}" '{"name": "a", "password": "b"}'
expect 400 /api/login "${json[@]}" '{"email": "a"}'
expect 200 /api/login -d 'email=a@example.com'
token=$(cat body)
expect 307 /account
expect 200 /account -b "token=$token" -G --data-urlencode 'settings={theme: dark, sizes: [1, 2.5], since: 2020-01-02}'
expect 200 /logo.png
expect 200 '/_next/image?url=/logo.png&w=16&q=75' -H 'Accept: image/webp'
expect 404 /missing
