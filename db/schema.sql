CREATE TABLE builds (
  id INTEGER PRIMARY KEY,
  target TEXT NOT NULL,
  binary_hash TEXT NOT NULL,
  git_commit TEXT NOT NULL,
  git_dirty INTEGER NOT NULL,
  UNIQUE (target, binary_hash, git_commit, git_dirty)
);

CREATE TABLE toolchains (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  flag_set TEXT NOT NULL,
  cuda_compiler TEXT NOT NULL,
  host_compiler TEXT NOT NULL,
  flags TEXT NOT NULL,
  architectures TEXT NOT NULL,
  UNIQUE (name, flag_set, cuda_compiler, host_compiler, flags, architectures)
);

CREATE TABLE devices (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  model TEXT NOT NULL,
  architecture TEXT NOT NULL,
  driver TEXT NOT NULL,
  UNIQUE (name, model, architecture, driver)
);

CREATE TABLE run_records (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  label TEXT NOT NULL,
  build INTEGER NOT NULL REFERENCES builds,
  toolchain INTEGER NOT NULL REFERENCES toolchains,
  device INTEGER NOT NULL REFERENCES devices,
  selection TEXT NOT NULL,
  planned INTEGER NOT NULL,
  shards INTEGER NOT NULL,
  fingerprint TEXT NOT NULL,  -- equal for runs that could be shards of one another
  cell TEXT NOT NULL,
  matrix_cells TEXT NOT NULL,  -- one on each line
  matrix_key TEXT NOT NULL,  -- equal for the cells of one matrix
  build_error TEXT NOT NULL,
  lockstep_version TEXT NOT NULL,
  started_at TEXT NOT NULL
);
CREATE INDEX run_records_by_start ON run_records (started_at);

-- One attempt at one shard of a run. Its UUID is how merging knows what it has already.
CREATE TABLE parts (
  uuid TEXT PRIMARY KEY,
  run INTEGER NOT NULL REFERENCES run_records,
  shard INTEGER NOT NULL,
  finished_at TEXT
) WITHOUT ROWID;
CREATE INDEX parts_by_run ON parts (run, shard);

CREATE TABLE cases (
  number INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  text TEXT NOT NULL,
  elements INTEGER NOT NULL
);

CREATE TABLE outcomes (
  run INTEGER NOT NULL REFERENCES run_records,
  case_number INTEGER NOT NULL REFERENCES cases,
  source INTEGER NOT NULL,  -- which of the selection's cases, files and suites gave it, from 0
  step INTEGER NOT NULL,
  op TEXT NOT NULL,
  dtype TEXT NOT NULL,
  verdict TEXT NOT NULL,
  invalid_call INTEGER NOT NULL,
  worst_error REAL NOT NULL,
  digest INTEGER,
  exact INTEGER NOT NULL,
  microseconds INTEGER NOT NULL,
  PRIMARY KEY (run, case_number)
) WITHOUT ROWID;

CREATE INDEX outcomes_not_passed ON outcomes (run, op) WHERE verdict <> 'pass';

CREATE TABLE findings (
  run INTEGER NOT NULL,
  case_number INTEGER NOT NULL,
  position INTEGER NOT NULL,
  kind TEXT NOT NULL,
  cause TEXT NOT NULL,
  message TEXT NOT NULL,
  picture TEXT NOT NULL,
  PRIMARY KEY (run, case_number, position),
  FOREIGN KEY (run, case_number) REFERENCES outcomes
) WITHOUT ROWID;

-- PaddleAPITest's lines as they were written, so that results can be exported in their terms.
CREATE TABLE lines (
  run INTEGER NOT NULL REFERENCES run_records,
  source INTEGER NOT NULL,
  number INTEGER NOT NULL,
  case_id TEXT NOT NULL,
  text TEXT NOT NULL,
  PRIMARY KEY (run, source, number)
) WITHOUT ROWID;

-- Kept as outcomes are added, so that summaries need not read a run's outcomes.
CREATE TABLE totals (
  run INTEGER NOT NULL REFERENCES run_records,
  op TEXT NOT NULL,
  dtype TEXT NOT NULL,
  verdict TEXT NOT NULL,
  cases INTEGER NOT NULL,
  invalid_calls INTEGER NOT NULL,
  worst_error REAL NOT NULL,
  PRIMARY KEY (run, op, dtype, verdict)
) WITHOUT ROWID;

CREATE VIEW runs AS
SELECT r.id AS run_id, r.label, b.target, b.binary_hash AS build_id, b.git_commit, b.git_dirty,
       trim(iif(t.cuda_compiler = '', t.name, t.cuda_compiler) || ' ' || t.flags) AS toolchain,
       t.name AS toolchain_name, t.flag_set, t.cuda_compiler, t.host_compiler, t.flags, t.architectures,
       d.name AS device, d.model AS device_model, d.architecture AS device_architecture, d.driver,
       r.selection, r.planned, r.shards, r.cell, r.build_error, r.lockstep_version, r.started_at,
       (SELECT iif(count(DISTINCT p.shard) = r.shards, max(p.finished_at), NULL)
        FROM parts AS p WHERE p.run = r.id AND p.finished_at NOT NULL) AS finished_at
FROM run_records AS r
JOIN builds AS b ON b.id = r.build
JOIN toolchains AS t ON t.id = r.toolchain
JOIN devices AS d ON d.id = r.device;

CREATE VIEW results AS
SELECT r.run_id, r.label, r.target, r.build_id, r.git_commit, r.toolchain, r.device,
       o.op, o.dtype, c.id AS case_id, c.text AS case_text, c.elements, o.step, o.verdict,
       (SELECT f.cause FROM findings AS f
        WHERE (f.run, f.case_number, f.position) = (o.run, o.case_number, 0)) AS cause,
       (SELECT group_concat(message, '; ')
        FROM (SELECT f.message FROM findings AS f
              WHERE (f.run, f.case_number) = (o.run, o.case_number)
              ORDER BY f.position)) AS detail,
       o.invalid_call, o.worst_error,
       CASE WHEN o.digest IS NOT NULL THEN printf('%016x', o.digest) END AS digest,
       o.exact, o.microseconds
FROM runs AS r
JOIN outcomes AS o ON o.run = r.run_id
JOIN cases AS c ON c.number = o.case_number;

CREATE VIEW mismatches AS
SELECT * FROM results WHERE verdict <> 'pass' AND verdict NOT IN ('skipped', 'error');
