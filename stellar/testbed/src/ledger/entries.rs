//! The entries of a ledger. As on the network, the lifetime of a contract's data or code is an entry of its own.

use std::collections::BTreeMap;
use std::rc::Rc;

use soroban_env_host::ledger_info::get_key_durability;
use soroban_env_host::storage::{EntryWithLiveUntil, SnapshotSource};
use soroban_env_host::HostError;
use stellar_xdr::{
    AccountEntry, AccountId, ContractDataDurability, LedgerEntry, LedgerEntryChange, LedgerEntryData, LedgerKey,
    LedgerKeyAccount, LedgerKeyTtl, SequenceNumber, Thresholds,
};

use crate::encoding::hash_of;
use crate::settings::BASE_RESERVE;

/// Cheap to clone: the map is copied when a clone is first changed, and the keys and entries never are.
#[derive(Clone, Default)]
pub struct Entries(Rc<BTreeMap<Rc<LedgerKey>, Rc<LedgerEntry>>>);

pub enum Lookup {
    Absent,
    /// With the last ledger in which it lives, unless it is a classic entry.
    Live(Rc<LedgerEntry>, Option<u32>),
    Archived(Rc<LedgerEntry>),
}

/// The entries as a simulation of the given ledger sees them.
pub struct Snapshot(pub Entries, pub u32);

pub fn is_persistent(key: &LedgerKey) -> bool {
    get_key_durability(key) == Some(ContractDataDurability::Persistent)
}

pub fn lifetime_key(key: &LedgerKey) -> LedgerKey {
    LedgerKeyTtl { key_hash: hash_of(key) }.into()
}

pub fn new_account(account_id: AccountId, balance: i64, sequence: i64) -> AccountEntry {
    let thresholds = Thresholds([1, 0, 0, 0]);

    AccountEntry { account_id, balance, seq_num: SequenceNumber(sequence), thresholds, ..AccountEntry::default() }
}

/// What an account holds beyond its reserve. It is negative if the reserve is not met.
pub fn spendable(account: &AccountEntry) -> i64 {
    account.balance - (2 + i64::from(account.num_sub_entries)) * i64::from(BASE_RESERVE)
}

impl Entries {
    /// Whatever its lifetime.
    pub fn get(&self, key: &LedgerKey) -> Option<&Rc<LedgerEntry>> {
        self.0.get(key)
    }

    pub fn account(&self, id: &AccountId) -> Option<AccountEntry> {
        match &self.get(&LedgerKeyAccount { account_id: id.clone() }.into())?.data {
            LedgerEntryData::Account(account) => Some(account.clone()),
            _ => None,
        }
    }

    pub fn look_up(&self, key: &LedgerKey, sequence: u32) -> Lookup {
        let Some(entry) = self.get(key).cloned() else { return Lookup::Absent };
        let Some(LedgerEntryData::Ttl(lifetime)) = self.get(&lifetime_key(key)).map(|entry| &entry.data) else {
            return Lookup::Live(entry, None);
        };

        if lifetime.live_until_ledger_seq >= sequence {
            Lookup::Live(entry, Some(lifetime.live_until_ledger_seq))
        } else if is_persistent(key) {
            Lookup::Archived(entry)
        } else {
            Lookup::Absent
        }
    }

    pub fn apply(&mut self, change: &LedgerEntryChange) {
        use LedgerEntryChange::{Created, Removed, Restored, State, Updated};

        match change {
            Created(entry) | Updated(entry) | Restored(entry) => {
                Rc::make_mut(&mut self.0).insert(Rc::new(entry.to_key()), Rc::new(entry.clone()));
            }
            Removed(key) => drop(Rc::make_mut(&mut self.0).remove(key)),
            State(_) => {}
        }
    }
}

impl SnapshotSource for Snapshot {
    fn get(&self, key: &Rc<LedgerKey>) -> Result<Option<EntryWithLiveUntil>, HostError> {
        Ok(match self.0.look_up(key, self.1) {
            Lookup::Absent => None,
            Lookup::Live(entry, live_until) => Some((entry, live_until)),
            Lookup::Archived(entry) => Some((entry, Some(0))),
        })
    }
}
