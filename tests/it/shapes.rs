//! The ways in which models write a program.

use serde_json::json;

use crate::support::*;

/// Each gives 42 with exactly one call, which `CALL` stands for.
const SHAPES: &[&str] = &[
    "async () => { return CALL; }",
    "async () => { return CALL; };",
    "async () => CALL",
    "(async () => { return CALL })",
    "async (codemode) => CALL",
    "async ({ codemode }) => CALL",
    "() => codemode.echo({ value: 42 }).then((it) => it.value) // a comment",
    "async function () { return CALL }",
    "async function () { return CALL };",
    "async function review() { return CALL }",
    "(async function review() { return CALL })()",
    "(async () => { return CALL })();",
    "await (async () => CALL)()",
    "const value = CALL; return value",
    "const value = CALL;\nvalue",
    "const value = CALL\n;[value][0];",
    "try { CALL } catch (error) { error.message }",
    "if (Date.now() > 0) { CALL } else { 0 }",
    "const half = (n) => n / 2;\nasync () => half(CALL) * 2",
    "function same(n) { return n }\nasync function () { return same(CALL) }",
    "async () => same(CALL) + ZERO;\nconst ZERO = 0;\nfunction same(n) { return n }",
    "async function get() { return CALL }\nasync function report() { return get() }",
    "const report = async () => CALL;",
    "export default async () => CALL",
    "export default async function () { return CALL }",
    "export default async function report() { return CALL }\nfunction unused() {}",
    "export const get = async () => CALL;\nexport default get;",
    "module.exports = async () => CALL;",
    "async function main() { return helper() }\nasync function helper() { return CALL }",
    "export async function run() { return CALL }",
    "const run = async () => { const runs = [CALL]; return runs.map((run) => run)[0] };\nexport { run };",
    "console.log('start');\nasync function main() { return CALL }",
    "async function main() { return CALL }\nmain();",
    "async function main() { return CALL }\nmain().catch(console.error);",
    "await main();\nasync function main() { return CALL }",
    "async function main() { return CALL }\nreturn await main()",
    "async function main() { return CALL }\nconst result = await main();\nresult",
    "async function run() { await codemode.save() }\nCALL",
    "'use strict';\nCALL",
    "total = CALL; total",
    "#!/usr/bin/env node\nCALL",
    "\u{feff}async () => {\r\n  return CALL;\r\n}\r\n\r\n",
    "```js\nasync () => CALL\n```",
    "```\nreturn CALL\n```\n",
    "```python\nasync () => CALL```",
    "```javascript async () => CALL```",
    "~~~ts\r\nasync () => CALL\r\n~~~",
    "```js\nasync () => CALL",
    "Here's the program:\n\n```TypeScript title=\"a\"\nasync () => CALL\n```\n\nIt gives `42`:\n```json\n42\n```",
    "/* Call it so:\n```js\nother()\n```\n*/\nCALL",
    "const text = `\n~~~\nnot a fence\n~~~\n`; CALL",
    "async (): Promise<number> => { const value: number = CALL as number; return value!; }",
    "interface Row { n: number }\ntype Rows = Row[];\ndeclare const other: Rows;\nconst rows = [{ n: CALL }] satisfies Rows;\nrows[0].n",
    "const ids = new Set<number>([CALL]);\n[...ids].reduce<number>((sum, id) => sum + id, 0)",
    "const same = <T,>(value?: T, ...rest: T[]): T => <T>value;\nlet late!: number;\nlate = CALL as any\n[late].map(same<number>)[0]",
    "enum Level { Low, Mid = 40, High, Top = High + 1, Named = 'n' }\nconst enum E { A }\nLevel[41] === 'High' && Level.Named === 'n' && Level.Top === CALL ? Level.Top + E.A : -1",
    "function pick(this: void, a: string): string;\nfunction pick(this: void, a: any) { return a }\ntry { throw CALL } catch (e: unknown) { pick(e) }",
    "abstract class Base<T> { protected abstract size(): T; private static readonly ONE = 1; constructor(public start: number) {} }
     class Sum extends Base<number> implements Sized { extra?: number; declare x: T; [key: string]: any
       constructor(start: number, private readonly more = 2) { super(start) }
       public override size(): number { return this.start + this.more } }
     new Sum(CALL - 2).size()",
    "import type { Row } from './types';\nimport { Unused } from './types';\nnamespace N { export type A = 1 }\nconst a: Unused = CALL; a",
];

#[tokio::test]
async fn every_shape_runs_once_and_gives_its_value() {
    let (errand, user) = Errand::acme(json!({})).await;
    for (done, shape) in SHAPES.iter().enumerate() {
        let program = shape.replace("CALL", "(await codemode.echo({ value: 42 })).value");
        assert_eq!(user.value(&program).await, 42, "{program}");
        assert_eq!(errand.upstream.seen().len(), done + 1, "{program}");
    }
}

#[tokio::test]
async fn a_final_object_is_a_value_and_not_a_block() {
    let (_errand, user) = Errand::acme(json!({})).await;
    assert_eq!(user.value("const a = 1, b = 2;\n{ a, b }").await, json!({ "a": 1, "b": 2 }));
    assert_eq!(user.value("const a = 1\n{ total: a }").await, json!({ "total": 1 }));
    assert_eq!(
        user.value("const a = 1;\n{\n  first: a,\n  second: await 2,\n};").await,
        json!({ "first": 1, "second": 2 })
    );
}

#[tokio::test]
async fn a_program_that_returns_nothing_shows_its_logs_and_a_hint() {
    let (_errand, user) = Errand::acme(json!({})).await;
    for program in [
        "async () => { console.log((await codemode.echo({ value: 1 })).value) }",
        "[1].forEach(async (value) => console.log((await codemode.echo({ value })).value))",
        "setTimeout(() => console.log(1), 5)",
        "async function main() { console.log(1) }\nconst unused = await main();",
    ] {
        let answer = user.run(program).await;
        assert_has(&answer.first, "returned nothing");
        assert_eq!((answer.is_error, answer.rest.split("\nNotice").next()), (false, Some("Logs:\n1")), "{program}");
    }
}

#[tokio::test]
async fn a_function_that_a_working_program_leaves_uncalled_is_not_run() {
    let (errand, user) = Errand::acme(json!({})).await;
    for name in ["book", "main", "run"] {
        for work in ["await codemode.reply()", "codemode.reply()", "get()"] {
            let program = format!(
                "async function {name}() {{ await codemode.save() }}\nasync function get() {{}}\nconst result = {work};"
            );
            assert_has(user.run(&program).await.first, "returned nothing");
        }
    }
    assert!(errand.upstream.seen().iter().all(|seen| seen.method == "GET"));
}

#[tokio::test]
async fn text_that_could_mean_two_programs_runs_neither() {
    let (errand, user) = Errand::acme(json!({})).await;
    assert_has(user.error("```js\nawait codemode.save()\n```\nor\n```js\n1\n```").await, "several code blocks");
    assert_has(user.error("async () => codemode.save();\nasync () => 1").await, "several programs");
    assert!(errand.upstream.seen().is_empty());
}

#[tokio::test]
async fn text_nested_to_the_size_limit_is_refused_and_harms_nothing() {
    let (_errand, user) = Errand::acme(json!({ "limits": { "cpu_ms": 1000 } })).await;
    for opening in [
        "(", "[", "{", "`${", "!", "a=", "x=>", "if(a)", "a?b:", "(\")\"+", "f<", "(a=", "a?(b):", "let a:[", "new ",
        "async(", "<T>(",
    ] {
        let error = user.error(&opening.repeat((256 << 10) / opening.len())).await;
        assert!(
            ["nested too deeply", "limit cpu_ms", "limit memory_mib", "SyntaxError"]
                .iter()
                .any(|it| error.contains(it)),
            "{opening}: {error}"
        );
    }
    assert_has(user.error(&format!("{}1{}", "[".repeat(130_000), "]".repeat(130_000))).await, "nested too deeply");
    assert_eq!(user.value(&format!("{}1{}", "(".repeat(200), ")".repeat(200))).await, 1);
    assert_eq!(user.value("const depth = (n) => (n ? depth(n - 1) + 1 : 0); depth(8000)").await, 8000);
}
