"""The PostgreSQL store's format. Version N is what the first N migrations make; a released one never changes."""

MIGRATIONS = [
    """
    CREATE TABLE settings (name text PRIMARY KEY, value text NOT NULL);
    CREATE TABLE scopes (
        name text PRIMARY KEY, policy text, stamp bigint NOT NULL, removals bigint NOT NULL, latent bytea NOT NULL);
    CREATE TABLE sources (
        key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, scope text NOT NULL, name text NOT NULL,
        UNIQUE (scope, name));
    CREATE TABLE documents (
        key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, scope text NOT NULL, id text NOT NULL,
        stamp bigint NOT NULL, adopted bigint NOT NULL, source text, at text, learned_at text NOT NULL,
        title text NOT NULL, metadata text NOT NULL, format text, instruction text, episode text NOT NULL,
        UNIQUE (scope, id));
    CREATE INDEX ON documents (scope, adopted);
    CREATE INDEX ON documents (scope, adopted) WHERE format IS NOT NULL;
    CREATE INDEX ON documents (scope, source) WHERE source IS NOT NULL;
    CREATE TABLE labels (
        scope text NOT NULL, label text NOT NULL, document bigint NOT NULL, PRIMARY KEY (scope, label, document));
    CREATE INDEX ON labels (document);
    CREATE TABLE entries (
        key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, scope text NOT NULL, document bigint NOT NULL,
        start int NOT NULL, stop int NOT NULL, place int NOT NULL, turn int NOT NULL,
        text text NOT NULL, context text NOT NULL, speaker text NOT NULL, refusal text,
        terms text NOT NULL, length int NOT NULL, vector halfvec NOT NULL);
    ALTER TABLE entries ALTER vector SET STORAGE MAIN;
    CREATE INDEX ON entries (scope) INCLUDE (length);
    CREATE INDEX ON entries (document, place);
    CREATE TABLE postings (
        scope text NOT NULL, term text COLLATE "C" NOT NULL, entry bigint NOT NULL REFERENCES entries ON DELETE CASCADE,
        document bigint NOT NULL, count int NOT NULL, length int NOT NULL,
        PRIMARY KEY (scope, term, entry) INCLUDE (document, count, length));
    CREATE INDEX ON postings (entry);

    -- The planner's statistics are samples of a column, and would outlive the rows that they came from.
    ALTER TABLE scopes ALTER policy SET STATISTICS 0;
    ALTER TABLE sources ALTER name SET STATISTICS 0;
    ALTER TABLE labels ALTER label SET STATISTICS 0;
    ALTER TABLE postings ALTER term SET STATISTICS 0;
    ALTER TABLE documents ALTER id SET STATISTICS 0, ALTER source SET STATISTICS 0, ALTER title SET STATISTICS 0,
        ALTER metadata SET STATISTICS 0, ALTER format SET STATISTICS 0, ALTER instruction SET STATISTICS 0,
        ALTER episode SET STATISTICS 0;
    ALTER TABLE entries ALTER text SET STATISTICS 0, ALTER context SET STATISTICS 0, ALTER speaker SET STATISTICS 0,
        ALTER refusal SET STATISTICS 0, ALTER terms SET STATISTICS 0, ALTER vector SET STATISTICS 0;
    """
]
