use std::sync::Arc;

use super::{Ranker, words};
use crate::catalog::{Catalog, Function, FunctionId, Index, Shelf};

fn index() -> Index {
    let functions = [
        ("listEmployeesV0", "List employees"),
        ("listEmployeeDocuments", "List employee documents"),
        ("listEmployees", "List employees"),
        ("getEmployee", "Get an employee"),
        ("createEmployee", "Create an employee"),
        ("deleteEmployee", "Delete an employee"),
        ("list_time_off", ""),
        ("list_usergroups", ""),
        ("get_repository", ""),
        ("stop_server", ""),
        ("get_server", ""),
    ];
    let functions = functions.map(|(name, summary)| Function {
        name: name.into(),
        summary: summary.into(),
        write: !name.starts_with("list") && !name.starts_with("get"),
        deprecated: name.ends_with("V0"),
        ..Function::default()
    });
    let catalog = Arc::new(Catalog { functions: functions.into(), ..Catalog::default() });
    Index::new(vec![Shelf { name: "acme".into(), flat: true, description: String::new(), catalog, p95_ms: None }])
        .unwrap()
}

fn search(query: &str) -> Vec<String> {
    let index = index();
    Ranker::new(&index).rank(query, |_| true, 5).into_iter().map(|id| index.get(id).path.to_owned()).collect()
}

#[test]
fn identifiers_are_cut_into_words() {
    let split = |text| words::split(text).collect::<Vec<_>>();
    assert_eq!(split("listHTTPRoutes_v2"), ["list", "HTTP", "Routes", "v2"]);
    assert_eq!(split("/reservedIPs/{ip-id}"), ["reserved", "IPs", "ip", "id"]);
    assert_eq!(split("caféMenu 休暇"), ["café", "Menu", "休暇"]);
}

#[test]
fn forms_of_a_word_share_a_stem() {
    assert_eq!(words::stem("policies"), words::stem("policy"));
    assert_eq!(words::stem("paid"), words::stem("pay"));
    assert_ne!(words::stem("settings"), words::stem("set"));
}

#[test]
fn everyday_words_find_the_plainest_current_function() {
    for (query, expected) in [
        ("employees", "listEmployees"),
        ("show an employee", "getEmployee"),
        ("how do I add a worker", "createEmployee"),
        ("get rid of an employee", "deleteEmployee"),
        ("staff paperwork", "listEmployeeDocuments"),
        ("vacation", "list_time_off"),
        ("timeoff", "list_time_off"),
        ("user groups", "list_usergroups"),
        ("repo", "get_repository"),
        ("repositroy", "get_repository"),
        ("shut the machine down", "stop_server"),
    ] {
        assert_eq!(search(query).first().map(String::as_str), Some(expected), "{query}");
    }
}

#[test]
fn a_verb_alone_finds_nothing() {
    for query in ["", "the", "delete a zebra", "get rid of zebras", "list", "ééééééé 休暇休暇"] {
        assert_eq!(search(query), [""; 0], "{query}");
    }
}

#[test]
fn only_allowed_functions_are_ranked() {
    assert_eq!(Ranker::new(&index()).rank("employees", |id| id.0 == 5, 1), [FunctionId(5)]);
}
