//! Reads YAML that JSON has no exact form for, as the nearest JSON.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

/// An integer beyond 64 bits becomes a float, as it does in JSON text, and a `null` key becomes that word.
pub struct Loose(pub Value);

impl<'de> Deserialize<'de> for Loose {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Nearest).map(Self)
    }
}

struct Nearest;

macro_rules! scalars {
    ($($visit:ident: $given:ty $(as $kept:ty)?),*) => {
        $(fn $visit<E>(self, value: $given) -> Result<Value, E> {
            Ok(Value::from(value $(as $kept)?))
        })*
    };
}

impl<'de> Visitor<'de> for Nearest {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("any value")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str, visit_string: String);
    scalars!(visit_i128: i128 as f64, visit_u128: u128 as f64);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).map(|item| item.map(|Loose(value)| value)).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut members = Map::new();
        while let Some((key, Loose(value))) = map.next_entry::<Option<String>, _>()? {
            members.insert(key.unwrap_or_else(|| "null".into()), value);
        }
        Ok(members.into())
    }
}
