//! What `Intl`, `localeCompare` and the `toLocale*` methods need, on ICU4X and jiff. The data stays in the host, which
//! keeps the guest small. An option that is not supported is an error, never ignored.

pub mod dates;
pub mod locale;
pub mod values;

/// The formatters that one run has made.
#[derive(Default)]
pub struct Intl {
    pub values: values::Values,
    pub dates: dates::Dates,
}

/// Formatters by the number that the guest knows them by. The prelude reuses one for equal options.
pub struct Table<T>(Vec<T>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Table<T> {
    /// They live in the host's memory, outside the run's own limit.
    const MOST: usize = 1000;

    pub fn add(&mut self, formatter: T) -> Result<u32, String> {
        if self.0.len() >= Self::MOST {
            return Err(format!("A run may use at most {} different combinations of locale and options", Self::MOST));
        }
        self.0.push(formatter);
        Ok(self.0.len() as u32 - 1)
    }

    pub fn get(&self, id: u32) -> Result<&T, String> {
        self.0.get(id as usize).ok_or_else(|| "There is no such formatter".into())
    }
}
