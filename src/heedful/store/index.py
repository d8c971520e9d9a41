"""Search for SQLite: each scope's vectors and postings in memory, checked against the file on every use."""

import functools
import threading
from array import array
from collections import OrderedDict, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import simsimd

from heedful.errors import StoreError
from heedful.store import filters, found
from heedful.store.entries import FoundSpan
from heedful.store.filters import Where
from heedful.store.search import Counts, Search, saturation
from heedful.store.tables import Connection

CACHED_ENTRIES = 800_000
"""Past this many in a process, the scopes used longest ago are dropped. Each takes about 1 kB."""
_SAMPLED = 32
_COLUMNS = {"key": "i8", "document": "i8", "length": "f4", "check": "i8", "alive": "?", "vector": "f2"}


class Index:
    """One scope. Rows are in the order of their keys; a removed one is masked until half are."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.stamp = self.removals = None
        self.size = 0
        self._columns = {name: np.empty(0, kind) for name, kind in _COLUMNS.items()}
        self._postings: dict[str, array[int]] = defaultdict(lambda: array("i"))
        self.totals = (0, 0.0)

    @property
    def rows(self) -> dict[str, np.ndarray]:
        return {name: column[: self.size] for name, column in self._columns.items()}

    def sync(self, db: Connection, scope: str) -> None:
        state = db.execute("SELECT stamp, removals FROM scopes WHERE name = ?", (scope,)).fetchone()
        if state is None:
            return self.clear()
        if state[0] == self.stamp:
            return None
        try:
            if self.size and state[1] != self.removals:
                keys = [key for (key,) in db.execute("SELECT key FROM entries WHERE scope = ?", (scope,))]
                self.rows["alive"] &= np.isin(self.rows["key"], keys)
            if self.size and not self._continues(db, scope):
                self.clear()
            self._extend(db, scope)
        except BaseException:
            self.clear()
            raise
        self.stamp, self.removals = state
        return None

    def _continues(self, db: Connection, scope: str) -> bool:
        """Whether the rows held are worth keeping, and the file is not an older copy put back."""
        rows = self.rows
        alive = np.flatnonzero(rows["alive"])
        if 2 * len(alive) <= self.size:
            return False
        key = int(rows["key"][alive[-1]])
        query = "SELECT COUNT(*) FROM entries WHERE scope = ? AND key BETWEEN ? AND ?"
        (after,) = db.execute(query, (scope, key, int(rows["key"][-1]))).fetchone()
        last = db.execute("SELECT vector FROM entries WHERE key = ?", (key,)).fetchone()
        return after == 1 and last is not None and hash(last[0]) == rows["check"][alive[-1]]

    def _extend(self, db: Connection, scope: str) -> None:
        newer = (scope, int(self.rows["key"][-1]) if self.size else 0)
        source = "FROM entries WHERE scope = ? AND key > ?"
        needed = self.size + db.execute(f"SELECT COUNT(*) {source}", newer).fetchone()[0]
        cursor = db.execute(f"SELECT key, document, length, terms, vector {source} ORDER BY key", newer)
        while batch := cursor.fetchmany(2048):
            keys, documents, lengths, terms, packed = zip(*batch, strict=True)
            try:
                vectors = np.frombuffer(b"".join(packed), "<f2").reshape(len(batch), -1)
            except (ValueError, TypeError) as error:
                raise StoreError("The store is damaged: its vectors can't be read.") from error
            if needed > len(self._columns["key"]):
                self._make_room(needed + needed // 8, vectors.shape[1])
            values = (keys, documents, lengths, list(map(hash, packed)), True, vectors)
            for column, value in zip(self._columns.values(), values, strict=True):
                column[self.size : self.size + len(batch)] = value
            for number, own in enumerate(terms, self.size):
                for term in own.split():
                    self._postings[term].append(number)
            self.size += len(batch)
        live = self.rows["length"][self.rows["alive"]]
        self.totals = (len(live), float(live.sum(dtype=np.float64)))

    def _make_room(self, capacity: int, width: int) -> None:
        for name, old in self.rows.items():
            self._columns[name] = np.empty((capacity, width) if name == "vector" else capacity, old.dtype)
            if self.size:
                self._columns[name][: self.size] = old

    def holding(self, term: str) -> tuple[np.ndarray, np.ndarray]:
        """The live rows that hold a term, and how often each does."""
        rows = np.array(self._postings.get(term, ()), dtype=np.int64)
        rows = rows[self._columns["alive"][rows]]
        firsts = np.flatnonzero(np.diff(rows, prepend=-1))
        return rows[firsts], np.diff(firsts, append=len(rows))

    def saturated(self, term: str, mean_length: float) -> tuple[np.ndarray, np.ndarray]:
        """The same rows, and each one's BM25 before the term's weight."""
        rows, counts = self.holding(term)
        return rows, saturation(counts, self._columns["length"][rows], mean_length).astype(np.float32)

    def cosines(self, vector: np.ndarray) -> np.ndarray:
        """Straight from the stored 16-bit floats, which numpy has no quick product for."""
        return np.asarray(
            simsimd.cdist(vector[None].astype("f2"), self.rows["vector"], "dot", out_dtype="float32")
        )[0]


_cache: OrderedDict[tuple[Path, str], Index] = OrderedDict()
_caching = threading.Lock()


def _cached(path: Path, scope: str) -> Index:
    with _caching:
        if (path, scope) not in _cache:
            held = sum(index.size + 50 for index in _cache.values())
            while held > CACHED_ENTRIES and len(_cache) > 1:
                held -= _cache.popitem(last=False)[1].size + 50
            _cache[path, scope] = Index()
        _cache.move_to_end((path, scope))
        return _cache[path, scope]


def _best(scored: Iterable[tuple[Index, np.ndarray, np.ndarray]], n: int) -> list[int]:
    """The keys of the best rows, given each index's scores and which of its rows may be chosen."""
    best: list[tuple[float, int]] = []
    for index, scores, allowed in scored:
        # At least n rows score as well as a sample's n-th best, so all that score worse can be dropped at once.
        sample = scores[::_SAMPLED][allowed[::_SAMPLED]]
        rows = np.flatnonzero(
            allowed & (scores >= np.partition(sample, -n)[-n]) if len(sample) > n else allowed
        )
        rows = rows[np.argsort(-scores[rows], kind="stable")[:n]]
        best += zip((-scores[rows]).tolist(), index.rows["key"][rows].tolist(), strict=True)
    return [key for _, key in sorted(best)[:n]]


class IndexSearch(Search):
    """Lives inside one transaction, whose lock also guards the indexes of that file."""

    def __init__(self, db: Connection, path: Path, scopes: Sequence[str], where: Where) -> None:
        self._db, self._where = db, where
        self._parts: list[tuple[Index, np.ndarray]] = []
        self._hits: dict[int, FoundSpan] = {}
        # Each hop asks again for the question's terms.
        self._holding, self._saturated = functools.cache(Index.holding), functools.cache(Index.saturated)
        for scope in scopes:
            index = _cached(path, scope)
            index.sync(db, scope)
            allowed = index.rows["alive"].copy()
            if wanted := filters.parse(where, scope):
                column, (query, parameters) = "document", wanted.documents(scope)
                if wanted.dated:
                    column, query = "key", f"SELECT key FROM entries WHERE scope = ? AND {wanted.sql}"
                allowed &= np.isin(index.rows[column], [key for (key,) in db.execute(query, parameters)])
            if index.size:
                self._parts.append((index, allowed))

    def counts(self, terms: Collection[str]) -> Counts:
        entries = sum(index.totals[0] for index, _ in self._parts)
        length = sum(index.totals[1] for index, _ in self._parts)
        holding = {
            term: sum(len(self._holding(index, term)[0]) for index, _ in self._parts) for term in terms
        }
        return Counts(entries, length / max(entries, 1), holding)

    def nearest(self, vector: np.ndarray, n: int) -> list[int]:
        return _best(((index, index.cosines(vector), allowed) for index, allowed in self._parts), n)

    def matching(self, weights: Mapping[str, float], mean_length: float, n: int) -> list[int]:
        scored = []
        for index, allowed in self._parts:
            scores = np.zeros(index.size, np.float32)
            for term, weight in weights.items():
                rows, saturated = self._saturated(index, term, mean_length)
                scores[rows] += weight * saturated
            scored.append((index, scores, allowed & (scores > 0)))
        return _best(scored, n)

    def hits(self, keys: Sequence[int], reach: int = 0) -> list[FoundSpan]:
        if reach:
            near = found.hits(self._db, keys, reach, self._where)
            self._hits |= {hit.key: hit for hit in near}
            return near
        unread = [key for key in keys if key not in self._hits]
        self._hits |= {hit.key: hit for hit in found.hits(self._db, unread, 0)}
        return [self._hits[key] for key in sorted(keys)]

    def block_hits(self, hit: FoundSpan, before: int, after: int) -> list[FoundSpan]:
        return found.block_hits(self._db, hit, before, after, self._where)
