# app: json-server@0.17.4
echo '{"posts": [{"id": 1, "title": "a", "views": 3}], "comments": [{"id": 1, "body": "b", "postId": 1}], "profile": {"name": "c"}}' > db.json
echo '{"/api/*": "/$1", "/blog/:id": "/posts/:id"}' > routes.json
mkdir public && seq 2000 > public/long.txt
port=$((20000 + $$ % 20000))
node "$APP/lib/cli/bin.js" db.json --host 127.0.0.1 --port $port --routes routes.json --watch --delay 1 > server.log 2>&1 &
trap "kill -USR2 $!; wait" EXIT
ask() { curl -gs --noproxy '*' -o /dev/null "${@:2}" "http://127.0.0.1:$port$1"; }
for _ in $(seq 300); do ask /db && break; sleep 0.1; done
ask '/posts?title_like=a&_sort=views&_order=desc&_page=1&q=a&views_gte=1' --fail
ask '/posts/1?_embed=comments' -H 'Origin: http://localhost'
ask '/comments/1?_expand=post'
ask /blog/1
ask /api/posts -H 'Content-Type: application/json' -d '{"title": "new"}'
ask /posts/1/comments -d 'body=form&a[b]=1'
ask /posts/1 -X PATCH -H 'Content-Type: application/json; charset=utf-16' -d '{broken'
ask /profile -X PUT -H 'Content-Type: application/json' -d '{"name": "d"}'
ask /posts/2 -X POST -H 'X-HTTP-Method-Override: DELETE'
ask /long.txt --compressed
ask /long.txt -r 0-9
ask /missing -X OPTIONS
node "$APP/lib/cli/bin.js" --help > /dev/null
