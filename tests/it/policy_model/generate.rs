//! The cases. To cover a new kind of rule, add it to a list here and teach the model its meaning.

use std::sync::LazyLock;

use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};

use super::model::{Call, Entry, Expression, Function, Person, Policy, Reply, Role, covers, keys, nodes};

const SUBJECTS: [&str; 3] = ["ada", "bo", "cy"];
const GROUPS: [&str; 3] = ["staff", "leads", "payroll"];
const SCOPES: [&str; 2] = ["hr", "hr:pay"];
const TEAMS: [&str; 2] = ["red", "blue"];
const PATTERNS: [&str; 6] = ["hr.*", "hr.*", "hr.list_*", "hr.*_worker", "hr.list_workers", "hr.update_worker"];
const FIELDS: [&str; 17] = [
    "name",
    "salary",
    "ssn",
    "title",
    "level",
    "manager_id",
    "total",
    "pay",
    "pay.*",
    "pay.bonus",
    "boss",
    "boss.salary",
    "*.name",
    "reports.salary",
    "$.salary",
    "$.workers.salary",
    "$.*.salary",
];
/// Each is in one place of a worker, so it is plain which field an argument means.
const NAMEABLE: [&str; 3] = ["ssn", "title", "bonus"];
const SENIOR: u64 = 8_000_000;

const MEMBERS: [Expression<bool>; 2] = [
    Expression("user.claims.team != 'red'", |user, _| Some(user.team? != "red")),
    Expression("!('staff' in user.groups)", |user, _| Some(!user.groups.contains(&"staff"))),
];
const ON_ARGUMENTS: [Expression<bool>; 4] = [
    Expression("args.days <= 30", |_, args| Some(args["days"].as_u64()? <= 30)),
    Expression("!(args.days < 5)", |_, args| Some(args["days"].as_u64()? >= 5)),
    Expression("user.sub != 'bo'", |user, _| Some(user.sub != "bo")),
    Expression("args.team == 'red'", |_, args| Some(args["team"].as_str()? == "red")),
];
const PINS: [Expression<&str>; 3] = [
    Expression("user.claims.team", |user, _| user.team),
    Expression("'red'", |_, _| Some("red")),
    Expression("'blue'", |_, _| Some("blue")),
];
const ON_ROWS: [Expression<bool>; 4] = [
    Expression("row.manager_id.startsWith(user.sub)", |user, row| {
        Some(row["manager_id"].as_str()?.starts_with(user.sub))
    }),
    Expression("!row.manager_id.startsWith('ada')", |_, row| Some(!row["manager_id"].as_str()?.starts_with("ada"))),
    Expression("row.level >= 8000000", |_, row| Some(row["level"].as_u64()? >= SENIOR)),
    Expression("!(row.level >= 8000000)", |_, row| Some(row["level"].as_u64()? < SENIOR)),
];
/// A path of rows, and what might be kept beside them.
const ROWS: [(&str, &[&str]); 6] = [
    ("$", &[]),
    ("$", &[]),
    ("workers", &["next_cursor", "total", "meta", "meta.name"]),
    ("workers", &["next_cursor", "meta.salary"]),
    ("reports", &["name", "pay.bonus", "boss"]),
    ("workers.reports", &["total", "workers.salary", "title"]),
];

/// A reply with every field that the function declares.
pub fn sample(function: Function) -> &'static Value {
    static SAMPLES: LazyLock<[Value; 4]> =
        LazyLock::new(|| Function::EVERY.map(|it| Dice { complete: true, ..Dice::new(0) }.body(it)));
    &SAMPLES[function as usize]
}

fn schema(sample: &Value) -> Value {
    match sample {
        Value::Object(fields) => {
            json!({ "type": "object", "properties": fields.iter().map(|(key, it)| (key, schema(it))).collect::<Value>() })
        }
        Value::Array(items) => json!({ "type": "array", "items": schema(&items[0]) }),
        Value::Number(_) => json!({ "type": "integer" }),
        _ => json!({ "type": "string" }),
    }
}

pub fn document() -> Value {
    let content = |sample: &Value| json!({ "content": { "application/json": { "schema": schema(sample) } } });
    let operation = |function: Function| {
        let parameters = [("call", "integer"), ("days", "integer"), ("sort", "string"), ("team", "string")]
            .into_iter()
            .filter(|(name, _)| *name != "team" || function.takes_team())
            .map(|(name, kind)| json!({ "name": name, "in": "query", "schema": { "type": kind } }));
        let mut operation = json!({
            "operationId": function.name(),
            "parameters": parameters.collect::<Value>(),
            "responses": { "200": content(sample(function)) },
        });
        if function.writes() {
            operation["requestBody"] = content(&json!({ "note": "", "ssn": "", "title": "" }));
        }
        (format!("/{}", function.name()), json!({ if function.writes() { "post" } else { "get" }: operation }))
    };
    json!({ "openapi": "3.1.0", "paths": Function::EVERY.map(operation).into_iter().collect::<Value>() })
}

pub struct Dice {
    random: StdRng,
    leaves: u64,
    /// Replies have every declared field and no other.
    complete: bool,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { random: StdRng::seed_from_u64(seed), leaves: 0, complete: false }
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.random.random_ratio(percent, 100)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.random_range(0..choices.len())]
    }

    fn maybe<T: Copy>(&mut self, percent: u32, choices: &[T]) -> Option<T> {
        (!choices.is_empty() && self.chance(percent)).then(|| self.pick(choices))
    }

    fn some<T: Copy>(&mut self, percent: u32, choices: &[T]) -> Vec<T> {
        choices.iter().copied().filter(|_| self.chance(percent)).collect()
    }

    fn several<T>(&mut self, least: usize, most: usize, make: fn(&mut Self) -> T) -> Vec<T> {
        (0..self.random.random_range(least..=most)).map(|_| make(self)).collect()
    }

    pub fn policy(&mut self) -> Policy {
        Policy { roles: self.several(2, 5, Self::role), deny: self.maybe(15, &PATTERNS[2..]).into_iter().collect() }
    }

    fn role(&mut self) -> Role {
        Role {
            groups: vec![self.pick(&GROUPS)],
            subjects: self.some(25, &SUBJECTS),
            when: self.maybe(30, &MEMBERS),
            entries: self.several(1, 3, Self::entry),
        }
    }

    /// An entry that names only what one of its functions has, as saving requires.
    fn entry(&mut self) -> Entry {
        let pattern = self.pick(&PATTERNS);
        let functions = Function::EVERY.into_iter().filter(|it| it.matches(pattern));
        let places: Vec<_> = functions.flat_map(|it| nodes(sample(it))).map(|(path, _)| keys(&path)).collect();
        let exists = |field: &str| places.iter().any(|keys| covers(field, keys, str::eq));
        let fields: Vec<_> = FIELDS.into_iter().filter(|it| exists(it)).collect();
        // The envelope of `list_workers` is no row.
        let has_rows = |path: &str| if path == "$" { exists("$.level") } else { exists(&format!("$.{path}")) };
        let rows: Vec<_> = ROWS.into_iter().filter(|(path, _)| has_rows(path)).collect();

        let mut entry = Entry { pattern, ..Entry::default() };
        entry.write = Function::Update.matches(pattern) && self.chance(70);
        entry.scopes = self.some(8, &SCOPES);
        entry.when = self.maybe(18, &ON_ARGUMENTS);
        entry.pin = self.maybe(22, &PINS);
        if entry.write && pattern == "hr.update_worker" {
            entry.approval = self.maybe(50, &ON_ARGUMENTS[..2]);
        }
        if let Some((path, keep)) = self.maybe(35, &rows) {
            entry.rows = Some((path, self.pick(&ON_ROWS)));
            entry.keep = self.some(50, keep);
        }
        if self.chance(45) {
            entry.hide = self.some(15, &fields);
            entry.hide.extend(self.maybe(15, &["SSN", "Boss.Name"]));
        }
        if self.chance(20) {
            entry.only = self.some(30, &fields);
        }
        entry
    }

    pub fn person(&mut self) -> Person {
        Person {
            sub: self.pick(&SUBJECTS),
            groups: self.some(60, &GROUPS),
            scopes: self.some(60, &SCOPES),
            team: self.maybe(85, &TEAMS),
        }
    }

    pub fn call(&mut self, number: usize, policy: &Policy) -> Call {
        let function = self.pick(&[&Function::EVERY[..], &[Function::List]].concat());
        let (mut arguments, mut names) = (serde_json::Map::new(), Vec::new());
        let mut set = |name: &str, value: Option<Value>| arguments.extend(value.map(|it| (name.to_owned(), it)));
        set("call", Some(number.into()));
        set("days", self.maybe(85, &[4, 5, 30, 31]).map(Value::from));
        set("team", self.maybe(if function.takes_team() { 40 } else { 0 }, &TEAMS).map(Value::from));
        if let Some(field) = self.maybe(25, &NAMEABLE) {
            let upper = field.to_uppercase();
            let camel = format!("sortBy{}{}", &upper[..1], &field[1..]);
            let spellings = [field, &format!("-{field}"), &format!("min_{field}"), &format!("{upper}_DESC"), &camel];
            set("sort", Some(self.pick(&spellings).into()));
            names.push(field);
        } else if policy.roles.iter().flat_map(|role| &role.entries).all(|entry| entry.only.is_empty()) {
            // Under `only` it is left open whether an unknown word is an undeclared field, and so hidden.
            set("sort", self.maybe(20, &["newest", "subtitled"]).map(Value::from));
        }
        if function.writes() {
            set("note", self.maybe(30, &["Please check the title with her on Monday."]).map(Value::from));
            if let Some(field) = self.maybe(30, &NAMEABLE[..2]) {
                set(field, Some("x".into()));
                names.push(field);
            }
        }
        let reply = match self.random.random_range(0..100) {
            0..5 => Reply::Text(self.leaf()),
            5..10 => Reply::Error(self.body(function)),
            10..15 => Reply::Error(json!({ "message": self.leaf(), "total": self.leaf(), "name": self.leaf() })),
            15..20 if function == Function::List => {
                Reply::Json(json!({ "items": [self.worker()], "total": self.leaf() }))
            }
            _ => Reply::Json(self.body(function)),
        };
        Call { function, arguments, names, reply }
    }

    fn leaf(&mut self) -> String {
        self.leaves += 1;
        format!("v{:05}", self.leaves)
    }

    fn body(&mut self, function: Function) -> Value {
        match function {
            Function::List => json!({
                "workers": self.several(1, 3, Self::worker),
                "total": self.leaf(),
                "next_cursor": self.leaf(),
                "meta": { "name": self.leaf(), "salary": self.leaf() },
            }),
            Function::All => self.several(1, 3, Self::worker).into(),
            Function::Get | Function::Update => self.worker(),
        }
    }

    fn report(&mut self) -> Value {
        let mut row = json!({ "name": self.leaf(), "salary": self.leaf() });
        if self.complete || self.chance(90) {
            row["manager_id"] = format!("{}-{}", self.pick(&SUBJECTS), self.leaf()).into();
        }
        if self.complete || self.chance(85) {
            row["level"] = (self.pick(&[SENIOR - 1_000_000, SENIOR]) + self.leaves).into();
        }
        if !self.complete && self.chance(15) {
            row["undeclared"] = json!([[{ "SALARY": self.leaf(), "name": self.leaf() }], self.leaf()]);
        }
        row
    }

    fn worker(&mut self) -> Value {
        let mut row = self.report();
        row["ssn"] = self.leaf().into();
        row["title"] = self.leaf().into();
        row["pay"] = json!({ "bonus": self.leaf(), "history": [self.leaf()] });
        row["boss"] = json!({ "name": self.leaf(), "salary": self.leaf() });
        row["reports"] = self.several(usize::from(self.complete), 2, Self::report).into();
        row
    }
}
