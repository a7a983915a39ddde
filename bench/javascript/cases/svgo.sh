# app: svgo@3.2.0
cat > a.svg <<'SVG'
<?xml version="1.0"?>
<svg viewBox="0 0 10 10"><!-- c --><style>@media print { g > .a:not(.b), #c[d="e"] { fill: #ff0000; margin: 0px 0px } } .a:nth-child(2n+1), rect { stroke: rgb(0, 0, 255); background: url(x.png) }</style>
<g transform="translate(1 1) scale(2)"><rect class="a" width="5" height="5" style="opacity: 1.0"/><path d="M 0 0 L 5.000 5 L 5 0 Z"/></g></svg>
SVG
node "$APP/bin/svgo" --multipass --pretty a.svg -o b.svg > /dev/null
node "$APP/bin/svgo" --datauri base64 -i - -o - < a.svg > /dev/null
node "$APP/bin/svgo" --help > /dev/null
test -s b.svg
