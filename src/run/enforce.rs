//! Applies the policy to one call and to its answer, in the terms that a program sees. The gate calls this, and so does
//! whatever explains the gate.

use http::StatusCode;
use serde_json::{Map, Value};

use super::Need;
use crate::{
    catalog::{Entry, Unknowns},
    policy::{self, Approver, Denial, Removed, Withheld},
    principal::Principal,
    source::{CallError, Code, Content, Reply},
    tenant::{PERMISSIONS_LABEL, Stage, View},
};

/// The rule that refused a call, and the error that the program gets.
pub type Refused = (String, CallError);

const UNKNOWN: &str = "no such function";
pub(super) const SWITCHED_OFF: &str = "switched off by the operator";
pub(super) const LIMIT: &str = "limit";
const INVALID: &str = "invalid arguments";

/// Whether a call's deciding rule is one that another policy could have decided otherwise.
pub fn is_policy_rule(rule: &str) -> bool {
    !["", LIMIT, UNKNOWN, INVALID, SWITCHED_OFF].contains(&rule) && !rule.starts_with(PERMISSIONS_LABEL)
}

/// A call that every layer of policy lets through.
pub struct Permit<'v> {
    /// From the lowest layer up. There is at least one.
    layers: Vec<(&'v Stage, policy::Permit<'v>)>,
}

impl<'v> Permit<'v> {
    pub fn entry(&self) -> Entry<'v> {
        self.layers[0].1.entry()
    }

    /// As they are to be sent.
    pub fn arguments(&self) -> &Map<String, Value> {
        self.layers[0].1.arguments()
    }

    pub fn rule(&self) -> String {
        self.layers
            .iter()
            .map(|(stage, permit)| stage.layer.label.to_owned() + &permit.rule())
            .collect::<Vec<_>>()
            .join("; ")
    }

    /// The approvals without which it may not be sent. A role is named with its layer.
    pub fn needs(&self) -> Vec<Need> {
        let needs = self.layers.iter().flat_map(|(stage, permit)| {
            let named = |by: &Approver| {
                if let Approver::Role(name) = by {
                    Approver::Role(format!("{}{name}", stage.layer.label))
                } else {
                    by.clone()
                }
            };
            permit.needs.iter().map(move |need| need.iter().map(named).collect())
        });
        needs.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    pub(super) fn terms(&self, user: &Principal) -> Value {
        self.masks().map(|permit| permit.terms(user)).collect()
    }

    pub fn has_pins(&self) -> bool {
        self.layers.iter().any(|(_, permit)| permit.has_pins())
    }

    pub fn is_masked(&self) -> bool {
        self.masks().next().is_some()
    }

    fn masks(&self) -> impl Iterator<Item = &policy::Permit<'v>> {
        self.layers.iter().map(|(_, permit)| permit).filter(|permit| permit.is_masked())
    }
}

fn denied(stage: &Stage) -> impl Fn(Denial) -> Refused {
    |denial| {
        let code = if denial.needs_choice { Code::InvalidArguments } else { Code::Denied };
        (stage.layer.label.to_owned() + &denial.rule, CallError::new(code, denial.message))
    }
}

fn find<'v>(view: &'v View, name: &str) -> Result<Entry<'v>, Refused> {
    let unknown = || (UNKNOWN.into(), CallError::new(Code::NotFound, view.offer.unknown(name)));
    let entry = view.revision.index.find(name).ok_or_else(unknown)?;
    if view.switches.iter().any(|switch| switch.stops_function(entry)) {
        return Err((
            SWITCHED_OFF.into(),
            CallError::new(Code::Denied, "the service's operator has switched this off for now"),
        ));
    }
    Ok(entry)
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
    let candidates = |stage: &'v Stage, arguments: &Value| {
        stage.layer.candidates(&stage.roles, entry, arguments).map_err(denied(stage))
    };
    let stages = view.stages_for(entry.id).map(|stage| Ok((stage, candidates(stage, &arguments)?)));
    let stages: Vec<_> = stages.collect::<Result<_, Refused>>()?;
    let mut given = Some(validate(view, entry, arguments, Unknowns::None)?);
    let mut permit = Permit { layers: Vec::with_capacity(stages.len()) };
    for (stage, mut joining) in stages.into_iter().rev() {
        let arguments = given.take().unwrap_or_else(|| permit.arguments().clone());
        if permit.has_pins() {
            joining = candidates(stage, &arguments.clone().into())?;
        }
        let below = stage.below.get(entry.id);
        let check = |filled: Map<_, _>| below.function.check(below.types(), filled.into(), Unknowns::None).ok();
        permit.layers.insert(0, (stage, joining.permit(&view.scope, arguments, check).map_err(denied(stage))?));
    }
    Ok(permit)
}

/// The check before anything runs, on arguments of which only the literal parts are known.
pub fn foresee(view: &View, name: &str, arguments: Value) -> Result<(), Refused> {
    let entry = find(view, name)?;
    for stage in view.stages_for(entry.id) {
        stage.layer.candidates(&stage.roles, entry, &Value::Null).map_err(denied(stage))?;
    }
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
            let body =
                body.and_then(|body| permit.masks().try_fold(body, |body, mask| mask.mask_error(&view.scope, body)));
            error.body = body.map(|body| Content::json(&body));
            return (Err(error), Removed::default());
        }
    };
    let entry = permit.entry();
    let mut removed = Removed::default();
    let masked = reply.content.parsed().ok_or(Withheld::Unreadable).and_then(|value| {
        permit
            .masks()
            .try_fold(value, |value, mask| mask.mask_reply(&view.scope, view.offer.told(entry.id), value, &mut removed))
    });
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
        headers.retain(|name, value| permit.masks().all(|mask| mask.shows_header(name, value)));
        Content::json(&headers.into()).bytes
    });
    (Ok(Reply { content: Content::json(&value), headers, ..reply }), removed)
}
