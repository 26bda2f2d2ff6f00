//! One party's part in one run of CGGMP24. `tallyrod` starts it afresh for each, and sees to transport, storage and
//! policy. It opens no file or socket, so whatever a run has drawn at random ends with the process.

mod post;
mod wire;

use std::process::ExitCode;

use cggmp24::backend::Integer;
use cggmp24::round_based::MessageDestination;
use cggmp24::supported_curves::Secp256k1;
use cggmp24::{DataToSign, ExecutionId, KeyShare, PartialSignature, PregeneratedPrimes};
use rand_core::OsRng;
use rustix::process::{set_dumpable_behavior, DumpableBehavior};
use sha3::Keccak256;

use post::Post;

const THRESHOLD: u16 = 2;

pub struct Failure {
    kind: u8,
    cause: String,
}

impl Failure {
    fn ours(cause: impl ToString) -> Self {
        Self { kind: wire::OUR_FAULT, cause: cause.to_string() }
    }

    fn theirs(cause: impl ToString) -> Self {
        Self { kind: wire::THEIR_FAULT, cause: cause.to_string() }
    }
}

fn read_primes() -> Result<PregeneratedPrimes, Failure> {
    let prime = || wire::read_input().map(|bytes| Integer::from_bytes_msf(&bytes));

    [prime()?, prime()?, prime()?, prime()?].try_into().map_err(|_| Failure::ours("a prime is too short"))
}

/// The Paillier keys are made and proved once, and serve all the keys.
fn generate(run_id: &[u8], own: u8, party_count: u8, key_count: u8) -> Result<(), Failure> {
    let (index, count) = (own.into(), party_count.into());
    let mut post = Post::new((0..party_count).collect(), own);
    let primes = read_primes()?;
    let stage_id = |stage: u8| [run_id, &[stage]].concat();
    let aux = post.run(
        cggmp24::aux_info_gen(ExecutionId::new(&stage_id(0)), index, count, primes).into_state_machine(&mut OsRng),
    )?;

    wire::write(wire::PROGRESS, 0, &[])?;
    for stage in 1..=key_count {
        let core = post.run(
            cggmp24::keygen::<Secp256k1>(ExecutionId::new(&stage_id(stage)), index, count)
                .set_threshold(THRESHOLD)
                .into_state_machine(&mut OsRng),
        )?;
        let share: KeyShare<Secp256k1> = KeyShare::from_parts((core, aux.clone())).map_err(Failure::theirs)?;
        let mut result = share.shared_public_key.to_bytes(false)[1..].to_vec();

        serde_json::to_writer(&mut result, &share).map_err(Failure::ours)?;
        wire::write(wire::RESULT, 0, &result)?;
    }
    Ok(())
}

/// Only the one who `finishes` learns the signature, since its own part of that is never sent.
fn sign(run_id: &[u8], other: u8, finishes: bool) -> Result<(), Failure> {
    let share: KeyShare<Secp256k1> =
        serde_json::from_slice(&wire::read_input()?).map_err(|_| Failure::ours("the share cannot be read"))?;
    let data = DataToSign::digest::<Keccak256>(&wire::read_input()?);
    let own = u8::try_from(share.i).map_err(Failure::ours)?;
    let parties = [own.min(other), own.max(other)];
    let mut post = Post::new(parties.to_vec(), own);
    let place = post.place_of(own)?;
    let (presignature, commitments) = post.run(
        cggmp24::signing(ExecutionId::new(run_id), place, &parties.map(u16::from), &share)
            .generate_presignature_sync(&mut OsRng),
    )?;
    let ours = presignature.issue_partial_signature(data);

    if !finishes {
        return wire::write(wire::RESULT, 0, &post.encode(MessageDestination::AllParties, &ours)?);
    }
    let theirs = post.receive()?.msg;
    let signature =
        PartialSignature::combine(&if place == 0 { [ours, theirs] } else { [theirs, ours] }, &commitments, data)
            .ok_or_else(|| Failure::theirs("its part of the signature is wrong"))?;
    let mut result = [0; 64];

    signature.write_to_slice(&mut result);
    wire::write(wire::RESULT, 0, &result)
}

fn work() -> Result<(), Failure> {
    // Keeps a share out of core dumps, and from other processes of the same user.
    set_dumpable_behavior(DumpableBehavior::NotDumpable).map_err(Failure::ours)?;

    let job = wire::read_input()?;
    let run_id = wire::read_input()?;

    match job[..] {
        [b'G', own, party_count, key_count] => generate(&run_id, own, party_count, key_count),
        [b'S', other, finishes] => sign(&run_id, other, finishes != 0),
        _ => Err(Failure::ours("it is of another version than tallyrod")),
    }
}

fn main() -> ExitCode {
    let Err(failure) = work() else { return ExitCode::SUCCESS };

    // If this fails too, the caller has gone.
    let _ = wire::write(failure.kind, 0, failure.cause.as_bytes());
    ExitCode::FAILURE
}
