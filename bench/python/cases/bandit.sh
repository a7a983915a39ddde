# packages: bandit=1.9.2
# app: bandit
git config --global user.name Shop
git config --global user.email shop@shop.example
git init -q shop
cd shop
printf 'import hashlib\nassert hashlib.md5(b"anvil")\n' > prices.py
git add . && git commit -qm One
printf 'import random\ndiscount = random.random()\npassword = "anvil"  # nosec\n' > basket.py
git add . && git commit -qm Two
bandit --help
bandit-config-generator --skip B101 --out ../bandit.yaml
for format in screen yaml html xml csv; do bandit -r . -c ../bandit.yaml --exit-zero -f $format -o ../report.$format; done
# More than fifty files bring up the progress bar.
mkdir ../many && touch ../many/part{1..51}.py && bandit -r ../many
if bandit-baseline -r . > ../baseline.txt; then exit 1; fi
grep -q B311 ../baseline.txt ../report.csv
