//! The frames that `src/threshold/engine.h` describes.

use std::io::{self, Read, Write};

use crate::Failure;

pub const INPUT: u8 = b'I';
pub const MESSAGE: u8 = b'M';
pub const PROGRESS: u8 = b'P';
pub const RESULT: u8 = b'R';
pub const OUR_FAULT: u8 = b'E';
pub const THEIR_FAULT: u8 = b'B';

const FRAME_BYTES_MAX: usize = 8 << 20;

pub struct Frame {
    pub kind: u8,
    pub party: u8,
    pub payload: Vec<u8>,
}

pub fn read() -> Result<Frame, Failure> {
    let mut input = io::stdin().lock();
    let mut head = [0; 6];

    input.read_exact(&mut head).map_err(Failure::ours)?;
    let [length @ .., kind, party] = head;
    let length = u32::from_be_bytes(length) as usize;
    if length > FRAME_BYTES_MAX {
        return Err(Failure::ours("a frame is too long"));
    }
    let mut payload = vec![0; length];
    input.read_exact(&mut payload).map_err(Failure::ours)?;
    Ok(Frame { kind, party, payload })
}

pub fn read_input() -> Result<Vec<u8>, Failure> {
    match read()? {
        Frame { kind: INPUT, payload, .. } => Ok(payload),
        _ => Err(Failure::ours("an input is missing")),
    }
}

pub fn write(kind: u8, party: u8, payload: &[u8]) -> Result<(), Failure> {
    let length = u32::try_from(payload.len()).map_err(Failure::ours)?;
    let mut output = io::stdout().lock();

    [&length.to_be_bytes()[..], &[kind, party], payload]
        .iter()
        .try_for_each(|piece| output.write_all(piece))
        .and_then(|()| output.flush())
        .map_err(Failure::ours)
}
