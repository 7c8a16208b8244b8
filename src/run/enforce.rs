//! Applies the policy to one call and to its answer, in the terms that a program sees. The gate calls this, and so does
//! whatever explains the gate.

use http::StatusCode;
use serde_json::{Map, Value};

use crate::{
    catalog::{Entry, Unknowns},
    policy::{Denial, Permit, Removed, Withheld},
    source::{CallError, Code, Content, Reply},
    tenant::View,
};

/// The rule that refused a call, and the error that the program gets.
pub type Refused = (String, CallError);

const UNKNOWN: &str = "no such function";
const INVALID: &str = "invalid arguments";

/// Whether a call's deciding rule is one that another policy could have decided otherwise.
pub fn is_policy_rule(rule: &str) -> bool {
    !["", "limit", UNKNOWN, INVALID].contains(&rule)
}

fn denied(denial: Denial) -> Refused {
    (
        denial.rule,
        CallError::new(if denial.needs_choice { Code::InvalidArguments } else { Code::Denied }, denial.message),
    )
}

fn find<'v>(view: &'v View, name: &str) -> Result<Entry<'v>, Refused> {
    view.revision
        .index
        .find(name)
        .ok_or_else(|| (UNKNOWN.into(), CallError::new(Code::NotFound, view.offer.unknown(name))))
}

/// Against the function as this user is told of it, so that no message can name a hidden field.
fn validate(view: &View, entry: Entry, arguments: Value, unknowns: Unknowns) -> Result<Map<String, Value>, Refused> {
    let told = view.offer.told(entry.id);
    told.function.check(told.types(), arguments, unknowns).map_err(|mismatch| {
        let message = format!("{mismatch}\nSignature: {}", view.offer.signature(told));
        (INVALID.into(), CallError::new(Code::InvalidArguments, message))
    })
}

/// Whether this user may call this function with these arguments.
pub fn permit<'v>(view: &'v View, name: &str, arguments: Value) -> Result<Permit<'v>, Refused> {
    let entry = find(view, name)?;
    let candidates = view.revision.policy.candidates(&view.roles, entry, &arguments).map_err(denied)?;
    let arguments = validate(view, entry, arguments, Unknowns::None)?;
    let check = |filled: Map<_, _>| entry.function.check(entry.types(), filled.into(), Unknowns::None).ok();
    candidates.permit(&view.scope, arguments, check).map_err(denied)
}

/// The check before anything runs, on arguments of which only the literal parts are known.
pub fn foresee(view: &View, name: &str, arguments: Value) -> Result<(), Refused> {
    let entry = find(view, name)?;
    view.revision.policy.candidates(&view.roles, entry, &Value::Null).map_err(denied)?;
    validate(view, entry, arguments, Unknowns::Allowed).map(drop)
}

/// What the program may have of an answer.
pub fn mask(view: &View, permit: &Permit, answer: Result<Reply, CallError>) -> (Result<Reply, CallError>, Removed) {
    // Before any parsing, which would round what is beyond 64 bits.
    let answer = answer.map(|reply| Reply { content: reply.content.with_exact_integers(), ..reply });
    let reply = match answer {
        answer if !permit.is_masked() => return (answer, Removed::default()),
        Ok(reply) => reply,
        Err(mut error) => {
            let body =
                error.body.take().and_then(|body| body.with_exact_integers().parsed()).filter(|body| !body.is_string());
            error.body = body.and_then(|body| permit.mask_error(&view.scope, body)).map(|body| Content::json(&body));
            return (Err(error), Removed::default());
        }
    };
    let entry = permit.entry();
    let (masked, removed) = match reply.content.parsed() {
        Some(value) => permit.mask_reply(&view.scope, view.offer.told(entry.id), value),
        None => (Err(Withheld::Unreadable), Removed::default()),
    };
    let value = match masked {
        Ok(value) => value,
        Err(Withheld::NotFound) if !entry.function.write => {
            return (Err(CallError::http(StatusCode::NOT_FOUND, None)), Removed { rows: 1, ..removed });
        }
        Err(reason) => {
            let why = match reason {
                Withheld::Unreadable => {
                    "it is not JSON with fields, or has too many, so your permissions cannot be applied to it"
                }
                Withheld::NoRows => "it does not have the rows that your permissions are written for",
                Withheld::NotFound => "you may not see this record",
            };
            let error = CallError::new(Code::Denied, format!("the reply is withheld: {why}"));
            return (Err(if entry.function.write { error.after_success() } else { error }), removed);
        }
    };
    let headers = reply.headers.and_then(|json| serde_json::from_slice::<Map<_, _>>(&json).ok()).map(|mut headers| {
        headers.retain(|name, value| permit.shows_header(name, value));
        Content::json(&headers.into()).bytes
    });
    (Ok(Reply { content: Content::json(&value), headers, ..reply }), removed)
}
