//! A loopback server that plays a script byte for byte, for replies that no well-behaved server would give.

use std::sync::{Arc, Mutex};

use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpListener,
};

pub struct Scripted {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

/// A reply with this status, these header lines and this body.
pub fn reply(status: u16, headers: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let headers: String = headers.lines().map(|line| format!("{line}\r\n")).collect();
    let head =
        format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n", body.as_ref().len());
    [head.as_bytes(), body.as_ref()].concat()
}

/// Reads the request and closes the connection.
pub const HANG_UP: Vec<u8> = Vec::new();

impl Scripted {
    /// Each connection gets the next reply, and the last one from then on.
    pub async fn start(replies: Vec<Vec<u8>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let scripted = Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = scripted.requests.clone();
        tokio::spawn(async move {
            for number in 0.. {
                let mut connection = BufReader::new(listener.accept().await.unwrap().0);
                let mut request = String::new();
                while !request.ends_with("\r\n\r\n") && connection.read_line(&mut request).await.unwrap() > 0 {}
                let length = request.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                (&mut connection).take(length.unwrap_or(0)).read_to_string(&mut request).await.unwrap();
                requests.lock().unwrap().push(request);
                connection.write_all(&replies[number.min(replies.len() - 1)]).await.ok();
            }
        });
        scripted
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}
