//! The guest's shortcuts give what its general ways do, and a run that rests goes on as if it had not.

use serde_json::json;

use crate::support::*;

/// The same numbers on every run.
const RANDOM: &str = "let seed = 1; const below = (n) => (seed = (seed * 48271) % 2147483647) % n;
    const pick = (list) => list[below(list.length)];";

#[tokio::test]
async fn locale_compare_agrees_with_the_hosts_collator() {
    let (_errand, user) = Errand::acme(json!({})).await;
    let program = "const { compare } = new Intl.Collator('en-GB');
        const all = [...Array.from({ length: 256 }, (_, i) => String.fromCharCode(i)), '\\u0301', 'ł'];
        const word = () => Array.from({ length: below(5) }, () => pick(below(4) ? 'aAáeÉlL 1-' : all)).join('');
        const pairs = [...all.flatMap((a) => all.map((b) => [a + 'b', b + 'a'])), ...Array.from({ length: 4e4 }, () => [word(), word()])];
        pairs.filter(([a, b]) => a.localeCompare(b) !== compare(a, b)).slice(0, 5)";
    assert_eq!(user.value(&format!("{RANDOM}{program}")).await, json!([]));
}

#[tokio::test]
async fn a_reply_is_what_json_parse_would_make_of_it() {
    let (_errand, user) = Errand::acme(json!({})).await;
    let program = r#"const keys = ['"a"', '"b"', '"0"', '"7"', '"__proto__"', '"é"', '"Ã©"', '"\\u0061"', '""', '"日本"'];
        const atoms = [...keys, 'null', 'true', '-0', '0.1', '1e21', '-2147483649', '5e-324', '2.2250738585072011e-308'];
        const rare = ['1e999', '"\\ud800"', '['.repeat(200) + ']'.repeat(200)];
        const some = (make) => Array.from({ length: below(4) }, make).join();
        const text = (depth) => !depth || !below(4) ? pick(below(60) ? atoms : rare)
          : below(3) ? `{${some(() => `${pick(keys)}:${text(depth - 1)}`)}}` : `[${some(() => text(depth - 1))}]`;
        const spell = (it) => Object(it) === it
          ? [Array.isArray(it), Object.getPrototypeOf(it) === Object.prototype, Object.entries(it).map(([key, value]) => [key, spell(value)])]
          : [typeof it, Object.is(it, -0), `${it}`];
        const spoil = (it) => { if (Object(it) === it) { Object.values(it).forEach(spoil); delete it.a; it.c = 1; Object.freeze(it); } };
        const wrong = [];
        for (let i = 0; i < 300; i++) {
          const json = `[${text(4)}]`, reply = await codemode.reply({ text: json });
          if (JSON.stringify(spell(reply)) !== JSON.stringify(spell(JSON.parse(json)))) wrong.push(json);
          spoil(reply);
        }
        wrong"#;
    assert_eq!(user.value(&format!("{RANDOM}{program}")).await, json!([]));
}

#[tokio::test]
async fn memory_that_small_values_gave_back_serves_large_ones() {
    let (_errand, user) = Errand::acme(json!({ "limits": { "memory_mib": 96 } })).await;
    let program = "let rows = Array.from({ length: 8e5 }, (_, i) => ({ i })); const sum = rows.reduce((sum, it) => sum + it.i, 0);
        rows = null; [sum, new Uint8Array(50 << 20).length]";
    assert_eq!(user.value(program).await, json!([319_999_600_000_u64, 50 << 20]));
}

#[tokio::test]
async fn a_run_that_rests_keeps_its_state_and_calls_nothing_twice() {
    let (errand, user) = Errand::acme(json!({})).await;
    let program = "const [id, at, money] = [Math.random(), Date.now(), new Intl.NumberFormat('de')];
        console.log('once');
        await codemode.save({ note: `${id} ${at}`, delay: 700 });
        await new Promise((done) => setTimeout(done, 700));
        return [`${id} ${at}`, money.format(1000.5)]";
    let answer = user.run(program).await;
    let [noted, money]: [String; 2] = serde_json::from_str(&answer.first).unwrap();
    let seen = errand.upstream.seen();
    assert_eq!((seen.len(), &*money, &*answer.rest), (1, "1.000,5", "Logs:\nonce\nReceipt: applied save."));
    assert_has(&seen[0].body, &noted);
}

#[tokio::test]
async fn a_long_string_is_the_same_key_however_it_was_built() {
    let (_errand, user) = Errand::acme(json!({})).await;
    let program = "const [text, ids] = ['x'.repeat(2000), Array.from({ length: 50 }, (_, i) => i)];
        const seen = new Set(ids.map((id) => id + ':' + text)); ids.filter((id) => seen.has([id, text].join(':'))).length";
    assert_eq!(user.value(program).await, 50);
    assert_has(user.error("new ArrayBuffer(2 ** 31 - 1)").await, "limit memory_mib");
}

#[tokio::test]
async fn the_shortcuts_leave_other_uses_as_they_were() {
    let (_errand, user) = Errand::acme(json!({})).await;
    let program = "class Sticky extends RegExp { get sticky() { return true } }
        return [/a/.flags, /a/ysmigud.flags, new Sticky('a', 'g').flags, (-0).toLocaleString('default'), await codemode.reply(null)]";
    assert_eq!(user.value(program).await, json!(["", "dgimsuy", "gy", "-0", {}]));
}
