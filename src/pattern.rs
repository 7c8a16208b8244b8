//! Function-name patterns, in which `*` stands for any run of characters.

pub fn matches(pattern: &str, name: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(head).and_then(|name| name.strip_suffix(tail));
    between.is_some_and(|name| middle.split('*').try_fold(name, |left, part| Some(left.split_once(part)?.1)).is_some())
}

pub fn any_matches(patterns: &[String], name: &str) -> bool {
    patterns.iter().any(|pattern| matches(pattern, name))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn agrees_with_a_regular_expression(pattern in "[ab.*]{0,6}", name in "[ab.]{0,6}") {
            let expression = format!("^{}$", pattern.replace('.', r"\.").replace('*', ".*"));
            prop_assert_eq!(super::matches(&pattern, &name), regex::Regex::new(&expression).unwrap().is_match(&name));
        }
    }
}
