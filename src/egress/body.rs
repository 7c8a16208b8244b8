//! Reads a body under two limits: its own, and an allowance that it shares with others.

use std::{
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use bytes::{Bytes, BytesMut};
use http_body_util::BodyExt;

use super::Error;
use crate::capacity::{Claim, Portion};

/// A number of bytes that may be in memory at once.
#[derive(Clone)]
pub struct Allowance {
    most: usize,
    used: Arc<AtomicUsize>,
    portion: Option<Portion>,
}

/// A part of an allowance, given back when dropped.
pub struct Held {
    most: usize,
    used: Arc<AtomicUsize>,
    claim: Option<Claim>,
    bytes: usize,
}

impl Allowance {
    pub fn new(most: usize) -> Self {
        Self { most, used: Arc::default(), portion: None }
    }

    /// What is held then counts against a tenant's share of the memory too.
    pub fn within(self, portion: Portion) -> Self {
        Self { portion: Some(portion), ..self }
    }

    pub fn hold(&self) -> Held {
        Held { most: self.most, used: self.used.clone(), claim: self.portion.as_ref().map(Portion::claim), bytes: 0 }
    }
}

impl Held {
    pub fn grow(&mut self, bytes: usize) -> Result<(), Error> {
        let Self { most, used, claim, .. } = self;
        let most = &*most;
        let take = |used: usize| Some(used + bytes).filter(|total| total <= most);
        used.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).map_err(|_| Error::TooMuchHeld(*most))?;
        self.bytes += bytes;
        Ok(claim.as_mut().map_or(Ok(()), |claim| claim.grow(bytes))?)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.used.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

/// Stops at the first chunk that passes a limit, so a small compressed reply cannot unpack into a huge one.
pub async fn read(
    body: impl hyper::body::Body<Data = Bytes, Error: std::fmt::Display>,
    most_bytes: usize,
    held: &mut Held,
) -> Result<Bytes, Error> {
    let mut body = pin!(body);
    let (mut first, mut joined) = (Bytes::new(), BytesMut::new());
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|error| Error::Interrupted(error.to_string()))?;
        let Ok(chunk) = frame.into_data() else { continue };
        if first.len() + joined.len() + chunk.len() > most_bytes {
            return Err(Error::TooLarge(most_bytes));
        }
        held.grow(chunk.len())?;
        // Most replies are one chunk, which needs no copy.
        if first.is_empty() && joined.is_empty() {
            first = chunk;
        } else {
            joined.extend_from_slice(&std::mem::take(&mut first));
            joined.extend_from_slice(&chunk);
        }
    }
    Ok(if joined.is_empty() { first } else { joined.freeze() })
}

/// The same, for a body that shares no allowance.
pub async fn read_up_to(body: super::Body, most_bytes: usize) -> Result<Bytes, Error> {
    read(body, most_bytes, &mut Allowance::new(most_bytes).hold()).await
}
