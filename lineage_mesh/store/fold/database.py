"""The fold's file."""

import sqlite3
from pathlib import Path

from lineage_mesh.model.names import NamingRules
from lineage_mesh.store.derived import open_in_step
from lineage_mesh.store.journal import Journal
from lineage_mesh.store.sqlite import connect

# Raise this whenever the tables or the meaning of the fold change.
VERSION = 9

_SCHEMA = """
CREATE TABLE progress (recipe TEXT, position INTEGER, digest BLOB);
CREATE TABLE incarnations (name TEXT, position INTEGER);
CREATE TABLE applied (log_id BLOB PRIMARY KEY, region TEXT, sequence INTEGER) WITHOUT ROWID;
CREATE TABLE quarantine (position INTEGER PRIMARY KEY, region TEXT, subject TEXT);
CREATE TABLE contents (id INTEGER PRIMARY KEY, hash BLOB, region TEXT, resolved BLOB, body BLOB,
    UNIQUE (hash, region));

CREATE TABLE assets (id INTEGER PRIMARY KEY, region TEXT, namespace TEXT, name TEXT,
    flags INTEGER, kind INTEGER, spellings BLOB, column_spellings BLOB);
CREATE TABLE column_names (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE labels (id INTEGER PRIMARY KEY, label BLOB);
CREATE TABLE writers (id INTEGER PRIMARY KEY, region TEXT, namespace TEXT, name TEXT, source TEXT,
    seen INTEGER, patience INTEGER);

CREATE TABLE events (id INTEGER PRIMARY KEY, origin BLOB, writer INTEGER, run TEXT, body BLOB);
CREATE INDEX events_by_origin ON events (origin);
CREATE INDEX events_by_run ON events (writer, run);
CREATE TABLE stable_names (run BLOB, name TEXT, origin BLOB, PRIMARY KEY (run, name, origin)) WITHOUT ROWID;
CREATE TABLE generations (origin BLOB, region TEXT, source TEXT, generation INTEGER,
    PRIMARY KEY (origin, region, source)) WITHOUT ROWID;
CREATE TABLE runs (writer INTEGER, run TEXT, parent TEXT, outcome INTEGER, seen INTEGER, state BLOB,
    PRIMARY KEY (writer, run)) WITHOUT ROWID;
CREATE INDEX runs_by_parent ON runs (writer, parent, outcome) WHERE parent != '';
CREATE INDEX runs_by_time ON runs (writer, outcome, seen, parent);

CREATE TABLE sightings (asset INTEGER, role INTEGER, writer INTEGER, content INTEGER, at INTEGER, origin BLOB,
    PRIMARY KEY (asset, role, writer, content, at, origin)) WITHOUT ROWID;
CREATE TABLE schemas (asset INTEGER, role INTEGER, writer INTEGER, content INTEGER,
    PRIMARY KEY (asset, role, writer, content)) WITHOUT ROWID;
CREATE TABLE measures (asset INTEGER, name TEXT, at INTEGER, origin BLOB, writer INTEGER, body BLOB,
    PRIMARY KEY (asset, name, at, origin, writer)) WITHOUT ROWID;

CREATE TABLE symlinks (name INTEGER, location INTEGER, carrier INTEGER, first INTEGER, last INTEGER,
    PRIMARY KEY (name, location, carrier)) WITHOUT ROWID;
CREATE INDEX symlinks_by_carrier ON symlinks (carrier);
CREATE TABLE unlinks (carrier INTEGER PRIMARY KEY, at INTEGER);
CREATE TABLE catalog (region TEXT, body BLOB);
CREATE TABLE catalog_health (region TEXT, catalog TEXT, body BLOB, PRIMARY KEY (region, catalog));

CREATE TABLE bindings (id INTEGER PRIMARY KEY, hash BLOB, writer INTEGER, output INTEGER,
    traits INTEGER, inputs_hash INTEGER, sources_hash INTEGER, recipe BLOB, edges BLOB,
    UNIQUE (writer, hash));
CREATE TABLE rounds (asset INTEGER, writer INTEGER, lane INTEGER, at INTEGER, tie TEXT, parent TEXT,
    members BLOB, PRIMARY KEY (asset, writer, lane, at, tie)) WITHOUT ROWID;
CREATE INDEX rounds_by_parent ON rounds (asset, parent, writer) WHERE parent != '';
CREATE TABLE spans (asset INTEGER, writer INTEGER, lane INTEGER, slot INTEGER, binding INTEGER,
    first_at INTEGER, first_tie TEXT, valid_from INTEGER, first_run TEXT,
    last_at INTEGER, last_tie TEXT, last_seen INTEGER, last_run TEXT, standing INTEGER, parent INTEGER,
    valid_to INTEGER, cut_tie TEXT, dropped INTEGER,
    PRIMARY KEY (asset, writer, lane, last_at, last_tie, slot)) WITHOUT ROWID;
CREATE INDEX spans_by_cut ON spans (asset, valid_to) WHERE cut_tie IS NOT NULL;
CREATE TABLE endpoint_edges (binding INTEGER, source INTEGER, target INTEGER, label INTEGER);
CREATE TABLE marks (asset INTEGER, at INTEGER, tie TEXT, kind INTEGER, other INTEGER, writer INTEGER,
    PRIMARY KEY (asset, at, tie, kind, other, writer)) WITHOUT ROWID;
CREATE TABLE absences (asset INTEGER, until INTEGER, since INTEGER,
    PRIMARY KEY (asset, until, since)) WITHOUT ROWID;

CREATE TABLE traffic (id BLOB, region TEXT, PRIMARY KEY (id, region)) WITHOUT ROWID;
CREATE TABLE calls (id INTEGER PRIMARY KEY, times INTEGER, first INTEGER, last INTEGER);
CREATE TABLE samples (sample BLOB, is_outbound INTEGER, call INTEGER,
    PRIMARY KEY (sample, is_outbound, call)) WITHOUT ROWID;
CREATE TABLE joined_calls (outbound INTEGER, inbound INTEGER, PRIMARY KEY (outbound, inbound)) WITHOUT ROWID;
CREATE TABLE traced (id INTEGER PRIMARY KEY, writer INTEGER, sort TEXT,
    source INTEGER, source_column INTEGER, target INTEGER, target_column INTEGER,
    label INTEGER, binding INTEGER, times INTEGER, first INTEGER, last INTEGER,
    UNIQUE (writer, sort, source, source_column, target, target_column));
"""


def open_database(path: Path, journal: Journal, rules: NamingRules) -> sqlite3.Connection:
    recipe = f"{VERSION} {journal.edition} {rules!r}"
    return open_in_step(journal, path, recipe, _SCHEMA, _connect)


def _connect(path: Path) -> sqlite3.Connection:
    # A run touches a dozen scattered pages. Small pages keep that from delaying the journal's syncs.
    return connect(path, cache_mib=48, page_bytes=2048)
