from contextlib import ExitStack

import psycopg
import pytest

from heedful import Document, HeedfulError, Memory
from heedful.models.encoder import DEFAULT_ENCODER, open_encoder
from heedful.store import postgres_index, postgres_pool, postgres_search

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


def execute(address, *statements):
    with psycopg.connect(address, autocommit=True) as db:
        return [db.execute(statement) for statement in statements][-1]


@pytest.fixture
def indexed(cluster, monkeypatch):
    """A scope whose index has few candidates, and in which no other plan is cheaper than that index."""
    monkeypatch.setattr(postgres_search, "INDEXED_FROM", 20)
    monkeypatch.setattr(postgres_search, "CANDIDATES", 20)
    address = cluster.new_database() + "?options=-cenable_sort%3Doff"
    with Memory(address) as memory:
        memory.learn_many(Document(fact, metadata={"apples": "apples" in fact}) for fact in FACTS)
        yield address, memory


def test_forgotten_rows_do_not_use_up_the_indexs_candidates(indexed):
    memory = indexed[1]
    memory.forget(where={"apples": True})
    vector = open_encoder(DEFAULT_ENCODER).encode([FACTS[0]])[0]
    with memory._store.search(["default"], None) as search:
        assert search.by_index("default", vector) is None
        assert search.nearest(vector, 5) == search.nearest(vector, 5, exact=True) != []


def test_the_planner_keeps_no_sample_of_a_text_or_a_vector(indexed):
    execute(indexed[0], "ANALYZE")
    samples = execute(
        indexed[0], "SELECT tablename, pg_stats::text FROM pg_stats WHERE schemaname = 'heedful'"
    ).fetchall()
    assert indexes(indexed[0]) == 1 and samples
    assert not [table for table, row in samples if table.startswith("vectors_") or "crate" in row.lower()]


def test_a_failed_build_leaves_no_index_and_is_not_tried_on_every_write(cluster, monkeypatch, caplog):
    monkeypatch.setattr(postgres_search, "INDEXED_FROM", 2)
    monkeypatch.setattr(
        postgres_index, "_CREATE", postgres_index._CREATE.replace("halfvec({})", "halfvec(1{})")
    )
    with Memory(address := cluster.new_database()) as memory:
        for fact in FACTS[:4]:
            memory.learn(fact)
        assert indexes(address) == 0 and caplog.text.count("could not be built") == 1
        assert "apples" in memory.recall("fruit").evidence[0].text


def test_a_purge_that_passes_over_a_table_is_an_error(cluster):
    Memory(address := cluster.new_database()).close()
    execute(
        address,
        "CREATE ROLE clerk LOGIN",
        "GRANT USAGE ON SCHEMA heedful TO clerk",
        "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA heedful TO clerk",
    )
    with Memory(address.replace("heedful@", "clerk@")) as memory:
        memory.forget(memory.learn("A note.").document_id)
        with pytest.raises(HeedfulError, match="did not rewrite .*blocks"):
            memory.purge()


def test_a_read_only_connection_reads_and_is_told_why_it_cant_write(cluster):
    read_only = "?options=-cdefault_transaction_read_only%3Don"
    with pytest.raises(HeedfulError, match="read-only"):
        Memory((address := cluster.new_database()) + read_only)
    with Memory(address) as memory, Memory(address + read_only) as reader:
        memory.learn("The gate code is 4471.")
        assert reader.recall("gate code").evidence
        with pytest.raises(HeedfulError, match="read-only"):
            reader.learn("A note.")


def test_after_a_restart_a_request_waits_for_no_dead_connection(cluster):
    with Memory(address := cluster.new_database()) as memory:
        with ExitStack() as held:
            for _ in range(postgres_pool.CONNECTIONS):
                held.enter_context(postgres_pool.borrow(address))
        postgres_pool.pool(address).timeout = 0.5  # Less than the pause after a dead connection.
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        execute(address, f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
        assert memory.documents() == []
