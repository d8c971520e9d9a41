"""Search for SQLite: each scope's vectors and postings in memory, checked against the file on every use."""

import functools
import threading
from array import array
from collections import OrderedDict, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from heedful.errors import StoreError
from heedful.store import filters, found
from heedful.store.entries import FoundSpan
from heedful.store.filters import Where
from heedful.store.search import Counts, Search, saturation
from heedful.store.tables import Connection

CACHED_ENTRIES = 400_000
"""Past this many in a process, the scopes used longest ago are dropped. Each takes about 2 kB."""
_ROW = np.dtype([("key", "i8"), ("document", "i8"), ("length", "f4"), ("check", "i8"), ("alive", "?")])


class Index:
    """One scope. Rows are in the order of their keys; a removed one is masked until half are."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.stamp = self.removals = None
        self.size = 0
        self._rows = np.empty(0, _ROW)
        self._vectors = np.empty((0, 0), np.float32)
        self._postings: dict[str, array[int]] = defaultdict(lambda: array("i"))
        self.totals = (0, 0.0)

    @property
    def rows(self) -> np.ndarray:
        return self._rows[: self.size]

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
        alive = self.rows[self.rows["alive"]]
        if 2 * len(alive) <= self.size:
            return False
        query = "SELECT COUNT(*) FROM entries WHERE scope = ? AND key BETWEEN ? AND ?"
        (after,) = db.execute(query, (scope, int(alive[-1]["key"]), int(self.rows[-1]["key"]))).fetchone()
        last = db.execute("SELECT vector FROM entries WHERE key = ?", (int(alive[-1]["key"]),)).fetchone()
        return after == 1 and last is not None and hash(last[0]) == alive[-1]["check"]

    def _extend(self, db: Connection, scope: str) -> None:
        newer = (scope, int(self.rows[-1]["key"]) if self.size else 0)
        source = "FROM entries WHERE scope = ? AND key > ?"
        needed = self.size + db.execute(f"SELECT COUNT(*) {source}", newer).fetchone()[0]
        cursor = db.execute(f"SELECT key, document, length, terms, vector {source} ORDER BY key", newer)
        while batch := cursor.fetchmany(2048):
            try:
                vectors = np.frombuffer(b"".join(row[4] for row in batch), "<f2").reshape(len(batch), -1)
            except (ValueError, TypeError) as error:
                raise StoreError("The store is damaged: its vectors can't be read.") from error
            if needed > len(self._rows):
                self._make_room(needed + needed // 8, vectors.shape[1])
            place = slice(self.size, self.size + len(batch))
            self._vectors[place] = vectors
            self._rows[place] = [(*row[:3], hash(row[4]), True) for row in batch]
            for number, row in enumerate(batch, self.size):
                for term in row[3].split():
                    self._postings[term].append(number)
            self.size += len(batch)
        lengths = self.rows["length"][self.rows["alive"]]
        self.totals = (len(lengths), float(lengths.sum(dtype=np.float64)))

    def _make_room(self, capacity: int, width: int) -> None:
        rows, vectors = np.empty(capacity, _ROW), np.empty((capacity, width), np.float32)
        if self.size:
            rows[: self.size], vectors[: self.size] = self.rows, self._vectors[: self.size]
        self._rows, self._vectors = rows, vectors

    def holding(self, term: str) -> tuple[np.ndarray, np.ndarray]:
        """The live rows that hold a term, and how often each does."""
        rows = np.array(self._postings.get(term, ()), dtype=np.int64)
        rows = rows[self._rows["alive"][rows]]
        firsts = np.flatnonzero(np.diff(rows, prepend=-1))
        return rows[firsts], np.diff(firsts, append=len(rows))

    def cosines(self, vector: np.ndarray) -> np.ndarray:
        return self._vectors[: self.size] @ vector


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


def _best(scored: Iterable[tuple[np.ndarray, np.ndarray]], n: int) -> list[int]:
    pairs = list(scored)
    if not pairs:
        return []
    keys, scores = (np.concatenate(column) for column in zip(*pairs, strict=True))
    if len(keys) > n:
        good = scores >= np.partition(scores, -n)[-n]
        keys, scores = keys[good], scores[good]
    return keys[np.lexsort((keys, -scores))[:n]].tolist()


class IndexSearch(Search):
    """Lives inside one transaction, whose lock also guards the indexes of that file."""

    def __init__(self, db: Connection, path: Path, scopes: Sequence[str], where: Where) -> None:
        self._db = db
        self._parts: list[tuple[Index, np.ndarray]] = []
        self._hits: dict[int, FoundSpan] = {}
        self._holding = functools.cache(Index.holding)  # Each hop asks again for the question's terms.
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
        return _best(((index.rows["key"][ok], index.cosines(vector)[ok]) for index, ok in self._parts), n)

    def matching(self, weights: Mapping[str, float], mean_length: float, n: int) -> list[int]:
        scored = []
        for index, allowed in self._parts:
            scores = np.zeros(index.size)
            for term, weight in weights.items():
                rows, counts = self._holding(index, term)
                scores[rows] += weight * saturation(counts, index.rows["length"][rows], mean_length)
            rows = np.flatnonzero(allowed & (scores > 0))
            scored.append((index.rows["key"][rows], scores[rows]))
        return _best(scored, n)

    def hits(self, keys: Sequence[int], reach: int = 0) -> list[FoundSpan]:
        if reach:
            near = found.hits(self._db, keys, reach)
            self._hits |= {hit.key: hit for hit in near}
            return near
        unread = [key for key in keys if key not in self._hits]
        self._hits |= {hit.key: hit for hit in found.hits(self._db, unread, 0)}
        return [self._hits[key] for key in sorted(keys)]

    def block_hits(self, hit: FoundSpan, before: int, after: int) -> list[FoundSpan]:
        return found.block_hits(self._db, hit, before, after)
