import js from "@eslint/js";
import globals from "globals";

export default [
  // Programs are input for the sandbox, not modules.
  { ignores: ["bench/programs/", "tests/programs/*/", "bench/peer-workerd/dist/", "**/target/"] },
  js.configs.recommended,
  // guest/js and src/**/*.js are given no globals: QuickJS has only the language's own.
  {
    files: ["checks/**", "drills/**", "bench/*.mjs", "src/**/*.mjs", "tests/**/*.mjs"],
    languageOptions: { globals: globals.nodeBuiltin },
  },
  { files: ["src/console/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["bench/peer-workerd/*.js"], languageOptions: { globals: globals.serviceworker } },
];
