//! Replies as JavaScript values. Records repeat their keys, which QuickJS's own parser makes no use of.

use std::fmt;

use javy::quickjs::qjs::{self, JSAtom, JSContext, JSValue};
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

const KNOWN_KEYS: usize = 128;

unsafe extern "C" {
    fn errand_object(ctx: *mut JSContext, count: usize, keys: *const JSAtom, values: *const JSValue) -> JSValue;
}

struct Builder<'a> {
    ctx: *mut JSContext,
    /// The members so far of each array and object that is open.
    values: Vec<JSValue>,
    keys: Vec<JSAtom>,
    known: [Option<(&'a str, JSAtom)>; KNOWN_KEYS],
    owned: Vec<JSAtom>,
}

/// Gives `None` for what is not JSON, and for the little that is and serde refuses: lone surrogates, numbers out of
/// range, and deep nesting.
///
/// # Safety
/// The context must be live.
pub unsafe fn parse(ctx: *mut JSContext, json: &[u8]) -> Option<JSValue> {
    let mut reader = serde_json::Deserializer::from_str(str::from_utf8(json).ok()?);
    let (values, keys, owned) = (Vec::with_capacity(32), Vec::with_capacity(32), Vec::with_capacity(32));
    let mut builder = Builder { ctx, values, keys, known: [None; _], owned };
    (&mut builder).deserialize(&mut reader).and_then(|()| reader.end()).ok()?;
    builder.values.pop()
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        // SAFETY: these are the references that nothing has taken over.
        unsafe {
            self.values.iter().for_each(|value| qjs::JS_FreeValue(self.ctx, *value));
            self.owned.iter().for_each(|atom| qjs::JS_FreeAtom(self.ctx, *atom));
        }
    }
}

impl Builder<'_> {
    fn string(&self, text: &str) -> JSValue {
        // SAFETY: the context is live, and the text is only read.
        unsafe { qjs::JS_NewStringLen(self.ctx, text.as_ptr().cast(), text.len() as _) }
    }

    fn atom(&mut self, text: &str) -> JSAtom {
        // SAFETY: the same. `JS_NewAtomLen` would mistake UTF-8 for a name in Latin-1 with the same bytes.
        let atom = unsafe {
            if text.is_ascii() {
                qjs::JS_NewAtomLen(self.ctx, text.as_ptr().cast(), text.len() as _)
            } else {
                let string = self.string(text);
                (qjs::JS_ValueToAtom(self.ctx, string), qjs::JS_FreeValue(self.ctx, string)).0
            }
        };
        self.owned.push(atom);
        atom
    }

    fn push<E>(&mut self, value: JSValue) -> Result<(), E> {
        self.values.push(value);
        Ok(())
    }
}

impl<'a> DeserializeSeed<'a> for &mut Builder<'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, reader: D) -> Result<(), D::Error> {
        reader.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for &mut Builder<'a> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.push(qjs::JS_NULL)
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.push(if value { qjs::JS_TRUE } else { qjs::JS_FALSE })
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.push(
            i32::try_from(value).map_or(qjs::__JS_NewFloat64(value as f64), |it| qjs::JS_MKVAL(qjs::JS_TAG_INT, it)),
        )
    }

    fn visit_u64<E: serde::de::Error>(self, value: u64) -> Result<(), E> {
        if let Ok(value) = value.try_into() { self.visit_i64(value) } else { self.visit_f64(value as f64) }
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.push(qjs::__JS_NewFloat64(value))
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.push(self.string(text))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<(), A::Error> {
        let first = self.values.len();
        while items.next_element_seed(&mut *self)?.is_some() {}
        let values = &self.values[first..];
        // SAFETY: the array takes over the values, which are then forgotten here.
        let array = unsafe { qjs::JS_NewArrayFrom(self.ctx, values.len() as _, values.as_ptr()) };
        self.values.truncate(first);
        self.push(array)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<(), A::Error> {
        let (first_key, first) = (self.keys.len(), self.values.len());
        while let Some(key) = members.next_key_seed(Key(self))? {
            self.keys.push(key);
            members.next_value_seed(&mut *self)?;
        }
        let (keys, values) = (&self.keys[first_key..], &self.values[first..]);
        // SAFETY: there is a value for each key, and the object takes over the values.
        let object = unsafe { errand_object(self.ctx, keys.len(), keys.as_ptr(), values.as_ptr()) };
        self.keys.truncate(first_key);
        self.values.truncate(first);
        self.push(object)
    }
}

struct Key<'b, 'a>(&'b mut Builder<'a>);

impl<'a> DeserializeSeed<'a> for Key<'_, 'a> {
    type Value = JSAtom;

    fn deserialize<D: Deserializer<'a>>(self, reader: D) -> Result<JSAtom, D::Error> {
        reader.deserialize_str(self)
    }
}

impl<'a> Visitor<'a> for Key<'_, 'a> {
    type Value = JSAtom;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a key")
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<JSAtom, E> {
        let place =
            text.bytes().fold(0_u32, |hash, byte| hash.wrapping_mul(31) + u32::from(byte)) as usize % KNOWN_KEYS;
        if let Some((known, atom)) = self.0.known[place]
            && known == text
        {
            return Ok(atom);
        }
        let atom = self.0.atom(text);
        self.0.known[place] = Some((text, atom));
        Ok(atom)
    }

    fn visit_str<E>(self, text: &str) -> Result<JSAtom, E> {
        Ok(self.0.atom(text))
    }
}
