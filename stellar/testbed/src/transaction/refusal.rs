//! Why a transaction was kept out of the ledger.

use stellar_xdr::{DiagnosticEvent, ScErrorCode, TransactionResult, TransactionResultResult as Code};

use super::envelope::{result, Opened};
use crate::operations::diagnostic;

pub struct Refusal {
    pub code: Box<Code>,
    pub diagnostics: Vec<DiagnosticEvent>,
}

impl Refusal {
    /// One code covers every fault in what a Soroban transaction declares, so an event tells them apart.
    pub fn soroban_invalid(kind: ScErrorCode, cause: &str) -> Self {
        Self { code: Box::new(Code::TxSorobanInvalid), diagnostics: vec![diagnostic(kind, cause)] }
    }

    /// Nothing was charged. The fee in it is the one that the transaction would have needed.
    pub fn result(&self, opened: &Opened) -> TransactionResult {
        result(Code::clone(&self.code), opened.least_fee())
    }
}

impl From<Code> for Refusal {
    fn from(code: Code) -> Self {
        Self { code: Box::new(code), diagnostics: Vec::new() }
    }
}

pub fn require(condition: bool, otherwise: Code) -> Result<(), Refusal> {
    condition.then_some(()).ok_or_else(|| otherwise.into())
}
