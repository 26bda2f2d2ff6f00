//! Creates and funds an account, by an ordinary transaction from the root account.

use ed25519_dalek::Signer;
use serde_json::json;
use stellar_xdr::{
    AccountId, CreateAccountOp, DecoratedSignature, Memo, Operation, OperationBody, Preconditions, SequenceNumber,
    Signature, Transaction, TransactionEnvelope, TransactionExt, TransactionV1Envelope,
};

use crate::encoding::to_base64;
use crate::http::{self, Reply};
use crate::ledger::{root_account, root_key, Chain};
use crate::settings::BASE_FEE;
use crate::transaction::{self, hint_of};

const STARTING_BALANCE: i64 = 100_000_000_000;

fn problem(status: &'static str, detail: impl ToString) -> Reply {
    Reply { status, body: json!({ "title": status, "detail": detail.to_string() }) }
}

fn funding(chain: &Chain, destination: AccountId) -> anyhow::Result<TransactionEnvelope> {
    let (key, root) = (root_key(chain.network_id), root_account(chain.network_id));
    let sequence = chain.entries.account(&root).map_or(0, |account| account.seq_num.0);
    let body = OperationBody::CreateAccount(CreateAccountOp { destination, starting_balance: STARTING_BALANCE });
    let tx = Transaction {
        source_account: root.clone().into(),
        fee: BASE_FEE.try_into()?,
        seq_num: SequenceNumber(sequence.saturating_add(1)),
        cond: Preconditions::None,
        memo: Memo::None,
        operations: [Operation { source_account: None, body }].try_into()?,
        ext: TransactionExt::V0,
    };
    let signature = Signature(key.sign(&tx.hash(chain.network_id)?).to_vec().try_into()?);
    let signatures = [DecoratedSignature { hint: hint_of(&root), signature }].try_into()?;

    Ok(TransactionEnvelope::Tx(TransactionV1Envelope { tx, signatures }))
}

fn fund(chain: &mut Chain, destination: AccountId) -> anyhow::Result<Reply> {
    let envelope = funding(chain, destination)?;
    let record = transaction::submit(chain, envelope)?.ok().filter(|record| record.succeeded());
    let record = record.ok_or_else(|| anyhow::anyhow!("the root account cannot pay"))?;
    let body = json!({
        "successful": true,
        "hash": record.hash().to_string(),
        "ledger": record.ledger.sequence,
        "envelope_xdr": to_base64(&record.envelope),
        "result_xdr": to_base64(record.result()),
    });

    Ok(Reply { status: http::OK, body })
}

pub fn answer(chain: &mut Chain, query: &str) -> Reply {
    let Some(destination) = query.split('&').find_map(|pair| pair.strip_prefix("addr=")?.parse().ok()) else {
        return problem(http::BAD_REQUEST, "addr must be an account's address, which starts with G");
    };

    if chain.entries.account(&destination).is_some() {
        return problem(http::BAD_REQUEST, "createAccountAlreadyExist");
    }
    fund(chain, destination).unwrap_or_else(|error| problem(http::INTERNAL_ERROR, error))
}
