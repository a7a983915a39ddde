# packages: datasette=0.65.2
# app: datasette
python - <<'P'
import sqlite3
db = sqlite3.connect("shop.db")
db.executescript("""
create table makers (id integer primary key, name text);
create table items (id integer primary key, name text, price real, tags text, added text,
                    photo blob, maker integer references makers(id));
insert into makers values (1, 'Acme'), (2, 'Crème & Co');
insert into items values (1, 'Anvil', 9.5, '["iron"]', '2020-01-02', x'00ff', 1),
                         (2, 'Whisk', 2.0, '["iron", "kitchen"]', '2020-03-04', null, 2);
create virtual table items_fts using fts5(name, content="items");
insert into items_fts(items_fts) values ('rebuild');
create view cheap as select * from items where price < 5;
""")
P
cat > metadata.yaml <<'Y'
title: Shop
databases:
  shop:
    tables:
      items: {units: {price: kg}, facets: [maker]}
    queries:
      add_maker: {sql: "insert into makers (name) values (:name)", write: true}
Y
datasette --help
datasette plugins --all
datasette inspect shop.db
datasette shop.db --get /shop/items.json
port=$(python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
url=http://127.0.0.1:$port
# A background process ignores SIGINT unless it is reset.
env --default-signal=INT datasette serve shop.db -h 127.0.0.1 -p "$port" -m metadata.yaml --root --cors > server.log 2>&1 &
server=$!
trap 'kill $server 2>/dev/null || true' EXIT
curl -fsS -o /dev/null --retry 90 --retry-delay 1 --retry-connrefused "$url/"
get() { curl -sS -L -b jar -c jar -o page -w '%{http_code}' "$url$1" "${@:2}"; }
for page in /shop /shop/items /shop/items/1 /shop/cheap '/shop/items?_search=anvil&_sort_desc=price' \
  '/shop/items?_facet_array=tags&_facet_date=added&price__gt=1g' '/shop/items.csv?_stream=on&_labels=on' \
  '/shop/items.json?_shape=array' '/shop/items/1.blob?_blob_column=photo' '/shop?sql=select+1' \
  /shop.json /-/versions /-/settings.json /-/patterns /-/static/app.css /-/messages /shop/add_maker; do
  test "$(get "$page")" = 200
done
token=$(awk '$6 == "ds_csrftoken" {print $7}' jar)
test "$(get /shop/add_maker -d name=Initech -d "csrftoken=$token")" = 200
test "$(get /shop/add_maker -d name=Initech)" = 403
test "$(get /shop/absent)" = 404
test "$(get '/shop?sql=select+nonsense')" = 400
kill -INT $server
wait $server
