//! The supported operations. Each is checked by its form alone before its transaction is accepted, and then applied.

mod classic;
mod context;
mod invoke;
mod issued;
mod lifetime;

use stellar_xdr::{
    AccountId, ChangeTrustAsset, ChangeTrustResult, CreateAccountResult, ExtendFootprintTtlResult, Hash,
    InvokeHostFunctionResult, Operation, OperationBody as Body, OperationResult, OperationResultTr as Inner,
    PaymentResult, RestoreFootprintResult, SorobanTransactionData,
};

pub use context::{archived_indexes, diagnostic, footprint_keys, Context, Effects};

pub fn is_soroban(body: &Body) -> bool {
    matches!(body, Body::InvokeHostFunction(_) | Body::ExtendFootprintTtl(_) | Body::RestoreFootprint(_))
}

pub fn succeeded(result: &OperationResult) -> bool {
    matches!(
        result,
        OperationResult::OpInner(
            Inner::CreateAccount(CreateAccountResult::Success)
                | Inner::ChangeTrust(ChangeTrustResult::Success)
                | Inner::Payment(PaymentResult::Success)
                | Inner::InvokeHostFunction(InvokeHostFunctionResult::Success(_))
                | Inner::ExtendFootprintTtl(ExtendFootprintTtlResult::Success)
                | Inner::RestoreFootprint(RestoreFootprintResult::Success)
        )
    )
}

pub fn check(operation: &Operation, source: &AccountId, data: Option<&SorobanTransactionData>) -> OperationResult {
    OperationResult::OpInner(match (&operation.body, data) {
        (Body::CreateAccount(body), _) => Inner::CreateAccount(classic::check_creation(body, source)),
        (Body::ChangeTrust(body), _) if !matches!(body.line, ChangeTrustAsset::PoolShare(_)) => {
            Inner::ChangeTrust(classic::check_trust(body, source))
        }
        (Body::Payment(body), _) => Inner::Payment(classic::check_payment(body)),
        (Body::InvokeHostFunction(_), _) => Inner::InvokeHostFunction(InvokeHostFunctionResult::Success(Hash([0; 32]))),
        (Body::ExtendFootprintTtl(body), Some(data)) => {
            Inner::ExtendFootprintTtl(lifetime::check_extension(body, data))
        }
        (Body::RestoreFootprint(_), Some(data)) => Inner::RestoreFootprint(lifetime::check_restoration(data)),
        _ => return OperationResult::OpNotSupported,
    })
}

/// An operation that fails may leave its context half changed.
pub fn apply(
    context: &mut Context,
    operation: &Operation,
    data: Option<&SorobanTransactionData>,
) -> anyhow::Result<OperationResult> {
    let Some(source) = context.draft.entries().account(&context.source) else {
        return Ok(OperationResult::OpNoAccount);
    };

    Ok(OperationResult::OpInner(match (&operation.body, data) {
        (Body::CreateAccount(body), _) => Inner::CreateAccount(classic::create_account(context, source, body)),
        (Body::ChangeTrust(body), _) => Inner::ChangeTrust(classic::change_trust(&mut context.draft, source, body)),
        (Body::Payment(body), _) => Inner::Payment(classic::pay(&mut context.draft, source, body)),
        (Body::InvokeHostFunction(body), Some(data)) => Inner::InvokeHostFunction(invoke::apply(context, body, data)?),
        (Body::ExtendFootprintTtl(body), Some(data)) => {
            Inner::ExtendFootprintTtl(lifetime::extend(context, body, data)?)
        }
        (Body::RestoreFootprint(_), Some(data)) => Inner::RestoreFootprint(lifetime::restore(context, data)?),
        _ => return Ok(OperationResult::OpNotSupported),
    }))
}
