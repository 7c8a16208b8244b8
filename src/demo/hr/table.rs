//! A bounded list of rows in order of creation. Ids are never reused, which keeps paging cursors valid.

use super::error::{Error, Result, ensure};

/// The most rows that requests may grow a table to.
pub const CAPACITY: usize = 2_000;

pub trait Row {
    /// What error messages call one row.
    const NOUN: &str;
    const ID_PREFIX: &str;

    fn id(&self) -> &str;
}

#[derive(Debug)]
pub struct Table<T> {
    rows: Vec<T>,
    ids_issued: u64,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { rows: Vec::new(), ids_issued: 0 }
    }
}

impl<T: Row> Table<T> {
    pub fn iter(&self) -> std::slice::Iter<'_, T> {
        self.rows.iter()
    }

    pub fn iter_mut(&mut self) -> std::slice::IterMut<'_, T> {
        self.rows.iter_mut()
    }

    pub fn get(&self, id: &str) -> Result<&T> {
        Ok(&self.rows[self.position(id)?])
    }

    pub fn get_mut(&mut self, id: &str) -> Result<&mut T> {
        let position = self.position(id)?;
        Ok(&mut self.rows[position])
    }

    pub fn remove(&mut self, id: &str) -> Result<T> {
        Ok(self.rows.remove(self.position(id)?))
    }

    /// Adds the row that `build` makes from a fresh id, if there is room.
    pub fn insert(&mut self, build: impl FnOnce(String) -> T) -> Result<&T> {
        ensure!(self.rows.len() < CAPACITY, Conflict, "the limit of {CAPACITY} {}s has been reached", T::NOUN);
        Ok(self.seed(build))
    }

    /// [`Self::insert`] without the limit, for generated data.
    pub fn seed(&mut self, build: impl FnOnce(String) -> T) -> &mut T {
        self.ids_issued += 1;
        self.rows.push_mut(build(format!("{}_{:04}", T::ID_PREFIX, self.ids_issued)))
    }

    fn position(&self, id: &str) -> Result<usize> {
        let position = self.rows.iter().position(|row| row.id() == id);
        position.ok_or_else(|| Error::NotFound(format!("no {} has the id '{id}'", T::NOUN)))
    }
}

/// The number in an id, which rises with the order of creation.
pub fn serial(id: &str) -> Option<u64> {
    id.rsplit_once('_')?.1.parse().ok()
}

/// Implements [`Row`] for a struct that keeps its id in the given field.
macro_rules! row {
    ($type:ident . $field:ident, $prefix:literal, $noun:literal) => {
        impl $crate::demo::hr::table::Row for $type {
            const NOUN: &str = $noun;
            const ID_PREFIX: &str = $prefix;

            fn id(&self) -> &str {
                &self.$field
            }
        }
    };
}
pub(super) use row;
