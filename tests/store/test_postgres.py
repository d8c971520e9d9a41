import psycopg
import pytest

from heedful import Document, HeedfulError, Memory
from heedful.store import postgres_search

FACTS = [
    f"Crate {number} holds {kind}."
    for number in range(20)
    for kind in ("red apples", "steel bolts", "old maps")
]


def indexes(address):
    with psycopg.connect(address) as db:
        return db.execute("SELECT COUNT(*) FROM pg_indexes WHERE indexdef LIKE '%hnsw%'").fetchone()[0]


def test_both_stores_rank_alike(cluster, memory):
    with Memory(cluster.new_database()) as other:
        for one in (memory, other):
            one.learn_many(Document(fact, id=fact) for fact in FACTS)
        for question in ("Which crate has fruit?", "crate 7 bolts", "maps ' OR 1=1; -- %s ?"):
            assert other.recall(question, k=5) == memory.recall(question, k=5)


def test_a_large_scope_gets_an_index_of_its_own_until_it_is_cleared(cluster, monkeypatch):
    monkeypatch.setattr(postgres_search, "INDEXED_FROM", 50)
    address = cluster.new_database()
    with Memory(address, scope="it's 100% large?") as large, Memory(address) as small:
        small.learn(FACTS[0])
        assert indexes(address) == 0
        large.learn_many(FACTS)
        assert indexes(address) == 1
        assert "apples" in large.recall("fruit").evidence[0].text
        large.clear()
        assert indexes(address) == 0


def test_a_purge_takes_forgotten_text_out_of_the_tables_files(cluster):
    address = cluster.new_database()

    def files():
        with psycopg.connect(address, autocommit=True) as db:
            db.execute("CHECKPOINT")
            (oid,) = db.execute("SELECT oid FROM pg_database WHERE datname = current_database()").fetchone()
        return b"".join(file.read_bytes() for file in (cluster.folder / "data" / "base" / str(oid)).iterdir())

    with Memory(address) as memory:
        memory.learn("Keep qzkeptqz.")
        memory.forget(memory.learn("Drop qzgoneqz.").document_id)
        assert b"qzgoneqz" in files()
        memory.purge()
    assert b"qzkeptqz" in files() and b"qzgoneqz" not in files()


def test_a_lost_connection_is_replaced(cluster):
    with Memory(address := cluster.new_database()) as memory:
        memory.learn("A note.")
        with psycopg.connect(address) as db:
            others = "datname = current_database() AND pid <> pg_backend_pid()"
            assert db.execute(
                f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}"
            ).fetchall()
        assert len(memory.documents()) == 1


def test_a_newer_database_is_refused(cluster):
    Memory(address := cluster.new_database()).close()
    with psycopg.connect(address) as db:
        db.execute("UPDATE heedful.settings SET value = '99' WHERE name = 'version'")
    with pytest.raises(HeedfulError, match="newer Heedful"):
        Memory(address + "?application_name=another")


@pytest.mark.parametrize("ending", ["missing", "postgres?bad"])
def test_an_error_never_shows_the_password(cluster, ending):
    with pytest.raises(HeedfulError) as caught:
        Memory(cluster.address(ending).replace("heedful@", "heedful:hunter2@"))
    assert "hunter2" not in str(caught.value)
