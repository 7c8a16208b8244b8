//! The guest compiles this file too, so that both sides number the kinds alike.

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum EventKind {
    Start,
    Json,
    Text,
    Headers,
    Failure,
    Timer,
}

impl EventKind {
    #[cfg(target_family = "wasm")]
    pub const ALL: [Self; 6] = [Self::Start, Self::Json, Self::Text, Self::Headers, Self::Failure, Self::Timer];
}
