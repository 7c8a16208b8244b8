//! Custom objects: tables whose columns are defined at run time. A stored record always has every column.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::error::{Error, Result, ensure};
use super::table::{Table, row};
use super::text;

const MAX_FIELDS: usize = 30;
const MAX_OPTIONS: usize = 30;
const MAX_NAME: usize = 60;
const SUFFIX: &str = "__c";

pub const OWNER: &str = "owner_role";
const ID: &str = "id";
const UPDATED_ON: &str = "updated_on";

pub type Values = Map<String, Value>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FieldType {
    Text,
    Number,
    Boolean,
    Date,
    Select,
    Worker,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: FieldType,
    #[serde(default)]
    pub required: bool,
    #[serde(default)]
    pub options: Vec<String>,
}

impl Field {
    pub fn new(name: &str, kind: FieldType) -> Self {
        Self { name: name.into(), kind, required: false, options: Vec::new() }
    }

    pub fn select(name: &str, options: &[&str]) -> Self {
        Self { options: options.iter().map(|&option| option.into()).collect(), ..Self::new(name, FieldType::Select) }
    }

    fn required(self) -> Self {
        Self { required: true, ..self }
    }

    /// Finds a field by name. The error lists the names that exist.
    pub fn find<'a>(fields: &'a [Self], name: &str) -> std::result::Result<&'a Self, String> {
        fields.iter().find(|field| field.name == name).ok_or_else(|| {
            let known: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
            format!("unknown field '{name}'; the fields are {}", known.join(", "))
        })
    }

    /// Checks that a value is null or of this field's type. The error says what is due.
    pub fn check_type(&self, value: &Value) -> std::result::Result<(), String> {
        let (fits, due) = match self.kind {
            FieldType::Text => (value.is_string(), "a string".into()),
            FieldType::Worker => (value.is_string(), "a worker id".into()),
            FieldType::Number => (value.is_number(), "a number".into()),
            FieldType::Boolean => (value.is_boolean(), "true or false".into()),
            FieldType::Date => (value.as_str().is_some_and(is_plain_date), "a date as 'YYYY-MM-DD'".into()),
            FieldType::Select => {
                (self.options.iter().any(|option| value == option), format!("one of {}", self.options.join(", ")))
            }
        };
        if fits || value.is_null() { Ok(()) } else { Err(format!("{} takes {due}, not {value}", self.name)) }
    }
}

/// Filters compare dates as text, which only works for this one spelling.
fn is_plain_date(text: &str) -> bool {
    text.len() == "YYYY-MM-DD".len() && text.parse::<Date>().is_ok_and(|date| date.to_string() == text)
}

#[derive(Debug, Serialize)]
#[serde(transparent)]
pub struct Record {
    #[serde(skip)]
    pub id: String,
    pub values: Values,
}
row!(Record.id, "rec", "custom record");

impl Record {
    /// Lays out the given values in the order of the fields, and fills in those that the backend keeps.
    pub fn new(id: String, fields: &[Field], mut given: Values, updated_on: Date) -> Self {
        given.insert(ID.into(), id.clone().into());
        given.insert(UPDATED_ON.into(), updated_on.to_string().into());
        let values = fields.iter().map(|field| (field.name.clone(), given.remove(&field.name).unwrap_or_default()));
        Self { id, values: values.collect() }
    }

    pub fn owner(&self) -> &str {
        self.values.get(OWNER).and_then(Value::as_str).unwrap_or_default()
    }

    /// The id and the given columns.
    pub fn select(&self, columns: &[&Field]) -> Values {
        let wanted = |name: &str| name == ID || columns.iter().any(|column| column.name == name);
        self.values.iter().filter(|(name, _)| wanted(name)).map(|(name, value)| (name.clone(), value.clone())).collect()
    }
}

#[derive(Debug, Serialize)]
pub struct CustomObject {
    #[serde(rename = "object")]
    pub name: String,
    pub label: String,
    pub fields: Vec<Field>,
    #[serde(skip)]
    pub records: Table<Record>,
}

impl CustomObject {
    /// An object with the standard fields, then the given ones as they are.
    pub fn new(name: String, label: String, own_fields: Vec<Field>) -> Self {
        let mut fields = vec![
            Field::new(ID, FieldType::Text),
            Field::new("name", FieldType::Text).required(),
            Field::new(OWNER, FieldType::Worker).required(),
            Field::new(UPDATED_ON, FieldType::Date),
        ];
        fields.extend(own_fields);
        Self { name, label, fields, records: Table::default() }
    }

    /// Checks a caller's definition, and derives the API names from it.
    pub fn define(label: String, fields: Vec<Field>) -> Result<Self> {
        text::check_filled("label", &label)?;
        ensure!(fields.len() <= MAX_FIELDS, Invalid, "an object takes at most {MAX_FIELDS} fields");
        let mut object = Self::new(api_name(&label)?, label, Vec::new());
        for field in fields {
            let name = api_name(&field.name)?;
            let taken = object.fields.iter().any(|other| other.name == name || other.name == field.name);
            ensure!(!taken, Invalid, "the object already has the field '{}'", field.name);
            if field.kind == FieldType::Select {
                let count = field.options.len();
                ensure!((1..=MAX_OPTIONS).contains(&count), Invalid, "{name} needs 1 to {MAX_OPTIONS} options");
            } else {
                ensure!(field.options.is_empty(), Invalid, "{name} is not a select field, so it takes no options");
            }
            field.options.iter().try_for_each(|option| text::check_filled("an option", option))?;
            object.fields.push(Field { name, ..field });
        }
        Ok(object)
    }

    /// Applies a caller's changes to a record's values, and checks the outcome.
    pub fn merge(&self, mut values: Values, changes: Values) -> Result<Values> {
        for (name, value) in changes {
            ensure!(name != ID && name != UPDATED_ON, Invalid, "{name} is read-only");
            Field::find(&self.fields, &name).and_then(|field| field.check_type(&value)).map_err(Error::Invalid)?;
            text::check_length(&name, value.as_str())?;
            values.insert(name, value);
        }
        for field in self.fields.iter().filter(|field| field.required) {
            let filled = values.get(&field.name).is_some_and(|value| !value.is_null() && value != "");
            ensure!(filled, Invalid, "{} is required", field.name);
        }
        Ok(values)
    }
}

/// "Action item" becomes `action_item__c`.
fn api_name(label: &str) -> Result<String> {
    let stem = text::slug(label.strip_suffix(SUFFIX).unwrap_or(label), "_");
    let usable = stem.starts_with(|first: char| first.is_ascii_alphabetic()) && stem.len() <= MAX_NAME;
    ensure!(usable, Invalid, "the name '{label}' must start with a Latin letter and fit in {MAX_NAME} characters");
    Ok(stem + SUFFIX)
}
