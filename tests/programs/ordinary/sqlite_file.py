import sqlite3

for mode in ("delete", "wal", "truncate"):
    with sqlite3.connect(f"{mode}.db") as db:
        print(db.execute(f"pragma journal_mode={mode}").fetchone())
        db.execute("create table t(x)")
        db.executemany("insert into t values (?)", [(n,) for n in range(500)])
    other = sqlite3.connect(f"{mode}.db")
    print(other.execute("select sum(x) from t").fetchone())
    try:
        other.execute("vacuum")
    except sqlite3.OperationalError as error:  # Under Wine, with plain Python too.
        print(mode, error)
    other.close()
    db.close()
