-- kinds.rs describes the columns of the tables that are kinds.

-- It has one row. `uptime` is as it was at `tick`.
CREATE TABLE node (tick REAL NOT NULL, uptime REAL, acknowledgements INT NOT NULL, set_aside TEXT,
  awaits_acknowledgement INT NOT NULL, memory INT, cpus INT, cores INT, bmc_record TEXT, panic TEXT, test_result INT);
INSERT INTO node (tick, acknowledgements, awaits_acknowledgement) VALUES (0, 0, 0);

CREATE TABLE boot (number INTEGER PRIMARY KEY, boot_id TEXT NOT NULL, started TEXT, first_seen TEXT NOT NULL,
  last_seen TEXT NOT NULL);

CREATE TABLE episode (number INTEGER PRIMARY KEY, check_name TEXT NOT NULL, code TEXT NOT NULL, status TEXT NOT NULL,
  subject TEXT, observed TEXT, expected TEXT, advice TEXT, pci_address TEXT, port INT, card TEXT, serial_number TEXT,
  first_seen TEXT, last_seen TEXT, ended TEXT, ended_by TEXT, reason TEXT, has_failed INT, is_strike INT,
  lifetime TEXT, is_held INT, evidence INT, profiles TEXT, boot INT, first_tick REAL, last_tick REAL, news_tick REAL,
  end_tick REAL, revision INT);
-- Two rounds that see one problem at once open one episode.
CREATE UNIQUE INDEX open_episodes ON episode (check_name, code, coalesce(card, pci_address, serial_number, ''), coalesce(port, 0))
  WHERE ended IS NULL;
CREATE INDEX current_episodes ON episode (number) WHERE (ended IS NULL OR is_strike);

CREATE TABLE card (card TEXT NOT NULL, stay INT NOT NULL, ids TEXT, chip TEXT, is_needed INT, is_rail INT, is_nic INT, is_drive INT,
  boot INT, is_confirmed INT, first_seen TEXT, ended TEXT, ended_by TEXT, successor_serial_number TEXT,
  pci_address TEXT, model TEXT, slot TEXT, module_number INT, part_number TEXT, serial_number TEXT, unique_id TEXT,
  firmware_version TEXT, driver TEXT, driver_version TEXT, repairs TEXT, PRIMARY KEY (card, stay));

-- `snapshot` is a snapshot's file, with only the kinds that are compared. `span` is its writer's window, in seconds.
CREATE TABLE baseline (role TEXT NOT NULL, boot INT NOT NULL, tick REAL NOT NULL, span REAL NOT NULL,
  snapshot BLOB NOT NULL);

-- `place` is the port's PCI address and number, or with no address its name.
CREATE TABLE uplink (number INTEGER PRIMARY KEY, place TEXT NOT NULL, port TEXT NOT NULL, pci_address TEXT,
    port_number INT NOT NULL, switch_id TEXT NOT NULL, switch_name TEXT, switch_port TEXT NOT NULL,
    first_seen TEXT NOT NULL, ended TEXT);

-- Each test's latest run.
CREATE TABLE measurement (test TEXT NOT NULL, date TEXT, source TEXT, target TEXT, source_node TEXT, target_node TEXT,
    outcome TEXT, detail TEXT, bytes INT, rate REAL);

CREATE TABLE test_result (number INTEGER PRIMARY KEY AUTOINCREMENT, test TEXT NOT NULL, date TEXT, device TEXT NOT NULL,
    pci_address TEXT, port INT, status TEXT, code TEXT, observed TEXT, expected TEXT, advice TEXT, UNIQUE (test, device));
