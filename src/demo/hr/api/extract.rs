//! Extractors: who is calling, and arguments that are refused in JSON where axum's own would answer in plain text.

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::demo::hr::access::Actor;
use crate::demo::hr::error::{Error, Result};
use crate::demo::hr::{Caller, Company};

pub const MAX_BODY_BYTES: usize = 16 * 1024;

type Shared = Arc<RwLock<Company>>;

/// A handler's way to the company, which only an active worker gets.
pub struct Access {
    pub actor: Actor,
    company: Shared,
}

// Handlers write only after their last check, so a poisoned lock still guards sound data.
impl Access {
    pub fn read(&self) -> RwLockReadGuard<'_, Company> {
        self.company.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn write(&self) -> RwLockWriteGuard<'_, Company> {
        self.company.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl FromRequestParts<Shared> for Access {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, company: &Shared) -> Result<Self> {
        let Caller(id) = parts.extensions.get().ok_or(Error::Anonymous)?;
        let actor = Actor::identify(&company.read().unwrap_or_else(PoisonError::into_inner), id)?;
        Ok(Self { actor, company: Arc::clone(company) })
    }
}

pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<Shared> for Path<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &Shared) -> Result<Self> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0)).map_err(|rejection| Error::Invalid(rejection.body_text()))
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Shared> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &Shared) -> Result<Self> {
        let query = axum::extract::Query::try_from_uri(&parts.uri);
        query.map(|query| Self(query.0)).map_err(|rejection| Error::Invalid(rejection.body_text()))
    }
}

/// A JSON object. No body counts as `{}`, since a client may leave out one whose properties are all optional.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Shared> for Body<T> {
    type Rejection = Error;

    async fn from_request(request: Request, state: &Shared) -> Result<Self> {
        let bytes = Bytes::from_request(request, state).await.map_err(|rejection| match rejection.status() {
            StatusCode::PAYLOAD_TOO_LARGE => Error::TooLarge(MAX_BODY_BYTES),
            _ => Error::Invalid(rejection.body_text()),
        })?;
        // By way of a map, because serde would also fill a struct from an array.
        let object: Map<String, Value> = serde_json::from_slice(if bytes.is_empty() { b"{}" } else { &bytes })
            .map_err(|cause| Error::Invalid(format!("the body is not a JSON object: {cause}")))?;
        serde_path_to_error::deserialize(Value::Object(object))
            .map(Self)
            .map_err(|cause| Error::Invalid(format!("invalid body: {cause}")))
    }
}
