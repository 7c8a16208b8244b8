//! What the keys of a reply could give away.

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_table_loses_the_keys_of_the_rows_that_it_loses() {
    let grants = json!([{ "functions": ["api.reply"], "rows": { "workers.*": "row.m == user.sub" } }]);
    let (_errand, user) = Errand::acme(json!({ "roles": { "all": { "grants": grants } } })).await;
    let reply = json!({ "workers": { "al": [{ "m": "ada" }], "bo": [{ "m": "x" }], "cy": null, "di": { "m": "x" }, "ed": [] } });
    assert_eq!(
        user.value(&format!("await codemode.reply({{ text: '{reply}' }})")).await,
        json!({ "workers": { "al": [{ "m": "ada" }] } })
    );
}

#[tokio::test]
async fn an_error_that_has_a_hidden_field_in_a_key_is_withheld() {
    let grants = json!([{ "functions": ["api.reply"], "hide": ["salary"] }]);
    let (_errand, user) = Errand::acme(json!({ "roles": { "all": { "grants": grants } } })).await;
    // Spelt so that the argument itself does not name the field.
    let thrown =
        user.thrown(r#"reply({ status: 422, text: '{"/body/\\u0073alary": "low", "message": "now 91000"}' })"#).await;
    assert!(thrown["status"] == 422 && !thrown.to_string().contains("91000"), "{thrown}");
}
