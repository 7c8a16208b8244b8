// What a check takes from its surroundings. Anything missing is a failure, never a skip.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";

export const repository = path.resolve(import.meta.dirname, "../..");

/**
 * The existing file or folder that an environment variable names.
 * @param {string} variable
 */
export function requiredPath(variable) {
  const value = process.env[variable];
  if (!value) throw new Error(`${variable} is not set: see checks/README.md`);
  if (!fs.existsSync(value)) throw new Error(`${variable} names ${value}, which does not exist`);
  return path.resolve(value);
}

/** @type {string | undefined} */
let scratch;

/** A new folder outside the checkout, closed to other users, and removed when the check's process ends. */
export function temporaryFolder() {
  if (!scratch) {
    const root = (scratch = fs.mkdtempSync(path.join(os.tmpdir(), "errand-check-")));
    process.on("exit", () => fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  }
  return fs.mkdtempSync(scratch + path.sep);
}
