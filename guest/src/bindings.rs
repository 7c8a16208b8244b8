//! The `host` object that the prelude builds on. `guest/js/host.js` gives its types.

use std::{cell::RefCell, ffi::CString as NulTerminated};

use errand_program::{Program, excerpt, prepare};
use javy::quickjs::{
    CString, Coerced, Ctx, Error, Exception, Object, Result, TypedArray, Value,
    function::{Func, Opt},
    qjs,
};

use crate::imports;

/// The program's name in stack traces.
pub const SCRIPT: &std::ffi::CStr = c"program";

thread_local! {
    /// The submitted text, and what it became.
    static PROGRAM: RefCell<Option<(String, Program)>> = const { RefCell::new(None) };
}

pub fn host<'js>(ctx: &Ctx<'js>) -> Result<Object<'js>> {
    let host = Object::new(ctx.clone())?;
    host.set("call", Func::from(|id, name: CString, json: CString| imports::call(id, bytes(&name), bytes(&json))))?;
    host.set("setTimer", Func::from(|id, delay_ms| imports::set_timer(id, delay_ms)))?;
    host.set("clearTimer", Func::from(|id| imports::clear_timer(id)))?;
    host.set("log", Func::from(|text: CString| imports::log(bytes(&text))))?;
    host.set("finish", Func::from(|kind, text: CString| imports::finish(kind, bytes(&text))))?;
    host.set("ask", Func::from(ask))?;
    host.set("compile", Func::from(compile))?;
    host.set("locate", Func::from(locate))?;
    host.set(
        "randomBytes",
        Func::from(|ctx: Ctx<'js>, len| TypedArray::<u8>::new_copy(ctx, imports::random_bytes(len))),
    )?;
    host.set("encode", Func::from(|ctx: Ctx<'js>, text: CString<'js>| TypedArray::<u8>::new_copy(ctx, bytes(&text))))?;
    host.set("decode", Func::from(decode))?;
    crate::hot::add(ctx, &host)?;
    // V8 and this library both descend from fdlibm, so they agree to the last digit where the C library does not.
    let math = Object::new(ctx.clone())?;
    type Unary = fn(f64) -> f64;
    let functions: [(_, Unary); 5] =
        [("log", libm::log), ("log2", libm::log2), ("exp", libm::exp), ("sin", libm::sin), ("cos", libm::cos)];
    for (name, function) in functions {
        math.set(name, Func::from(move |x: Opt<Coerced<f64>>| function(x.0.map_or(f64::NAN, |x| x.0))))?;
    }
    host.set("math", math)?;
    Ok(host)
}

/// A string's UTF-8, in which a lone surrogate is three bytes that no `str` may hold.
fn bytes<'a>(text: &'a CString) -> &'a [u8] {
    // SAFETY: the pointer and length describe a buffer that lives as long as `text`.
    unsafe { std::slice::from_raw_parts(text.as_ptr().cast(), text.len()) }
}

pub fn string<'js>(ctx: &Ctx<'js>, utf8: &[u8]) -> Result<Value<'js>> {
    javy::quickjs::String::from_str(ctx.clone(), &String::from_utf8_lossy(utf8)).map(Into::into)
}

pub fn parse_json<'js>(ctx: &Ctx<'js>, json: &[u8]) -> Option<Value<'js>> {
    let raw = ctx.as_raw().as_ptr();
    // SAFETY: the context is live, and the copy ends with the NUL that QuickJS's parser needs.
    let value = unsafe {
        let slowly =
            || qjs::JS_ParseJSON(raw, [json, &[0]].concat().as_ptr().cast(), json.len() as _, c"reply".as_ptr());
        Value::from_raw(ctx.clone(), crate::json::parse(raw, json).unwrap_or_else(slowly))
    };
    if value.is_exception() {
        ctx.catch();
        return None;
    }
    Some(value)
}

fn decode<'js>(ctx: Ctx<'js>, utf8: TypedArray<'js, u8>, fatal: bool) -> Result<Value<'js>> {
    let utf8 = utf8.as_bytes().unwrap_or_default();
    if fatal && str::from_utf8(utf8).is_err() {
        return Err(Exception::throw_type(&ctx, "The encoded data was not valid for encoding utf-8"));
    }
    string(&ctx, utf8)
}

/// A refusal is thrown as a bare string, for the prelude to wrap in the right kind of error.
fn ask<'js>(ctx: Ctx<'js>, topic: CString<'js>, question: CString<'js>) -> Result<Value<'js>> {
    match imports::ask(bytes(&topic), bytes(&question)) {
        Ok(answer) => parse_json(&ctx, &answer).ok_or(Error::Unknown),
        Err(refusal) => Err(ctx.throw(string(&ctx, &refusal)?)),
    }
}

/// Gives what `host.js` describes, or throws the finished error text for a program that must not start.
fn compile<'js>(ctx: Ctx<'js>, text: String) -> Result<Object<'js>> {
    let refuse = |message: &str, offset| {
        let (first, rest) = message.split_once('\n').map_or((message, String::new()), |(a, b)| (a, format!("\n{b}")));
        let report = format!("{first}\nat {}{rest}\nNothing was run.", excerpt(&text, offset));
        string(&ctx, report.as_bytes()).map_or_else(|error| error, |report| ctx.throw(report))
    };
    let program = prepare(&text).map_err(|it| refuse(&format!("SyntaxError: {}", it.message), it.offset))?;
    for call in &program.certain_calls {
        imports::ask(b"check", serde_json::json!([call.name, call.arguments]).to_string().as_bytes())
            .map_err(|refusal| refuse(&String::from_utf8_lossy(&refusal), call.offset))?;
    }
    let compiled = Object::new(ctx.clone())?;
    compiled.set("probes", program.probes.clone())?;
    compiled.set("readsMatches", text.contains("RegExp.") || text.contains("RegExp["))?;
    compiled.set("readsStack", text.contains("stack"))?;
    let run = evaluate(&ctx, &program.js);
    PROGRAM.set(Some((text, program)));
    compiled.set("run", run?)?;
    Ok(compiled)
}

/// Evaluates a sloppy-mode script. Unlike `Ctx::eval`, this admits a NUL inside a string literal.
fn evaluate<'js>(ctx: &Ctx<'js>, js: &str) -> Result<Value<'js>> {
    // SAFETY: the context is live, and the source is followed by the NUL that the parser needs.
    let value = unsafe {
        let source = NulTerminated::from_vec_unchecked(js.into());
        let raw = qjs::JS_Eval(ctx.as_raw().as_ptr(), source.as_ptr(), js.len() as _, SCRIPT.as_ptr(), 0);
        Value::from_raw(ctx.clone(), raw)
    };
    if value.is_exception() { Err(Error::Exception) } else { Ok(value) }
}

/// The excerpt of the submitted text for a position in a stack trace.
fn locate(line: usize, column: usize) -> Option<String> {
    PROGRAM.with_borrow(|program| program.as_ref().map(|(text, program)| excerpt(text, program.origin(line, column))))
}
