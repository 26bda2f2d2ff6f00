//! The state file. Its first line names the network, and each other line is a closed ledger:
//! `SEQUENCE TIME LEAD_SECONDS [ENVELOPE RESULT_AND_META]`, the last two as XDR in base64.
//! A line counts once its newline is written, so a process that is killed while writing loses only what it never
//! reported. Nothing is synced: the file outlives the process, but perhaps not the machine.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{bail, ensure, Context, Result};
use stellar_xdr::{Hash, TransactionMeta, TransactionResultMetaV1};

use super::record::{Close, Record};
use crate::encoding::{from_base64, to_base64};

pub struct Journal {
    file: File,
    /// Where the last whole line ends. Whatever follows is overwritten.
    length: u64,
}

pub type Line = (Close, Option<Record>);

fn parse(line: &str) -> Result<Line> {
    let fields: Vec<_> = line.split(' ').collect();
    let [sequence, time, lead_seconds, transaction @ ..] = &fields[..] else { bail!("it is too short") };
    let ledger = Close { sequence: sequence.parse()?, time: time.parse()?, lead_seconds: lead_seconds.parse()? };

    match transaction {
        [] => Ok((ledger, None)),
        [envelope, applied] => {
            let applied: TransactionResultMetaV1 = from_base64(applied)?;

            ensure!(matches!(applied.tx_apply_processing, TransactionMeta::V4(_)), "its meta is of another version");
            Ok((ledger, Some(Record { ledger, envelope: from_base64(envelope)?, applied })))
        }
        _ => bail!("it has the wrong number of fields"),
    }
}

impl Journal {
    /// Creates the file if there is none.
    pub fn open(path: &Path, network_id: [u8; 32]) -> Result<(Self, Vec<Line>)> {
        let heading = format!("tallyrod-stellar {}\n", Hash(network_id));
        let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        let mut text = String::new();

        if file.read_to_string(&mut text)? == 0 {
            file.write_all_at(heading.as_bytes(), 0)?;
            text.clone_from(&heading);
        }
        let whole = &text[..text.rfind('\n').map_or(0, |end| end + 1)];
        let ledgers = whole.strip_prefix(&heading).context("it is not the state of a network with this passphrase")?;
        let lines = (2..).zip(ledgers.lines()).map(|(number, line)| parse(line).context(format!("line {number}")));

        Ok((Self { file, length: whole.len().try_into()? }, lines.collect::<Result<_>>()?))
    }

    pub fn append(&mut self, ledger: Close, record: Option<&Record>) -> Result<()> {
        let transaction = record.map(|it| format!(" {} {}", to_base64(&it.envelope), to_base64(&it.applied)));
        let Close { sequence, time, lead_seconds } = ledger;
        let line = format!("{sequence} {time} {lead_seconds}{}\n", transaction.unwrap_or_default());

        self.file.write_all_at(line.as_bytes(), self.length).context("cannot write the state file")?;
        self.length += u64::try_from(line.len())?;
        Ok(())
    }
}
