# packages: csvkit=2.2.0
# app: csvkit
cat > items.csv <<'C'
id,name,price,added,stocked,wait,maker
1,Anvil,"1,009.50",2020-01-02,yes,1:30:00,1
2,Crème whisk,2,2020-03-04,no,0:05:00,2
3,Tongs,,2020-05-06,yes,2:00:00,1
C
echo '[{"maker": 1, "title": "Acme"}, {"maker": 2, "title": "Initech"}]' > makers.json
python - <<'P'
import datetime, openpyxl
book = openpyxl.Workbook()
book.active.append(["name", "sold"])
book.active.append(["Anvil", datetime.datetime(2020, 1, 2, 3, 4)])
book.save("sales.xlsx")
P
in2csv makers.json > makers.csv
in2csv sales.xlsx > sales.csv
csvstat items.csv
csvjoin -c maker items.csv makers.csv > joined.csv
csvsort -r -c price joined.csv > sorted.csv
csvlook sorted.csv
csvjson -i 2 -k id items.csv
csvsql -i postgresql items.csv
csvsql --query 'select maker, sum(price) from items group by maker' items.csv
csvsql --db sqlite:///shop.db --insert --unique-constraint id items.csv
sql2csv --db sqlite:///shop.db --query 'select name from items' > names.csv
if sql2csv --db sqlite:///shop.db --query 'select absent from items'; then exit 1; fi
grep -q Anvil names.csv
