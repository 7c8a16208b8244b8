//! Cuts a reply down to what the roles that joined its call show. Row rules always see the reply as it came.

use serde::Serialize;
use serde_json::{Map, Value};

use super::{
    condition::{Scope, Variables},
    filter::{Cursor, Filter, Sight, any_role, at_member},
};

/// What a user did not get of one reply.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Removed {
    pub rows: u32,
    /// The first few names.
    pub fields: Vec<String>,
}

const MOST_FIELDS_NAMED: usize = 32;

#[derive(Debug, PartialEq)]
pub enum Withheld {
    /// A single record that fails its rule, which must look like one that does not exist.
    NotFound,
    Unreadable,
    NoRows,
}

pub struct Masker<'a> {
    pub scope: &'a Scope,
    pub arguments: &'a Map<String, Value>,
    /// Whether a list of this name, right under the reply, is one that the user is told of.
    pub declares: &'a dyn Fn(&str) -> bool,
    pub removed: &'a mut Removed,
}

impl Masker<'_> {
    /// `roles` has each role's filters.
    pub fn reply(&mut self, roles: &[Vec<&Filter>], mut reply: Value) -> Result<Value, Withheld> {
        // A string may be a whole table, in a format that we cannot see into.
        match &reply {
            Value::Null => return Ok(reply),
            Value::String(_) => return Err(Withheld::Unreadable),
            _ => {}
        }
        let mut reason = Withheld::NoRows;
        let mut sights = Vec::new();
        for filters in roles {
            match filters.iter().try_for_each(|filter| self.find_rows(filter, &reply)) {
                Ok(()) => sights.push(filters.iter().map(|filter| (*filter, filter.at_reply())).collect()),
                Err(Withheld::NotFound) => reason = Withheld::NotFound,
                Err(_) => {}
            }
        }
        if sights.is_empty() {
            return Err(reason);
        }
        let is_container = reply.is_object() || reply.is_array();
        if self.cut(&mut reply, sights, 0) || is_container { Ok(reply) } else { Err(Withheld::Unreadable) }
    }

    pub fn error(&mut self, roles: &[Vec<&Filter>], mut body: Value) -> Option<Value> {
        let sights = roles.iter().map(|filters| filters.iter().map(|filter| (*filter, filter.at_error())).collect());
        (!roles.is_empty() && self.cut(&mut body, sights.collect(), 0)).then_some(body)
    }

    /// Checks that each of a filter's row paths is there, and that one which leads to a single record passes.
    fn find_rows(&self, filter: &Filter, reply: &Value) -> Result<(), Withheld> {
        fn is_there(value: &Value, keys: &[String]) -> bool {
            match (value, keys.split_first()) {
                (Value::Null, _) | (Value::Array(_) | Value::Object(_), None) => true,
                (Value::Array(items), _) => items.iter().all(|item| is_there(item, keys)),
                (Value::Object(members), Some((key, rest))) if key == "*" => {
                    members.values().all(|it| is_there(it, rest))
                }
                (Value::Object(members), Some((key, rest))) => members.get(key).is_some_and(|it| is_there(it, rest)),
                _ => false,
            }
        }
        for (rule, (path, _)) in filter.rows.iter().enumerate() {
            if !is_there(reply, &path.keys) {
                return Err(Withheld::NoRows);
            }
            let single = path.keys.iter().try_fold(reply, |value, key| value.get(key)).filter(|it| it.is_object());
            if single.is_some_and(|row| !self.passes(filter, rule, row)) {
                return Err(Withheld::NotFound);
            }
        }
        Ok(())
    }

    fn passes(&self, filter: &Filter, rule: usize, row: &Value) -> bool {
        filter.rows[rule].1.is(true, self.scope, Variables { args: Some(self.arguments), row: Some(row) })
    }

    /// Removes what no role shows. Gives whether the value itself stays.
    fn cut(&mut self, value: &mut Value, sights: Vec<Sight>, depth: usize) -> bool {
        if sights.iter().any(Vec::is_empty) {
            return true;
        }
        match value {
            Value::Array(items) => {
                let was_empty = items.is_empty();
                items.retain_mut(|item| self.row(item, sights.clone(), depth + 1));
                !items.is_empty()
                    || any_role(&sights, Cursor::shows_empty)
                    || (was_empty && depth == 1 && any_role(&sights, Cursor::is_inside_rows))
            }
            Value::Null => any_role(&sights, Cursor::shows_empty),
            _ if sights.iter().flatten().any(|(_, cursor)| !cursor.pending.is_empty()) => {
                self.row(value, sights, depth)
            }
            Value::Object(members) => {
                members.retain(|key, member| {
                    let inner = at_member(&sights, key);
                    // Under an allow-list, whether a list is empty is shown only if the list could have been.
                    let is_undeclared = depth == 0
                        && member.as_array().is_some_and(Vec::is_empty)
                        && !any_role(&inner, Cursor::shows_empty)
                        && !(self.declares)(key);
                    let stays = !inner.is_empty() && !is_undeclared && self.cut(member, inner, depth + 1);
                    if !stays && self.removed.fields.len() < MOST_FIELDS_NAMED && !self.removed.fields.contains(key) {
                        self.removed.fields.push(key.clone());
                    }
                    stays
                });
                !members.is_empty() || any_role(&sights, Cursor::shows_empty)
            }
            _ => any_role(&sights, Cursor::shows_all),
        }
    }

    /// Like `cut`, after leaving out the roles whose rules this row fails.
    fn row(&mut self, row: &mut Value, mut sights: Vec<Sight>, depth: usize) -> bool {
        sights.retain(|sight| {
            sight.iter().all(|(filter, cursor)| cursor.pending.iter().all(|&rule| self.passes(filter, rule, row)))
        });
        self.removed.rows += u32::from(sights.is_empty());
        let inside: Vec<Sight> = sights.into_iter().map(super::filter::passed).collect();
        !inside.is_empty() && self.cut(row, inside, depth)
    }
}
