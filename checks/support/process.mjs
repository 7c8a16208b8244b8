// Child processes, and waiting for things to happen.

import { spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * @typedef {object} Options
 * @property {string} [cwd]
 * @property {NodeJS.ProcessEnv} [env] Added to the environment.
 * @property {string} [input] Standard input.
 * @property {number} [uid] Another user to run as, and their group.
 * @property {number} [timeoutMs] How long the process may take to end or, for a server, to get ready.
 */

/** @typedef {{ status: number | null, signal: string | null, stdout: string, stderr: string }} Ended */

/** Generous, because a debug build on a busy machine is slow to start. No check measures time. */
const PATIENCE_MS = 120_000;

/** A developer's own settings must not reach the Errand under test: DATABASE_URL would name their database. */
const inherited = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(ERRAND_|DATABASE_URL$|NODE_TEST_CONTEXT$)/.test(name)),
);

/**
 * Asks until the answer is truthy, and gives that answer.
 * @template T
 * @param {string} what
 * @param {() => T | Promise<T>} probe
 * @returns {Promise<NonNullable<T>>}
 */
export async function until(what, probe, timeoutMs = PATIENCE_MS) {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const answer = await probe();
    if (answer) return answer;
    if (performance.now() > deadline) throw new Error(`waited ${timeoutMs} ms for ${what}`);
    await sleep(50);
  }
}

export class Child {
  stdout = "";
  stderr = "";
  running = true;
  #process;

  /**
   * @param {string} command
   * @param {string[]} args
   * @param {Options} [options]
   */
  constructor(command, args, { cwd, env, input, uid } = {}) {
    const child = (this.#process = spawn(command, args, { cwd, env: { ...inherited, ...env }, uid, gid: uid }));
    child.stdout.setEncoding("utf8").on("data", (text) => (this.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (this.stderr += text));
    child.on("error", (error) => (this.stderr += `${error.message}\n`));
    // A process may end without reading its input.
    child.stdin.on("error", () => {}).end(input);
    child.on("close", () => (this.running = false));
  }

  get pid() {
    return this.#process.pid;
  }

  /**
   * Waits for a sign that the process is ready. If none comes, it is killed, and the error carries its output.
   * @template T
   * @param {() => T | Promise<T>} probe
   * @param {number} [timeoutMs]
   */
  ready(probe, timeoutMs) {
    const alive = () => {
      if (!this.running) throw new Error(`${this.#process.spawnfile} ended before it was ready`);
      return probe();
    };
    return this.#until("be ready", alive, timeoutMs);
  }

  /**
   * @param {number} [timeoutMs]
   * @returns {Promise<Ended>}
   */
  async ended(timeoutMs) {
    await this.#until("end", () => !this.running, timeoutMs);
    const { exitCode, signalCode } = this.#process;
    return { status: exitCode, signal: signalCode, stdout: this.stdout, stderr: this.stderr };
  }

  /**
   * Does nothing to a process that has already ended.
   * @param {NodeJS.Signals} [signal]
   */
  stop(signal = "SIGTERM") {
    this.#process.kill(signal);
    return this.ended();
  }

  /**
   * @template T
   * @param {string} verb
   * @param {() => T | Promise<T>} probe
   * @param {number} [timeoutMs]
   */
  async #until(verb, probe, timeoutMs) {
    try {
      return await until(`${this.#process.spawnfile} to ${verb}`, probe, timeoutMs);
    } catch (cause) {
      this.#process.kill("SIGKILL");
      // Its own children may hold these open, which would keep the check from ending.
      this.#process.stdout.destroy();
      this.#process.stderr.destroy();
      throw new Error(`${cause}\n${this.stdout}${this.stderr}`, { cause });
    }
  }
}

/**
 * Runs a command to its end. The caller judges the status.
 * @param {string} command
 * @param {string[]} args
 * @param {Options} [options]
 */
export const run = (command, args, options = {}) => new Child(command, args, options).ended(options.timeoutMs);
