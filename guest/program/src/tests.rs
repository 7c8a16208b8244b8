//! What the step does to text. That the output runs, and to what result, is tested through the real guest.

use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

fn certain(text: &str) -> Vec<String> {
    prepare(text).unwrap().certain_calls.into_iter().map(|call| call.name).collect()
}

#[test]
fn only_unconditional_uncaught_calls_are_certain() {
    assert_eq!(certain("async () => { const a = await codemode.a(); return codemode.hr.b({ a }); }"), ["a", "hr.b"]);
    assert_eq!(certain("await Promise.all([codemode.a(), codemode.b().catch(() => 1)])"), ["a"]);
    assert_eq!(certain("async function main() { await codemode.a() }\nreturn main()"), ["a"]);
    assert_eq!(certain("async () => codemode.a()"), ["a"]);
    for doubtful in [
        "if (x) await codemode.a()",
        "try { await codemode.a() } catch {}",
        "x && await codemode.a()",
        "x ??= await codemode.a()",
        "x?.(await codemode.a())",
        "const { y = await codemode.a() } = x",
        "for (const x of xs) await codemode.a()",
        "if (x) return 1; await codemode.a()",
        "const p = codemode.a(); await p.catch(() => 1)",
        "await Promise.allSettled([codemode.a()])",
        "await codemode.a?.()",
        "const codemode = {}; await codemode.a()",
        "async function main() { await codemode.a() }\nmain().catch(() => 1)",
        "async function main() { await codemode.a() }\ntry { await main() } catch {}",
    ] {
        assert_eq!(certain(doubtful), [""; 0], "{doubtful}");
    }
}

#[test]
fn positions_lead_back_through_fences_and_types() {
    let text = "Here:\n```ts\nenum E { A = 1 }\nconst x: Map<string, number> = marker as any;\n```";
    let program = prepare(text).unwrap();
    let (line, found) = program.js.lines().enumerate().find(|(_, line)| line.contains("marker")).unwrap();
    let origin = program.origin(line + 1, found.find("marker").unwrap() + 1);
    assert_eq!(origin, text.find("marker").unwrap());
    assert!(excerpt(text, origin).starts_with("line 4, column 32:\n  const x: Map"));
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "async () => {", "}", "{", "(", ")", "[", "]", ";", "\n", "\r\n", ",", " ", "x", "é", "1", "'s'", "`t`", "`${", "=>",
    "=", "?", ":", "!", "<T>", "<", ">", ".", "...", "/", "//", "/*", "*/", "```", "```js\n", "\n```\n", "~~~", "\u{feff}",
    "const a: T = 1", "let b!: T", "x as T", "x!", "<T>x", "f<T>(x)", "return ", "await ", "codemode.a({ k: 1 })", "main()",
    "function main() {}", "async function () {}", "function f(this: T, a?: T): T {}", "function f(): void;", "export ",
    "export default ", "import a, { b } from 'm'", "import('m')", "module.exports = ", "enum E { A, B = A + 1, 'c-d' }",
    "type T = {}", "interface I {}", "declare const d: T", "namespace N {}", "abstract class A { abstract m(): T }",
    "class C<T> extends D<T> implements I { private x?: T; constructor(readonly y: T) { super() } }", "{ a: 1, b: 2 }",
    "{ a, b }", "if (x) ", "else ", "try {} catch (e: any) {}", "for (const v of x) ", "for await (const v of x as T) ", "l: ", "#!/bin/node\n",
];

proptest! {
    // PROPTEST_CASES=1000000 turns this into a fuzz run.
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: ProptestConfig::default().cases.max(5000),
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_gives_javascript_or_a_located_problem(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..7)) {
        let text = pieces.concat();
        match prepare(&text) {
            Ok(program) => {
                let allocator = Allocator::default();
                let reparsed = Parser::new(&allocator, &program.js, SourceType::cjs()).parse();
                prop_assert!(reparsed.diagnostics.is_empty(), "{text:?} became {:?}", program.js);
                prop_assert!(program.origin(2, 9) <= text.len());
            }
            Err(problem) => prop_assert!(excerpt(&text, problem.offset).starts_with("line ")),
        }
    }
}
