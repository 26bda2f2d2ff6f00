//! The next ledger while a transaction works on it. Every change is noted in the form that the transaction's meta has,
//! and only those notes reach the chain. To undo a step, go back to a clone.

use stellar_xdr::{
    LedgerEntry, LedgerEntryChange, LedgerEntryChanges, LedgerEntryData, LedgerEntryExt, LedgerKey, TtlEntry,
};

use super::entries::{lifetime_key, Entries, Lookup};
use crate::encoding::{array, hash_of};

#[derive(Clone)]
pub struct Draft {
    entries: Entries,
    sequence: u32,
    changes: Vec<LedgerEntryChange>,
}

fn lifetime(key: &LedgerKey, live_until: u32) -> LedgerEntryData {
    LedgerEntryData::Ttl(TtlEntry { key_hash: hash_of(key), live_until_ledger_seq: live_until })
}

impl Draft {
    pub fn new(entries: Entries, sequence: u32) -> Self {
        Self { entries, sequence, changes: Vec::new() }
    }

    pub fn entries(&self) -> &Entries {
        &self.entries
    }

    pub fn look_up(&self, key: &LedgerKey) -> Lookup {
        self.entries.look_up(key, self.sequence)
    }

    pub fn put(&mut self, data: LedgerEntryData) {
        let entry = self.stamped(data);

        if self.note_state(&entry.to_key()) {
            self.note(LedgerEntryChange::Updated(entry));
        } else {
            self.note(LedgerEntryChange::Created(entry));
        }
    }

    pub fn set_lifetime(&mut self, key: &LedgerKey, live_until: u32) {
        self.put(lifetime(key, live_until));
    }

    pub fn restore(&mut self, entry: &LedgerEntry, live_until: u32) {
        for data in [entry.data.clone(), lifetime(&entry.to_key(), live_until)] {
            self.note(LedgerEntryChange::Restored(self.stamped(data)));
        }
    }

    /// Removes the entry and its lifetime, if they are there.
    pub fn remove(&mut self, key: &LedgerKey) {
        for key in [key.clone(), lifetime_key(key)] {
            if self.note_state(&key) {
                self.note(LedgerEntryChange::Removed(key));
            }
        }
    }

    /// The changes since the last call.
    pub fn take_changes(&mut self) -> LedgerEntryChanges {
        LedgerEntryChanges(array(std::mem::take(&mut self.changes)))
    }

    fn stamped(&self, data: LedgerEntryData) -> LedgerEntry {
        LedgerEntry { last_modified_ledger_seq: self.sequence, data, ext: LedgerEntryExt::V0 }
    }

    fn note_state(&mut self, key: &LedgerKey) -> bool {
        let Some(entry) = self.entries.get(key) else { return false };

        self.changes.push(LedgerEntryChange::State(LedgerEntry::clone(entry)));
        true
    }

    fn note(&mut self, change: LedgerEntryChange) {
        self.entries.apply(&change);
        self.changes.push(change);
    }
}
