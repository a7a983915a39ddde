# packages: alembic=1.18.4
# app: alembic
alembic init migrations
sed -i 's|^sqlalchemy.url = .*|sqlalchemy.url = sqlite:///shop.db|' alembic.ini
alembic revision -m 'Add tables' --rev-id one
sed -i '0,/^    pass/s//    op.create_table("makers", sa.Column("id", sa.Integer, primary_key=True), sa.Column("name", sa.String(40), unique=True))\
    items = op.create_table("items", sa.Column("id", sa.Integer, primary_key=True), sa.Column("maker", sa.Integer, sa.ForeignKey("makers.id")), sa.Column("price", sa.Numeric(8, 2), server_default="0"))\
    op.create_index("by_maker", "items", ["maker"])\
    op.bulk_insert(items, [{"id": 1, "price": 9}])/' migrations/versions/one_*.py
alembic upgrade head --sql
alembic revision -m 'Rename price' --rev-id two
sed -i '0,/^    pass/s//    with op.batch_alter_table("items") as batch:\
        batch.alter_column("price", new_column_name="cost", nullable=False)\
        batch.add_column(sa.Column("added", sa.DateTime))/' migrations/versions/two_*.py
alembic upgrade head
alembic history --verbose --indicate-current
sed -i 's/^target_metadata = None/from sqlalchemy import MetaData\ntarget_metadata = MetaData()/' migrations/env.py
alembic revision --autogenerate -m 'Drop everything' --rev-id three
alembic upgrade head
alembic downgrade -1
alembic current > current.txt
if alembic upgrade absent; then exit 1; fi
grep -q two current.txt
