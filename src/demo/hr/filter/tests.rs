//! The filter language by example, and against Rust's own operators on random expressions.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::parser::{MAX_CHARS, MAX_DEPTH};
use super::{FilterError, parse};
use crate::demo::hr::custom::{Field, FieldType};

const SIZE: i32 = 3;
const NAME: &str = "Zoë's café";

fn run(source: &str) -> Result<bool, FilterError> {
    let fields = [
        Field::new("name", FieldType::Text),
        Field::new("size", FieldType::Number),
        Field::new("done", FieldType::Boolean),
        Field::new("due", FieldType::Date),
        Field::new("note", FieldType::Text),
        Field::select("risk", &["Low", "High"]),
    ];
    let record = json!({"name": NAME, "size": SIZE, "done": true, "due": "2026-03-01", "note": null, "risk": "Low"});
    Ok(parse(source, &fields)?.matches(record.as_object().unwrap()))
}

#[test]
fn evaluates_each_construct() {
    for (source, expected) in [
        (r#"name == "Zoë's café""#, true),
        (r"name == 'Zoë\'s café'", true),
        ("name contains 'CAFE'", true),
        ("size==3.0", true),
        ("due >= '2026-02-28' AND due < '2026-03-02'", true),
        ("note == null AND name != null AND note != 'x'", true),
        ("note < 'x' OR note >= 'x' OR note CONTAINS ''", false),
        ("risk IN ('High', 'Low')", true),
        ("risk NOT IN ('Low')", false),
        ("risk IN ()", false),
        ("done == true OR size == 0 AND size == 1", true),
        ("NOT done == false AND size == 0", false),
    ] {
        assert_eq!(run(source).unwrap(), expected, "{source}");
    }
}

#[test]
fn errors_name_the_position_and_the_cause() {
    for (source, expected) in [
        ("name == 'é' AND sise > 1", "at position 17: unknown field 'sise'; the fields are name, size"),
        ("size = 1", "at position 6: unknown operator '='"),
        ("size >", "at position 7: expected a quoted string, a number"),
        ("(size > 1", "at position 10: expected AND, OR or ')'"),
        ("size > 1 size", "at position 10: expected AND, OR or the end"),
        ("name == 'open", "at position 9: the string has no closing quote"),
        ("due > 2026-01-01", "at position 7: 2026-01-01 is not a number"),
        ("due > '20260101'", "at position 7: due takes a date"),
        ("risk == 'low'", "at position 9: risk takes one of Low, High"),
        ("size CONTAINS '1'", "at position 6: CONTAINS needs text"),
    ] {
        let message = run(source).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{source}: {message}");
    }
}

#[test]
fn limits_nesting_and_length() {
    for (open, close) in [("(", ")"), ("NOT ", "")] {
        let nested = |depth| run(&format!("{}size == 3{}", open.repeat(depth), close.repeat(depth)));
        assert!(nested(MAX_DEPTH).is_ok());
        assert!(nested(MAX_DEPTH + 1).unwrap_err().problem.contains("nested deeper"));
    }
    let padded = |width: usize| run(&format!("{:width$}", "size == 3"));
    assert!(padded(MAX_CHARS).is_ok());
    assert!(padded(MAX_CHARS + 1).is_err());
}

/// A filter, and whether it holds for the record.
fn expression() -> impl Strategy<Value = (String, bool)> {
    let comparison = (0..6_usize, -2..6).prop_map(|(choice, n): (_, i32)| {
        let (operator, holds) = [
            ("==", SIZE == n),
            ("!=", SIZE != n),
            ("<", SIZE < n),
            ("<=", SIZE <= n),
            (">", SIZE > n),
            (">=", SIZE >= n),
        ][choice];
        (format!("size {operator} {n}"), holds)
    });
    let list = (0..6, 0..6).prop_map(|(a, b)| (format!("size IN ({a}, {b})"), [a, b].contains(&SIZE)));
    let string = prop_oneof![Just(NAME.to_owned()), ".{0,8}"]
        .prop_map(|text| (format!("name == '{}'", text.replace('\\', r"\\").replace('\'', r"\'")), text == NAME));
    prop_oneof![comparison, list, string].prop_recursive(4, 24, 3, |inner| {
        prop_oneof![
            inner.clone().prop_map(|(a, x)| (format!("NOT {a}"), !x)),
            (inner.clone(), inner.clone()).prop_map(|((a, x), (b, y))| (format!("({a} OR {b})"), x || y)),
            (inner.clone(), inner.clone(), inner)
                .prop_map(|((a, x), (b, y), (c, z))| (format!("({a} OR {b} AND {c})"), x || y && z)),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn agrees_with_rust((source, holds) in expression()) {
        prop_assert_eq!(run(&source).unwrap(), holds);
    }

    #[test]
    fn a_damaged_filter_parses_or_fails_at_a_position_within_it(
        (source, _) in expression(),
        cut in 0..60_usize,
        noise in r#"[()'"\\,=<!é0-9 a-z-]{0,4}"#,
    ) {
        let damaged: String = source.chars().take(cut).chain(noise.chars()).chain(source.chars().skip(cut + 1)).collect();
        if let Err(error) = run(&damaged) {
            prop_assert!((1..=damaged.chars().count() + 1).contains(&error.position));
        }
    }
}
