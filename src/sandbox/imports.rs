//! The `errand` imports. `guest/src/imports.rs` is the other side. None of them waits or does I/O.

use std::time::Duration;

use wasmtime::{Caller, Linker, Result};

use super::{Ending, Request, State, Stop};
use crate::text::clip;

/// What a request costs the host besides its bytes, so that a flood of empty ones is bounded too.
const REQUEST_OVERHEAD: usize = 64;
const LONGEST_NAME: usize = 300;
const LONGEST_QUESTION: usize = 2 << 20;

/// The guest's memory. A range that is not inside it ends the run.
pub(super) struct GuestMemory<'a>(&'a mut [u8]);

impl GuestMemory<'_> {
    pub fn read(&self, at: u32, len: u32) -> Result<&[u8]> {
        self.0.get(at as usize..).and_then(|rest| rest.get(..len as usize)).ok_or_else(out_of_bounds)
    }

    pub fn slice(&mut self, at: u32, len: usize) -> Result<&mut [u8]> {
        self.0.get_mut(at as usize..).and_then(|rest| rest.get_mut(..len)).ok_or_else(out_of_bounds)
    }

    pub fn write(&mut self, at: u32, bytes: &[u8]) -> Result<()> {
        self.slice(at, bytes.len()).map(|target| target.copy_from_slice(bytes))
    }
}

fn out_of_bounds() -> wasmtime::Error {
    fault("a pointer outside its memory")
}

fn fault(what: &str) -> wasmtime::Error {
    Stop::Fault(format!("the guest passed {what}")).into()
}

pub(super) fn split<'a>(caller: &'a mut Caller<'_, State>) -> Result<(GuestMemory<'a>, &'a mut State)> {
    let memory = caller.data().memory.ok_or_else(out_of_bounds)?;
    let (bytes, state) = memory.data_and_store_mut(caller);
    Ok((GuestMemory(bytes), state))
}

impl State {
    /// Makes the request only once its size has been admitted.
    fn request(&mut self, bytes: usize, make: impl FnOnce() -> Request) -> Result<()> {
        self.request_bytes += bytes + REQUEST_OVERHEAD;
        if self.request_bytes > self.bounds.request_bytes {
            return Err(Stop::Flood.into());
        }
        self.requests.push(make());
        Ok(())
    }

    /// Gives whether there is room for more.
    fn log_line(&mut self, line: &[u8]) -> bool {
        let Some(room) = self.bounds.log_chars.checked_sub(self.log_chars) else { return false };
        let line = String::from_utf8_lossy(&line[..line.len().min((room + 1) * 4)]);
        let mut log = self.log.lock().expect("no holder panics");
        if !log.is_empty() {
            log.push('\n');
        }
        let chars = line.chars().count();
        log.extend(line.chars().take(room));
        if chars > room {
            *log += &format!("… (the log is cut at {} characters)", self.bounds.log_chars);
        }
        // The newline counts, except that a log may end exactly at its limit.
        self.log_chars += if chars == room { chars } else { chars + 1 };
        chars <= room
    }
}

pub(super) fn add(linker: &mut Linker<State>) -> Result<()> {
    type Guest<'a> = Caller<'a, State>;

    linker.func_wrap("errand", "next", |mut guest: Guest, header: u32| {
        let (mut memory, state) = split(&mut guest)?;
        let Some(event) = state.events.pop_front() else { return Ok(0) };
        let words = [event.kind as u32, event.id, event.payload.len() as u32];
        memory.write(header, words.map(u32::to_le_bytes).as_flattened())?;
        state.held = event.payload;
        Ok(1)
    })?;
    linker.func_wrap("errand", "take", |mut guest: Guest, buffer: u32| {
        let (mut memory, state) = split(&mut guest)?;
        memory.write(buffer, &std::mem::take(&mut state.held))
    })?;
    linker.func_wrap("errand", "call", |mut guest: Guest, id: u32, name: u32, name_len: u32, at: u32, len: u32| {
        let (memory, state) = split(&mut guest)?;
        let (name, arguments) = (memory.read(name, name_len)?, memory.read(at, len)?);
        state.request(name.len() + arguments.len(), || {
            let name = clip(&String::from_utf8_lossy(name), LONGEST_NAME).into_owned();
            Request::Call { id, name, arguments: arguments.to_vec() }
        })
    })?;
    linker.func_wrap("errand", "set_timer", |mut guest: Guest, id: u32, delay_ms: f64| {
        let delay = Duration::from_millis((delay_ms as u32).into());
        guest.data_mut().request(0, || Request::SetTimer { id, delay })
    })?;
    linker.func_wrap("errand", "clear_timer", |mut guest: Guest, id: u32| {
        guest.data_mut().request(0, || Request::ClearTimer { id })
    })?;
    linker.func_wrap("errand", "log", |mut guest: Guest, at: u32, len: u32| {
        let (memory, state) = split(&mut guest)?;
        Ok(u32::from(state.log_line(memory.read(at, len)?)))
    })?;
    linker.func_wrap("errand", "finish", |mut guest: Guest, kind: u32, at: u32, len: u32| {
        let (memory, state) = split(&mut guest)?;
        let make: fn(String) -> Request = match kind {
            0 => |text| Request::Finish(Ending::Result(text)),
            1 => |_| Request::Finish(Ending::Nothing),
            2 => |text| Request::Finish(Ending::Error(text)),
            3 => Request::Notice,
            _ => return Err(fault("an unknown kind of ending")),
        };
        let text = memory.read(at, len)?;
        state.request(text.len(), || make(String::from_utf8_lossy(text).into_owned()))
    })?;
    linker.func_wrap("errand", "ask", |mut guest: Guest, topic: u32, topic_len: u32, at: u32, len: u32| {
        let (memory, state) = split(&mut guest)?;
        let (topic, question) = (memory.read(topic, topic_len)?, memory.read(at, len)?);
        let answer = if topic.len() + question.len() > LONGEST_QUESTION {
            Err(format!("The input is longer than {LONGEST_QUESTION} bytes"))
        } else {
            state.services.ask(&String::from_utf8_lossy(topic), &String::from_utf8_lossy(question))
        };
        let signed_len = answer.as_ref().map_or_else(|refusal| !(refusal.len() as i32), |answer| answer.len() as i32);
        state.held = answer.unwrap_or_else(|refusal| refusal).into();
        Ok(signed_len)
    })?;
    linker.func_wrap("errand", "collate", |mut guest: Guest, id: u32, a: u32, a_len: u32, b: u32, b_len: u32| {
        let (memory, state) = split(&mut guest)?;
        let order = state.services.collate(id, memory.read(a, a_len)?, memory.read(b, b_len)?);
        order.map(|order| order as i32).ok_or_else(|| fault("an unknown collator"))
    })?;
    Ok(())
}
