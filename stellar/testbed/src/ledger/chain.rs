//! The closed ledgers, and the entries that they add up to. A ledger holds one transaction or none.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};
use ed25519_dalek::SigningKey;
use sha2::{Digest, Sha256};
use soroban_env_host::LedgerInfo;
use stellar_xdr::{
    AccountId, Hash, LedgerEntry, LedgerEntryChange, LedgerEntryData, LedgerEntryExt, PublicKey, Uint256,
};

use super::entries::{new_account, Entries};
use super::journal::Journal;
use super::record::{Close, Record};
use crate::settings::{BASE_RESERVE, CLOSE_INTERVAL, NETWORK, PROTOCOL_VERSION, TOTAL_COINS};

pub struct Chain {
    pub passphrase: String,
    pub network_id: [u8; 32],
    pub entries: Entries,
    pub oldest: Close,
    pub latest: Close,
    /// Oldest first.
    pub records: Vec<Rc<Record>>,
    by_hash: HashMap<Hash, Rc<Record>>,
    journal: Option<Journal>,
    closed_at: Instant,
}

/// As on every Stellar network, all lumens begin in the account whose seed is the network's id.
pub fn root_key(network_id: [u8; 32]) -> SigningKey {
    SigningKey::from_bytes(&network_id)
}

pub fn root_account(network_id: [u8; 32]) -> AccountId {
    AccountId(PublicKey::PublicKeyTypeEd25519(Uint256(root_key(network_id).verifying_key().to_bytes())))
}

fn clock() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

impl Chain {
    pub fn open(passphrase: String, state: Option<&Path>) -> Result<Self> {
        let network_id = Sha256::digest(&passphrase).into();
        let open = |path| Journal::open(path, network_id).with_context(|| format!("cannot use {}", path.display()));
        let (journal, lines) = state.map(open).transpose()?.unzip();
        let lines = lines.unwrap_or_default();
        let genesis = lines.first().map_or(Close { sequence: 1, time: clock(), lead_seconds: 0 }, |line| line.0);
        let mut chain = Self {
            passphrase,
            network_id,
            entries: Entries::default(),
            oldest: genesis,
            latest: genesis,
            records: Vec::new(),
            by_hash: HashMap::new(),
            journal,
            closed_at: Instant::now(),
        };

        chain.entries.apply(&LedgerEntryChange::Created(LedgerEntry {
            last_modified_ledger_seq: genesis.sequence,
            data: LedgerEntryData::Account(new_account(root_account(network_id), TOTAL_COINS, 0)),
            ext: LedgerEntryExt::V0,
        }));
        if lines.is_empty() {
            chain.close(genesis, None)?;
        }
        for (ledger, record) in lines {
            chain.adopt(ledger, record.map(Rc::new));
        }
        Ok(chain)
    }

    /// By its own hash, or by that of the transaction whose fee it bumps.
    pub fn record(&self, hash: &Hash) -> Option<&Record> {
        self.by_hash.get(hash).map(Rc::as_ref)
    }

    pub fn until_next_close(&self) -> Duration {
        CLOSE_INTERVAL.saturating_sub(self.closed_at.elapsed())
    }

    /// The ledger that would close now.
    pub fn next(&self) -> Close {
        let Close { sequence, time, lead_seconds } = self.latest;

        Close { sequence: sequence + 1, time: time.max(clock() + lead_seconds), lead_seconds }
    }

    pub fn describe(&self, ledger: Close) -> LedgerInfo {
        let mut info = LedgerInfo {
            protocol_version: PROTOCOL_VERSION,
            sequence_number: ledger.sequence,
            timestamp: ledger.time,
            network_id: self.network_id,
            base_reserve: BASE_RESERVE,
            ..LedgerInfo::default()
        };

        NETWORK.fill_config_fields_in_ledger_info(&mut info);
        info
    }

    /// Closes an empty ledger that much further on.
    pub fn advance(&mut self, ledgers: u32, seconds: u64) -> Result<()> {
        let Close { time, lead_seconds, .. } = self.next();
        let sequence = self.latest.sequence + ledgers;

        self.close(Close { sequence, time: time + seconds, lead_seconds: lead_seconds + seconds }, None)
    }

    pub fn close(&mut self, ledger: Close, record: Option<Rc<Record>>) -> Result<()> {
        if let Some(journal) = &mut self.journal {
            journal.append(ledger, record.as_deref())?;
        }
        self.adopt(ledger, record);
        Ok(())
    }

    fn adopt(&mut self, ledger: Close, record: Option<Rc<Record>>) {
        self.latest = ledger;
        self.closed_at = Instant::now();

        let Some(record) = record else { return };

        for change in record.changes() {
            self.entries.apply(change);
        }
        for hash in [record.hash()].into_iter().chain(record.inner_hash()) {
            self.by_hash.insert(hash.clone(), record.clone());
        }
        self.records.push(record);
    }
}
