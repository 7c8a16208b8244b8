//! How a call fails, as the program sees it.

use http::{HeaderMap, StatusCode};
use serde::{Deserialize, Serialize};

use super::Content;
use crate::egress;

/// The `code` of the error that a failed call throws.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Denied,
    NotFound,
    InvalidArguments,
    Upstream,
    Timeout,
    Limit,
    Rejected,
    ConnectionRequired,
    OutcomeUnknown,
}

/// What became of a write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Applied,
    /// By the source, the policy or a person.
    Refused,
    #[default]
    NotSent,
    Unknown,
}

impl Fate {
    pub fn may_be_applied(self) -> bool {
        matches!(self, Self::Applied | Self::Unknown)
    }
}

#[derive(Debug)]
pub struct CallError {
    pub code: Code,
    /// Our own words, which are safe to show to any user.
    pub message: String,
    pub status: Option<u16>,
    /// The upstream's words, which policy applies to.
    pub body: Option<Content>,
    /// A page where the user can put it right.
    pub url: Option<String>,
    /// What it means for a write. Whatever fails after a request has left must say.
    pub fate: Fate,
}

impl CallError {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), status: None, body: None, url: None, fate: Fate::NotSent }
    }

    pub fn http(status: StatusCode, body: Option<Content>) -> Self {
        let code = if status == StatusCode::NOT_FOUND { Code::NotFound } else { Code::Upstream };
        // A server may fail after its work is done, and a gateway may give up on one that goes on.
        let fate = if status.is_client_error() { Fate::Refused } else { Fate::Unknown };
        let message = format!("HTTP {} {}", status.as_u16(), status.canonical_reason().unwrap_or_default());
        Self { code, message: message.trim_end().to_owned(), status: Some(status.as_u16()), body, url: None, fate }
    }

    pub fn with_fate(self, fate: Fate) -> Self {
        Self { fate, ..self }
    }

    /// For a write that went through, although its reply cannot be given.
    pub fn after_success(self) -> Self {
        Self {
            message: format!("the write was applied, so do not repeat it, but {}", self.message),
            fate: Fate::Applied,
            ..self
        }
    }
}

/// How one try at a call failed, which decides whether to try again.
#[derive(Debug, thiserror::Error)]
pub enum Attempt {
    /// No connection was made, so nothing was sent.
    #[error("{0}")]
    Unreachable(String),
    /// The request may have arrived.
    #[error("{0}")]
    Interrupted(String),
    #[error("{}", error.message)]
    Answered { error: CallError, headers: Box<HeaderMap> },
    #[error("{}", .0.message)]
    Final(CallError),
}

impl Attempt {
    pub fn is_unauthorized(&self) -> bool {
        matches!(self, Self::Answered { error, .. } if error.status == Some(401))
    }

    pub fn into_error(self, is_write: bool) -> CallError {
        match self {
            Self::Interrupted(cause) if is_write => outcome_unknown(&cause),
            Self::Unreachable(cause) | Self::Interrupted(cause) => CallError::new(Code::Upstream, cause),
            Self::Answered { error, .. } | Self::Final(error) => {
                let is_in_doubt = is_write && error.code == Code::Upstream && error.fate == Fate::Unknown;
                let doubt = if is_in_doubt { " (the write may have been applied)" } else { "" };
                CallError { message: error.message + doubt, ..error }
            }
        }
    }
}

pub fn outcome_unknown(cause: &str) -> CallError {
    CallError::new(
        Code::OutcomeUnknown,
        format!("{cause}. The write may have been applied: check before you repeat it"),
    )
    .with_fate(Fate::Unknown)
}

impl From<egress::Error> for Attempt {
    fn from(error: egress::Error) -> Self {
        use egress::Error::*;
        let limit =
            |advice| Self::Final(CallError::new(Code::Limit, format!("{error}{advice}")).with_fate(Fate::Unknown));
        match error {
            Connect(_) => Self::Unreachable(error.to_string()),
            Interrupted(_) => Self::Interrupted(error.to_string()),
            Forbidden(_) => Self::Final(CallError::new(Code::Upstream, error.to_string())),
            Redirect(_) => Self::Final(CallError::new(Code::Upstream, error.to_string()).with_fate(Fate::Unknown)),
            TooLarge(_) => limit(" (limit reply_bytes). Ask for a smaller page, or filter"),
            TooMuchHeld(_) => limit(". Make fewer large calls at once"),
            Busy(_) => limit(". Try again shortly"),
        }
    }
}
