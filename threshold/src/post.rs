//! Carries the messages of one protocol after another. The caller keeps each secret, and knows who sent it.

use cggmp24::round_based::state_machine::{ProceedResult, StateMachine};
use cggmp24::round_based::{Incoming, MessageDestination, MessageType};
use serde::{de::DeserializeOwned, Serialize};

use crate::wire::{self, Frame};
use crate::Failure;

const EARLY_MESSAGES_MAX: usize = 16;

/// A message is the number of its stage, whether it went to everyone, and then its JSON.
pub struct Post {
    /// The numbers that those who take part had when the key was made. A protocol knows them by their places here.
    parties: Vec<u8>,
    own: u8,
    stage: u8,
    /// From a party that is already at the next stage.
    early: Vec<Frame>,
}

impl Post {
    pub fn new(parties: Vec<u8>, own: u8) -> Self {
        Self { parties, own, stage: 0, early: Vec::new() }
    }

    pub fn place_of(&self, party: u8) -> Result<u16, Failure> {
        (0..)
            .zip(&self.parties)
            .find_map(|(place, &other)| (other == party).then_some(place))
            .ok_or_else(|| Failure::ours(format!("party {party} takes no part")))
    }

    pub fn encode(&self, to: MessageDestination, message: &impl Serialize) -> Result<Vec<u8>, Failure> {
        let mut payload = vec![self.stage, to.is_broadcast().into()];

        serde_json::to_writer(&mut payload, message).map_err(Failure::ours)?;
        Ok(payload)
    }

    fn send(&self, to: MessageDestination, message: &impl Serialize) -> Result<(), Failure> {
        let payload = self.encode(to, message)?;

        for (place, &party) in (0..).zip(&self.parties) {
            if party != self.own && (to.is_broadcast() || to == MessageDestination::OneParty(place)) {
                wire::write(wire::MESSAGE, party, &payload)?;
            }
        }
        Ok(())
    }

    fn next_frame(&mut self) -> Result<Frame, Failure> {
        if let Some(index) = self.early.iter().position(|frame| frame.payload[0] == self.stage) {
            return Ok(self.early.remove(index));
        }
        loop {
            let frame = wire::read()?;

            match (frame.kind, &frame.payload[..]) {
                (wire::MESSAGE, &[stage, _, ..]) if stage == self.stage => return Ok(frame),
                (wire::MESSAGE, &[stage, _, ..]) if stage > self.stage && self.early.len() < EARLY_MESSAGES_MAX => {
                    self.early.push(frame)
                }
                _ => return Err(Failure::theirs("a message came out of turn")),
            }
        }
    }

    pub fn receive<M: DeserializeOwned>(&mut self) -> Result<Incoming<M>, Failure> {
        let frame = self.next_frame()?;

        Ok(Incoming {
            id: 0,
            sender: self.place_of(frame.party)?,
            msg_type: if frame.payload[1] == 0 { MessageType::P2P } else { MessageType::Broadcast },
            msg: serde_json::from_slice(&frame.payload[2..])
                .map_err(|_| Failure::theirs("a message cannot be read"))?,
        })
    }

    /// Runs one protocol to its end, as one stage.
    pub fn run<S, T, E>(&mut self, mut machine: S) -> Result<T, Failure>
    where
        S: StateMachine<Output = Result<T, E>>,
        S::Msg: Serialize + DeserializeOwned,
        E: std::error::Error,
    {
        loop {
            match machine.proceed() {
                ProceedResult::SendMsg(outgoing) => self.send(outgoing.recipient, &outgoing.msg)?,
                ProceedResult::NeedsOneMoreMessage => {
                    machine.received_msg(self.receive()?).map_err(|_| Failure::ours("a message was not taken"))?
                }
                ProceedResult::Yielded => {}
                ProceedResult::Error(error) => return Err(Failure::ours(error)),
                ProceedResult::Output(output) => {
                    self.stage += 1;
                    return output.map_err(|error| Failure::theirs(root_cause(&error)));
                }
            }
        }
    }
}

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
