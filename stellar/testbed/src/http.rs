//! As much HTTP/1.1 as an RPC client needs: one request a connection, with a bounded body of a declared length.
//! Each connection has a thread, so that a slow client holds up no other.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc::{channel, Receiver, Sender};
use std::thread;
use std::time::Duration;

use serde_json::Value;

use crate::rpc::Error;

pub const OK: &str = "200 OK";
pub const BAD_REQUEST: &str = "400 Bad Request";
pub const NOT_FOUND: &str = "404 Not Found";
pub const INTERNAL_ERROR: &str = "500 Internal Server Error";
const LENGTH_REQUIRED: &str = "411 Length Required";
const TOO_LARGE: &str = "413 Content Too Large";

const HEAD_BYTES_MAX: u64 = 16 << 10;
const BODY_BYTES_MAX: usize = 512 << 10;
const DISCARDED_BYTES_MAX: u64 = 16 << 20;
const SILENCE_MAX: Duration = Duration::from_secs(10);

pub struct Request {
    pub method: String,
    pub target: String,
    pub body: Vec<u8>,
}

pub struct Reply {
    pub status: &'static str,
    pub body: Value,
}

type Exchange = (Request, Sender<Reply>);

impl Reply {
    pub fn refusal(status: &'static str, cause: impl ToString) -> Self {
        Self { status, body: Error::invalid_request(cause).into_response(&Value::Null) }
    }
}

impl From<io::Error> for Reply {
    fn from(error: io::Error) -> Self {
        Self::refusal(BAD_REQUEST, error)
    }
}

fn read_head(reader: impl BufRead) -> Result<Vec<String>, Reply> {
    let mut lines = Vec::new();

    for line in reader.take(HEAD_BYTES_MAX).lines() {
        match line? {
            line if line.is_empty() => return Ok(lines),
            line => lines.push(line),
        }
    }
    Err(Reply::refusal(BAD_REQUEST, "the request's head is cut short or too long"))
}

fn read_request(mut stream: &TcpStream) -> Result<Request, Reply> {
    let mut reader = BufReader::new(stream);
    let head = read_head(&mut reader)?;
    let header = |wanted: &str| {
        let mut fields = head.iter().skip(1).filter_map(|line| line.split_once(':'));

        fields.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim())
    };
    let [method, target, _version] = head.first().map_or("", String::as_str).split(' ').collect::<Vec<_>>()[..] else {
        return Err(Reply::refusal(BAD_REQUEST, "this is not HTTP"));
    };
    let (Ok(length), None) = (header("content-length").unwrap_or("0").parse(), header("transfer-encoding")) else {
        return Err(Reply::refusal(LENGTH_REQUIRED, "a body needs a Content-Length"));
    };

    if length > BODY_BYTES_MAX {
        return Err(Reply::refusal(TOO_LARGE, format!("a body may have {BODY_BYTES_MAX} bytes at most")));
    }
    if header("expect").is_some() {
        stream.write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
    }
    let mut body = vec![0; length];

    reader.read_exact(&mut body)?;
    Ok(Request { method: method.to_owned(), target: target.to_owned(), body })
}

fn converse(mut stream: &TcpStream, exchanges: &Sender<Exchange>) -> anyhow::Result<()> {
    stream.set_read_timeout(Some(SILENCE_MAX))?;
    stream.set_write_timeout(Some(SILENCE_MAX))?;

    let Reply { status, body } = match read_request(stream) {
        Ok(request) => {
            let (sender, replies) = channel();

            exchanges.send((request, sender))?;
            replies.recv()?
        }
        Err(refusal) => refusal,
    };
    let body = body.to_string();
    let headers = format!("Content-Type: application/json\r\nContent-Length: {}\r\nConnection: close", body.len());

    stream.write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}").as_bytes())?;
    // To close with input unread would reset the connection, and the client might never see a refusal.
    stream.shutdown(Shutdown::Write)?;
    io::copy(&mut stream.take(DISCARDED_BYTES_MAX), &mut io::sink())?;
    Ok(())
}

/// Gives each whole request, with the way to reply to it.
pub fn accept(listener: TcpListener) -> Receiver<Exchange> {
    let (sender, exchanges) = channel();

    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let sender = sender.clone();

            // A connection that fails, or that gets no thread, is closed and concerns nobody else.
            drop(thread::Builder::new().spawn(move || converse(&stream, &sender)));
        }
    });
    exchanges
}
